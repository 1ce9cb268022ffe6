/* cl_intel_unified_shared_memory. */
#include "support/command.h"
#include "support/pointers.h"
#include "svm.h"

#include <pthread.h>
#include <unistd.h>

#define INFO_OF(type, pointer, name)                                                                 \
    ({                                                                                               \
        type value_;                                                                                 \
        OK(EXTENSION(clGetMemAllocInfoINTEL)(context, pointer, name, sizeof value_, &value_, NULL)); \
        value_;                                                                                      \
    })

static cl_kernel indirect_increment(void)
{
    cl_kernel kernel = make_hidden_increment();
    allow_indirect_access(kernel);
    return kernel;
}

static bool usm_holds(const void *pointer, uint8_t value, size_t size)
{
    uint8_t *bytes = test_memory(size);
    copy_usm(bytes, pointer, size);
    return all_are(bytes, value, size);
}

static cl_event user_event(void)
{
    return keep_event(MADE(clCreateUserEvent(context, &error)));
}

DEVICE_TEST(usm_of_every_kind_is_copied_filled_and_changed_by_kernels)
{
    enum { SIZE = 1000 };
    uint8_t *kinds[] = {host_usm(SIZE), device_usm(device, SIZE), shared_usm(SIZE), device_usm(device, MEGA)};
    uint8_t *want = noise(SIZE, 1), *from = noise(SIZE, 1), got[SIZE];
    cl_kernel kernel = make_increment(NULL);
    for (size_t i = 0; i < 4; from = kinds[i++]) {
        copy_usm(kinds[i], from, SIZE);
        OK(EXTENSION(clEnqueueMemFillINTEL)(queue, kinds[i] + 8 * i, "abcd", 4, 4, NO_EVENTS));
        OK(EXTENSION(clEnqueueMemsetINTEL)(queue, kinds[i] + 50 + i, 0x177, 1, NO_EVENTS));
        set_usm(kernel, 0, kinds[i] + 100);
        launch(kernel, 800);
        memcpy(want + 8 * i, (char[]){'a', 'b', 'c', 'd'}, 4);
        want[50 + i] = 0x77;
        for (size_t k = 100; k < 900; k++)
            want[k]++;
        OK(clFinish(queue));
        if (i % 2 == 0)
            EXPECT_BYTES(kinds[i], want, SIZE);
    }
    copy_usm(got, from, SIZE);
    EXPECT_BYTES(got, want, SIZE);
}

DEVICE_TEST(usm_queries_describe_the_allocation_around_a_pointer)
{
    const cl_mem_properties_intel hint[] = {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 0};
    const struct {
        char *pointer;
        cl_uint type;
        size_t size;
        cl_device_id device;
        cl_bitfield flags;
    } rows[] = {
        {host_usm(100), CL_MEM_TYPE_HOST_INTEL, 100, NULL, 0},
        {device_usm(device, 100), CL_MEM_TYPE_DEVICE_INTEL, 100, device, 0},
        {device_usm(device, MEGA + 1), CL_MEM_TYPE_DEVICE_INTEL, MEGA + 1, device, 0},
        {shared_usm(100), CL_MEM_TYPE_SHARED_INTEL, 100, device, 0},
        {MADE(EXTENSION(clSharedMemAllocINTEL)(context, NULL, hint, 100, 4096, &error)), CL_MEM_TYPE_SHARED_INTEL, 100,
         NULL, hint[1]},
    };
    EXPECT((uintptr_t)rows[4].pointer % 4096 == 0);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char *last = rows[i].pointer + rows[i].size - 1;
        EXPECT((uintptr_t)rows[i].pointer % 128 == 0);
        EXPECT_EQUAL(INFO_OF(cl_uint, last, CL_MEM_ALLOC_TYPE_INTEL), rows[i].type);
        EXPECT_EQUAL(INFO_OF(void *, last, CL_MEM_ALLOC_BASE_PTR_INTEL), rows[i].pointer);
        EXPECT_EQUAL(INFO_OF(size_t, last, CL_MEM_ALLOC_SIZE_INTEL), rows[i].size);
        EXPECT_EQUAL(INFO_OF(cl_device_id, last, CL_MEM_ALLOC_DEVICE_INTEL), rows[i].device);
        EXPECT_EQUAL(INFO_OF(cl_bitfield, last, CL_MEM_ALLOC_FLAGS_INTEL), rows[i].flags);
        EXPECT_EQUAL(INFO_OF(cl_uint, last + 1, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
        OK(EXTENSION(clMemFreeINTEL)(context, rows[i].pointer));
        EXPECT_EQUAL(INFO_OF(size_t, last, CL_MEM_ALLOC_SIZE_INTEL), 0);
    }
    EXPECT_EQUAL(INFO_OF(cl_uint, allocate(0, 100, 0), CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    EXPECT(!INFO_OF(void *, NULL, CL_MEM_ALLOC_BASE_PTR_INTEL));
}

DEVICE_TEST(wrong_uses_of_usm_get_the_extensions_codes)
{
    const cl_mem_properties_intel wrong[][5] = {
        {0x1234, 0},
        {CL_MEM_ALLOC_FLAGS_INTEL, 8},
        {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL},
        {CL_MEM_ALLOC_FLAGS_INTEL, 0, CL_MEM_ALLOC_FLAGS_INTEL, 0},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        REFUSED(EXTENSION(clHostMemAllocINTEL)(context, wrong[i], 8, 0, &error), CL_INVALID_PROPERTY);
    REFUSED(EXTENSION(clHostMemAllocINTEL)(NULL, NULL, 8, 0, &error), CL_INVALID_CONTEXT);
    REFUSED(EXTENSION(clHostMemAllocINTEL)(context, NULL, 0, 0, &error), CL_INVALID_BUFFER_SIZE);
    REFUSED(EXTENSION(clDeviceMemAllocINTEL)(context, NULL, NULL, 8, 0, &error), CL_INVALID_DEVICE);
    REFUSED(EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, SIZE_MAX, 0, &error), CL_INVALID_BUFFER_SIZE);
    REFUSED(EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, 8, 24, &error), CL_INVALID_VALUE);

    uint8_t *block = device_usm(device, 64), bytes[100];
    EXPECT_EQUAL(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, bytes, block, 65, NO_EVENTS), CL_INVALID_VALUE);
    EXPECT_EQUAL(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, NULL, block, 1, NO_EVENTS), CL_INVALID_VALUE);
    EXPECT_EQUAL(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, block, block + 4, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    EXPECT_EQUAL(EXTENSION(clEnqueueMemFillINTEL)(queue, block + 2, "abcd", 4, 8, NO_EVENTS), CL_INVALID_VALUE);
    EXPECT_EQUAL(EXTENSION(clEnqueueMigrateMemINTEL)(queue, block, 8, 4, NO_EVENTS), CL_INVALID_VALUE);
    EXPECT_EQUAL(EXTENSION(clEnqueueMemAdviseINTEL)(queue, block, 8, 1, NO_EVENTS), CL_INVALID_VALUE);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 64, block, &error), CL_INVALID_HOST_PTR);
    EXPECT_EQUAL(EXTENSION(clMemFreeINTEL)(context, block + 1), CL_INVALID_VALUE);
    EXPECT_EQUAL(EXTENSION(clMemFreeINTEL)(context, allocate(0, 8, 0)), CL_INVALID_VALUE);
    OK(EXTENSION(clMemFreeINTEL)(context, NULL));
    OK(EXTENSION(clMemBlockingFreeINTEL)(context, block));
    EXPECT_EQUAL(EXTENSION(clMemBlockingFreeINTEL)(context, block), CL_INVALID_VALUE);
}

DEVICE_TEST(a_usm_pointer_that_is_not_followed_may_lead_anywhere)
{
    cl_kernel kernel = make_kernel("", "kernel void k(global ulong *a, global int *b) { *a = *a ? *b : (ulong)b; }");
    uint64_t *result = memset(shared_usm(8), 0, 8), *nowhere = (uint64_t *)0x1230;
    set_usm(kernel, 0, result);
    set_usm(kernel, 1, nowhere);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof nowhere, &nowhere));
    launch(kernel, 1);
    OK(clFinish(queue));
    EXPECT_EQUAL(*result, 0x1230);
}

DEVICE_TEST(indirect_launches_reach_all_usm_and_move_none)
{
    enum { COUNT = 300, SIZE = 64 };
    cl_kernel original = indirect_increment(), kernel = MADE(clCloneKernel(original, &error));
    uint8_t *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = i % 3 == 0 ? device_usm(device, SIZE + 100 * i) : i % 3 == 1 ? shared_usm(SIZE) : host_usm(SIZE);
        fill_usm(blocks[i], (uint8_t)i, SIZE);
    }
    moved();
    for (size_t i = 0; i < COUNT; i += 10)
        launch_hidden(kernel, blocks[i], SIZE);
    cl_counters_ferry counted = moved();
    EXPECT_EQUAL(counted.bytes_to_device + counted.bytes_to_host, 0);
    for (size_t i = 0; i < COUNT; i += 5)
        EXPECT(usm_holds(blocks[i], (uint8_t)(i + (i % 10 == 0)), SIZE));
    OK(clReleaseKernel(kernel));
}

DEVICE_TEST(the_three_lists_of_declared_pointers_are_replaced_apart)
{
    cl_kernel kernel = make_hidden_increment();
    uint8_t *svm = allocate(0, 64, 0), *usm = device_usm(device, 64), got[64];
    cl_mem buffer = keep_memory(create_addressed(CL_MEM_USE_HOST_PTR, 64, memset(test_memory(64), 3, 64)));
    map_svm(CL_MAP_WRITE, svm, 64);
    unmap_svm(memset(svm, 1, 64));
    fill_usm(usm, 2, 64);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm));
    declare_address(kernel, address_on(device, buffer));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof usm, &usm));
    launch_hidden(kernel, usm, 64);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 0, NULL));
    launch_hidden(kernel, svm, 64);
    launch_hidden(kernel, address_on(device, buffer), 64);
    read_buffer(buffer, 0, 64, got);
    EXPECT(svm_holds(svm, 2, 64) && usm_holds(usm, 3, 64) && all_are(got, 4, 64));
}

/* A small write to a buffer counts as complete while its bytes are still on the way. */
SETTINGS_TEST_ON(ON_SEPARATE, an_indirect_launch_sees_a_small_copy_that_another_queue_has_completed)
{
    setenv("FERRY_JITTER", "5", 1);
    open_devices(device_kind);
    cl_kernel kernel = indirect_increment();
    cl_command_queue other = make_queue(device, 0);
    uint8_t *block = device_usm(device, 4);
    for (uint8_t round = 0; round < 200; round++) {
        OK(EXTENSION(clEnqueueMemcpyINTEL)(other, CL_TRUE, block, &round, 1, NO_EVENTS));
        launch_hidden(kernel, block, 1);
        EXPECT(usm_holds(block, round + 1, 1));
    }
}

SETTINGS_TEST_ON(ON_SEPARATE, an_indirect_launch_reaches_usm_that_was_allocated_after_its_enqueue)
{
    setenv("FERRY_JITTER", "6", 1);
    open_devices(device_kind);
    cl_kernel kernel =
        make_kernel("", "kernel void k(global ulong *a) { for (int i = 0; i < 2; i++) ++*(global uchar *)a[i]; }");
    cl_mem table = make_buffer(0, 16, NULL);
    cl_event gate = user_event();
    uint8_t got[2] = {0};
    allow_indirect_access(kernel);
    set_buffer(kernel, 0, table);
    OK(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    cl_command_queue first = queue;
    queue = make_queue(device, 0);
    uint8_t *blocks[] = {shared_usm(1), device_usm(device, 1)};
    for (size_t i = 0; i < 2; i++) {
        copy_usm(blocks[i], "7", 1);
        OK(EXTENSION(clEnqueueMemcpyINTEL)(first, CL_FALSE, got + i, blocks[i], 1, NO_EVENTS));
    }
    write_buffer(table, 0, sizeof blocks, blocks);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(first));
    EXPECT_BYTES(got, "88", 2);
}

static void *open_gate_later(void *gate)
{
    usleep(20000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

DEVICE_TEST(a_blocking_free_waits_for_the_commands_that_may_use_the_block_and_for_no_others)
{
    cl_kernel direct = make_increment(NULL), indirect = indirect_increment();
    cl_mem buffer = make_buffer(CL_MEM_COPY_HOST_PTR, 64, noise(64, 1));
    uint8_t *neighbour = host_usm(64);
    cl_event never = user_event();
    OK(EXTENSION(clEnqueueMemFillINTEL)(make_queue(device, 0), neighbour, "x", 1, 64, 1, &never, NULL));
    for (int way = 0; way < 5; way++) {
        uint8_t *block = host_usm(64);
        cl_event gate = user_event(), event;
        set_usm(direct, 0, block + 63);
        OK(clSetKernelArg(indirect, 0, sizeof block, &block));
        OK(way < 2    ? clEnqueueTask(queue, way ? indirect : direct, 1, &gate, &event)
           : way == 2 ? EXTENSION(clEnqueueMemFillINTEL)(queue, block, "x", 1, 1, 1, &gate, &event)
           : way == 3 ? EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_FALSE, test_memory(8), block, 8, 1, &gate, &event)
                      : clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, block, 1, &gate, &event));
        pthread_t opener;
        EXPECT(!pthread_create(&opener, NULL, open_gate_later, gate));
        OK(EXTENSION(clMemBlockingFreeINTEL)(context, block));
        EXPECT_EQUAL(status_of(keep_event(event)), CL_COMPLETE);
        pthread_join(opener, NULL);
    }
    OK(clSetUserEventStatus(never, CL_COMPLETE));
}

DEVICE_TEST_ON(ON_SEPARATE, usm_copies_are_staged_for_ordinary_memory_and_direct_for_host_allocations)
{
    uint8_t *block = device_usm(device, 3 * MEGA), *pinned = host_usm(3 * MEGA), *data = noise(3 * MEGA, 2);
    copy_usm(block, data, 3 * MEGA);
    cl_counters_ferry up = moved();
    if (is_on_pcie())
        EXPECT(up.bytes_to_device == 3 * MEGA && up.bytes_staged == 3 * MEGA && !up.bytes_to_host);
    copy_usm(pinned, block, 3 * MEGA);
    cl_counters_ferry down = moved();
    EXPECT(down.bytes_to_host == 3 * MEGA && !down.bytes_staged && !down.bytes_to_device);
    EXPECT_BYTES(pinned, data, 3 * MEGA);
}

DEVICE_TEST_ON(ON_SEPARATE, device_usm_stands_in_for_host_memory_only_in_commands)
{
    uint8_t *block = device_usm(device, 64), got[64];
    cl_mem buffer = make_buffer(0, 64, NULL);
    fill_usm(block, 9, 64);
    write_buffer(buffer, 0, 64, block);
    launch(make_increment(buffer), 64);
    read_buffer(buffer, 0, 64, block);
    EXPECT_EQUAL(moved().bytes_within_device, 128);
    copy_usm(got, block, 64);
    EXPECT(all_are(got, 10, 64));
    REFUSED(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, block, &error), CL_INVALID_HOST_PTR);
    EXPECT_EQUAL(clEnqueueFillBuffer(queue, buffer, block, 4, 0, 64, NO_EVENTS), CL_INVALID_VALUE);
    EXPECT_EQUAL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, block, 64, NO_EVENTS), CL_INVALID_VALUE);
    /* The host cannot read it. A system call says so without a signal. */
    int ends[2];
    EXPECT(!pipe(ends) && write(ends[1], block, 1) < 0);
}

DEVICE_TEST_ON(ON_SEPARATE, svm_can_take_the_addresses_that_device_usm_has_had)
{
    skip_unless_on_pcie();
    uint8_t *first = device_usm(device, 3 * MEGA), *last = allocate(0, MEGA, 0);
    OK(EXTENSION(clMemFreeINTEL)(context, first));
    uint8_t *again = allocate(0, 4 * MEGA, 0);
    EXPECT(again == first && last > first);
    map_svm(CL_MAP_WRITE, again, 4 * MEGA);
    again[0] = again[4 * MEGA - 1] = 5;
    unmap_svm(again);
    EXPECT(svm_holds(again, 5, 1) && svm_holds(again + 4 * MEGA - 1, 5, 1));
}

SETTINGS_TEST_ON(ON_SEPARATE, device_usm_evicts_buffers_and_is_never_evicted)
{
    setenv("FERRY_MEMORY_LIMIT", "8M", 1);
    open_devices(device_kind);
    cl_kernel indirect = indirect_increment();
    uint8_t *want = noise(6 * MEGA, 3), *got = test_memory(6 * MEGA);
    cl_mem buffer = make_buffer(CL_MEM_COPY_HOST_PTR, 6 * MEGA, want);
    uint8_t *large = device_usm(device, 4 * MEGA), *small = device_usm(device, 100);
    EXPECT_EQUAL(moved().bytes_evicted, 6 * MEGA);
    fill_usm(large, 1, 100);
    launch_hidden(indirect, large, 100);
    REFUSED(EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, 4 * MEGA, 0, &error), CL_OUT_OF_RESOURCES);

    cl_event event;
    cl_kernel anywhere = make_kernel("", "kernel void k(global uint *a) { a[a[0]]++; }");
    set_buffer(anywhere, 0, buffer);
    cl_int status = clEnqueueTask(queue, anywhere, 0, NULL, &event);
    if (status == CL_SUCCESS && clWaitForEvents(1, &event))
        status = status_of(keep_event(event));
    EXPECT_EQUAL(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    /* Transfers need no room. */
    want[1] = 'x';
    write_buffer(buffer, 1, 6 * MEGA - 1, want + 1);
    OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, NO_EVENTS));
    EXPECT(usm_holds(large, 2, 100));

    OK(EXTENSION(clMemBlockingFreeINTEL)(context, large));
    OK(EXTENSION(clMemBlockingFreeINTEL)(context, small));
    EXPECT_EQUAL(moved().device_bytes, 0);
    read_buffer(buffer, 0, 6 * MEGA, got);
    EXPECT_BYTES(got, want, 6 * MEGA);
}

SETTINGS_TEST_ON(ON_SEPARATE, every_queue_copies_between_the_usm_of_any_two_devices)
{
    enum { SIZE = 5000 };
    open_devices(formatted("%s,cpu,%s", device_kind, device_kind));
    cl_kernel kernel = indirect_increment();
    uint8_t *blocks[] = {device_usm(devices[0], SIZE), device_usm(devices[1], SIZE), device_usm(devices[2], SIZE)};
    for (uint8_t way = 0; way < 27; way++) {
        size_t from = way % 3, to = way / 3 % 3, by = way / 9;
        cl_event filled, changed;
        if (from == to)
            continue;
        OK(EXTENSION(clEnqueueMemFillINTEL)(queues[by], blocks[from], &way, 1, SIZE, 0, NULL, &filled));
        OK(clSetKernelArg(kernel, 0, sizeof *blocks, &blocks[from]));
        OK(clEnqueueNDRangeKernel(queues[from], kernel, 1, NULL, XYZ(SIZE, 1, 1), NULL, 1, &filled, &changed));
        OK(EXTENSION(clEnqueueMemcpyINTEL)(queue = queues[by], CL_FALSE, blocks[to], blocks[from], SIZE, 1, &changed,
                                           NULL));
        EXPECT(usm_holds(blocks[to], way + 1, SIZE));
        OK(clReleaseEvent(filled) | clReleaseEvent(changed));
    }
}

SETTINGS_TEST_ON(ON_EMULATED, a_long_copy_between_the_usm_of_two_devices_arrives_whole)
{
    const size_t size = 17 * MEGA + 1;
    open_devices("emulated,emulated");
    uint8_t *from = device_usm(devices[0], size), *to = device_usm(devices[1], size), got[2];
    fill_usm(from, 1, 16 * MEGA);
    fill_usm(from + 16 * MEGA, 2, MEGA + 1);
    copy_usm(to, from, size);
    copy_usm(got, to + 16 * MEGA - 1, 2);
    EXPECT(got[0] == 1 && got[1] == 2 && usm_holds(to + size - 1, 2, 1));
}

static bool platform_lists_usm(void)
{
    char extensions[8192];
    OK(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS, sizeof extensions, extensions, NULL));
    return strstr(extensions, "cl_intel_unified_shared_memory");
}

/* DPC++ asks the platform before it turns indirect access on. */
DEVICE_TEST(the_platform_lists_usm_and_kernels_reach_device_memory_unannounced)
{
    EXPECT(platform_lists_usm());
    uint8_t *block = device_usm(device, 8);
    fill_usm(block, 1, 8);
    launch_hidden(make_hidden_increment(), block, 8);
    EXPECT(usm_holds(block, 2, 8));
}

TEST(a_gpu_has_no_usm_without_virtual_memory_management)
{
    use_stand_in("gpus=1,vmm=0");
    char extensions[8192];
    open_devices("cuda");
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    EXPECT(!strstr(extensions, "unified_shared_memory") && !strstr(extensions, "buffer_device_address"));
    REFUSED(EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, 8, 0, &error), CL_INVALID_OPERATION);
    const cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    REFUSED(clCreateBufferWithProperties(context, properties, 0, 8, NULL, &error), CL_INVALID_OPERATION);
}
