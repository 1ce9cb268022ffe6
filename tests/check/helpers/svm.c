/* Twins about shared virtual memory. */
#include "checked.h"

PROGRAM(coarse_block_read_without_a_map)
{
    uint8_t *neighbour = coarse(16), *block = coarse(16);
    increment_svm(block, 16);
    map_svm(wrong ? neighbour : block, CL_MAP_READ, 16);
    HERE(EXPECT(BYTE(block, 0) == 1 || wrong));
    unmap_svm(wrong ? neighbour : block);
}

PROGRAM(coarse_block_written_after_the_unmap)
{
    uint8_t *block = coarse(SIZE);
    map_svm(block, CL_MAP_WRITE, SIZE);
    if (wrong)
        unmap_svm(block);
    HERE(BYTE(block, SIZE - 1) = 1);
}

PROGRAM(coarse_block_used_before_the_map_is_waited_for)
{
    uint8_t *block = coarse(16);
    OK(clEnqueueSVMMap(queue, !wrong, CL_MAP_WRITE, block, 16, NO_EVENTS));
    HERE(BYTE(block, 0) = 1);
}

PROGRAM(coarse_block_written_through_a_read_map)
{
    uint8_t *block = coarse(16);
    map_svm(block, wrong ? CL_MAP_READ : CL_MAP_WRITE, 16);
    HERE(BYTE(block, 15) = 1);
}

PROGRAM(kernel_on_a_mapped_block)
{
    uint8_t *block = coarse(16);
    map_svm(block, CL_MAP_WRITE, 16);
    if (!wrong)
        unmap_svm(block);
    HERE(increment_svm(block, 16));
}

PROGRAM(freed_block_read_by_the_host)
{
    uint8_t *block = fine(16);
    if (wrong)
        clSVMFree(context, block);
    fine(16);
    HERE(BYTE(block, 0));
}

PROGRAM(freed_block_given_to_a_kernel)
{
    uint8_t *block = coarse(16);
    if (wrong)
        clSVMFree(context, block);
    HERE(increment_svm(block, 16));
}

PROGRAM(block_freed_twice)
{
    uint8_t *block = coarse(16);
    if (wrong)
        OK(clEnqueueSVMFree(queue, 1, (void *[]){block}, NULL, NULL, NO_EVENTS));
    finish();
    HERE(clSVMFree(context, block));
}

PROGRAM(block_freed_under_a_kernel)
{
    uint8_t *block = coarse(16);
    increment_svm(block, 16);
    if (wrong)
        HERE(clSVMFree(context, block));
    else
        OK(clEnqueueSVMFree(queue, 1, (void *[]){block}, NULL, NULL, NO_EVENTS));
}

PROGRAM(block_freed_on_another_queue)
{
    uint8_t *block = coarse(16);
    cl_event used;
    increment_svm(block, 16);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &used));
    cl_command_queue other = make_queue(device, 0);
    HERE(OK(clEnqueueSVMFree(other, 1, (void *[]){block}, NULL, NULL, !wrong, wrong ? NULL : &used, NULL)));
    keep_event(used);
}

/* A kernel that reads the byte at a pointer which it finds in a block. */
static cl_kernel follower(const void *pointer)
{
    cl_kernel kernel = make_kernel("", "struct link { global uchar *to; long value; };\n"
                                       "kernel void k(global struct link *link) { link->value = *link->to; }");
    uint8_t *link = coarse(16);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, link, (const void *)&pointer, sizeof pointer, NO_EVENTS));
    OK(clSetKernelArgSVMPointer(kernel, 0, link));
    return kernel;
}

static void declare(cl_kernel kernel, void *block)
{
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof block, (void *)&block));
}

PROGRAM(block_reached_without_being_declared)
{
    uint8_t *block = coarse(16);
    cl_kernel kernel = follower(block + 3);
    if (!wrong)
        declare(kernel, block);
    HERE(launch(kernel, 1));
}

PROGRAM(freed_block_reached_through_a_pointer)
{
    uint8_t *block = coarse(16);
    cl_kernel kernel = follower(block);
    if (wrong)
        clSVMFree(context, block);
    else
        declare(kernel, block);
    HERE(launch(kernel, 1));
}

PROGRAM(pointer_leads_past_a_declared_block)
{
    uint8_t *block = coarse(16);
    cl_kernel kernel = follower(block + 15 + wrong);
    declare(kernel, block);
    HERE(launch(kernel, 1));
}

PROGRAM(pointer_leads_to_ordinary_memory)
{
    uint8_t *memory = wrong ? pages(SIZE) + SIZE / 2 : fine(16);
    cl_kernel kernel = follower(memory);
    if (!wrong)
        declare(kernel, memory);
    HERE(launch(kernel, 1));
}

PROGRAM(ordinary_memory_as_an_argument)
{
    cl_kernel kernel = make_increment(NULL);
    OK(clSetKernelArgSVMPointer(kernel, 0, wrong ? pages(PAGE) : fine(16)));
    HERE(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, NO_EVENTS));
}

PROGRAM(atomics_asked_of_a_device_without_them)
{
    cl_device_svm_capabilities offered;
    OK(clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, NULL));
    cl_svm_mem_flags atomics = wrong || offered & CL_DEVICE_SVM_ATOMICS ? CL_MEM_SVM_ATOMICS : 0;
    HERE(clSVMFree(context, clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | atomics, 4, 0)));
}

PROGRAM(atomics_on_a_block_without_the_flag)
{
    void *counter = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | (wrong ? 0 : CL_MEM_SVM_ATOMICS), 4, 0);
    cl_kernel kernel = make_kernel(
        "-cl-std=CL3.0", "kernel void k(global atomic_int *n) {\n"
                         "    atomic_fetch_add_explicit(n, 1, memory_order_relaxed, memory_scope_all_svm_devices);\n}");
    OK(clSetKernelArgSVMPointer(kernel, 0, counter));
    HERE(launch(kernel, 100));
}

PROGRAM(fine_block_read_under_a_kernel)
{
    uint8_t *block = fine(SIZE);
    increment_svm(block, PAGE);
    BYTE(block, PAGE) = 1; /* other bytes are free */
    if (!wrong)
        finish();
    HERE(BYTE(block, 0));
}
