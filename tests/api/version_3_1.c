/* What OpenCL 3.1 adds to the API, and the extensions that it takes in. */
#include "abi/dispatch.h"
#include "support/command.h"
#include "support/pointers.h"

static const char source[] =
    "kernel void k(global ulong *a, local int *none, local int *some) {"
    "  if (get_global_id(0) | get_global_id(1)) return;"
    "  *(volatile local int *)some = 7; a[0] = get_local_size(0); a[1] = get_local_size(1); a[2] = *some; }";

static cl_kernel size_kernel(cl_mem result)
{
    cl_kernel kernel = make_kernel("", source);
    set_buffer(kernel, 0, result);
    OK(clSetKernelArg(kernel, 1, 0, NULL));
    OK(clSetKernelArg(kernel, 2, 4, NULL));
    return kernel;
}

DEVICE_TEST(a_local_argument_may_have_no_bytes)
{
    cl_mem result = make_buffer(0, 24, NULL);
    cl_kernel kernel = size_kernel(result);
    cl_ulong bytes, got;
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    launch(kernel, 1);
    read_buffer(result, 16, 8, &got);
    EXPECT(bytes == 4 && got == 7);
}

DEVICE_TEST(the_suggested_group_size_is_the_one_that_a_launch_takes)
{
    __auto_type suggest = EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR);
    /* As a loader calls the function of the core. */
    __typeof__(suggest) from_slot = (__typeof__(suggest))(*(const union dispatch **)queue)->slots[SUGGESTED_SIZE_SLOT];
    cl_mem result = make_buffer(0, 24, NULL);
    cl_kernel kernel = size_kernel(result);
    size_t ranges[][2] = {{1, 1}, {1000, 3}, {64, 64}}, suggested[2], got[2];
    for (size_t i = 0; i < 3; i++) {
        OK((i % 2 ? suggest : from_slot)(queue, kernel, 2, NULL, ranges[i], suggested));
        OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, ranges[i], NULL, NO_EVENTS));
        read_buffer(result, 0, sizeof got, got);
        EXPECT_BYTES(suggested, got, sizeof got);
    }
    EXPECT_EQUAL(suggest(queue, kernel, 1, NULL, NULL, suggested), CL_INVALID_GLOBAL_WORK_SIZE);
    EXPECT_EQUAL(suggest(queue, kernel, 4, NULL, *ranges, suggested), CL_INVALID_WORK_DIMENSION);
    EXPECT_EQUAL(suggest(queue, kernel, 1, NULL, *ranges, NULL), CL_INVALID_VALUE);
    EXPECT_EQUAL(suggest(queue, make_kernel("", source), 1, NULL, *ranges, suggested), CL_INVALID_KERNEL_ARGS);
}

TEST(each_device_has_a_uuid_of_its_own_and_a_gpu_has_its_cards)
{
    use_stand_in("gpus=2");
    open_devices("cuda,cuda,cpu,emulated,emulated");
    uint8_t uuids[5][CL_UUID_SIZE_KHR], drivers[5][CL_UUID_SIZE_KHR];
    for (size_t i = 0; i < 5; i++) {
        char extensions[8192];
        cl_device_pci_bus_info_khr bus;
        cl_bool has_luid;
        OK(clGetDeviceInfo(devices[i], CL_DEVICE_UUID_KHR, sizeof *uuids, uuids[i], NULL));
        OK(clGetDeviceInfo(devices[i], CL_DRIVER_UUID_KHR, sizeof *drivers, drivers[i], NULL));
        OK(clGetDeviceInfo(devices[i], CL_DEVICE_LUID_VALID_KHR, sizeof has_luid, &has_luid, NULL));
        OK(clGetDeviceInfo(devices[i], CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
        cl_int status = clGetDeviceInfo(devices[i], CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, NULL);
        EXPECT(!has_luid && !memcmp(drivers[i], *drivers, sizeof *drivers));
        for (size_t k = 0; k < i; k++)
            EXPECT(memcmp(uuids[i], uuids[k], sizeof *uuids) != 0);
        EXPECT_EQUAL(strstr(extensions, "cl_khr_pci_bus_info") != NULL, i < 2);
        EXPECT_EQUAL(status, i < 2 ? CL_SUCCESS : CL_INVALID_VALUE);
        if (i < 2) /* as the stand-in has them */
            EXPECT(uuids[i][15] == 16 * i + 15 && bus.pci_domain == 0xFFFF && bus.pci_bus == 0x40 + i);
    }
}

DEVICE_TEST_ON(ON_CPU, headers_and_objects_of_another_context_are_refused)
{
    cl_context other = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    cl_program own = MADE(clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &error));
    cl_program foreign = MADE(clCreateProgramWithSource(other, 1, (const char *[]){source}, NULL, &error));
    EXPECT_EQUAL(clCompileProgram(own, 0, NULL, "", 1, &foreign, (const char *[]){"a.h"}, NULL, NULL),
                 CL_INVALID_CONTEXT);
    REFUSED(clLinkProgram(context, 0, NULL, "", 1, &foreign, NULL, NULL, &error), CL_INVALID_CONTEXT);
    OK(clReleaseProgram(own) | clReleaseProgram(foreign) | clReleaseContext(other));
}

DEVICE_TEST(the_host_and_the_kernel_both_see_version_3_1)
{
    char text[256];
    cl_version version;
    OK(clGetDeviceInfo(device, CL_DEVICE_NUMERIC_VERSION, sizeof version, &version, NULL));
    EXPECT_EQUAL(version, CL_MAKE_VERSION(3, 1, 0));
    OK(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof text, text, NULL));
    EXPECT_CONTAINS(text, "OpenCL 3.1 ");

    cl_int seen;
    cl_mem result = make_buffer(0, sizeof seen, NULL);
    cl_kernel kernel = make_kernel("", "kernel void k(global int *o) { *o = __OPENCL_VERSION__; }");
    set_buffer(kernel, 0, result);
    launch(kernel, 1);
    read_buffer(result, 0, sizeof seen, &seen);
    EXPECT_EQUAL(seen, 310);
}
