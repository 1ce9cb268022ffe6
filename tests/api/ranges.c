/* Every work-item of a range runs once, with the right ids, however the range is cut up. */
#include "support/test.h"

static void check_range(cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                        const size_t *local)
{
    size_t items = global[0] * global[1] * global[2];
    uint32_t *got = test_memory(items * sizeof *got);
    cl_mem buffer = make_buffer(CL_MEM_COPY_HOST_PTR, items * sizeof *got, got);
    set_buffer(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, NO_EVENTS));
    read_buffer(buffer, 0, items * sizeof *got, got);
    for (size_t i = 0; i < items; i++)
        EXPECT_EQUAL(got[i], 3);
}

DEVICE_TEST(ragged_prime_and_tall_ranges_cover_each_item_once)
{
    cl_kernel kernel =
        make_kernel("-cl-std=CL3.0", "kernel void k(global uint *a) { uint right = 0; for (int i = 0; i < 3; i++)"
                                     "right += get_global_id(i) == get_global_offset(i) + get_group_id(i) * "
                                     "get_enqueued_local_size(i) + get_local_id(i);"
                                     "a[get_global_linear_id()] += right; }");
    check_range(kernel, 3, XYZ(5, 6, 7), XYZ(10, 7, 5), XYZ(4, 3, 2));
    check_range(kernel, 1, NULL, XYZ(100003, 1, 1), NULL);
    check_range(kernel, 2, NULL, XYZ(2, 140001, 1), XYZ(2, 2, 1));
    check_range(kernel, 2, NULL, XYZ(1920, 1081, 1), NULL);
}

DEVICE_TEST(a_kernel_with_many_registers_runs_at_the_largest_group_size)
{
    size_t largest;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest, &largest, NULL));
    cl_kernel kernel =
        make_kernel("", "kernel void k(global uint *a) { uint v[100], start = a[get_global_id(0)], sum = 0;\n"
                        "#pragma unroll\n for (int i = 0; i < 100; i++) v[i] = start * i;\n"
                        "for (uint round = 0; round < start; round++) {\n"
                        "#pragma unroll\n for (int i = 0; i < 100; i++) v[i] = v[i] * v[(i + 37) % 100] + round; }\n"
                        "#pragma unroll\n for (int i = 0; i < 100; i++) sum += v[i];\n"
                        "a[get_global_id(0)] = sum + 3; }");
    check_range(kernel, 1, NULL, XYZ(2 * largest, 1, 1), &largest);
}
