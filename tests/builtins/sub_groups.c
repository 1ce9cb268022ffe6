/* Sub-groups: their sizes and ids, and their functions. tests/compiler/sub_groups_random.c has their control flow. */
#include "values.h"

#include "support/command.h"

#include <CL/cl_ext.h>

static size_t ask(cl_kernel kernel, cl_kernel_sub_group_info name, size_t input_size, const void *input)
{
    size_t value = SIZE_MAX;
    OK(clGetKernelSubGroupInfo(kernel, device, name, input_size, input, sizeof value, &value, NULL));
    return value;
}

static int width_of(cl_kernel kernel)
{
    return (int)ask(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof(size_t), &(size_t){64});
}

/* Each work-item has `words` ints of its own at `w`, which start as zeros, and its linear global id in `g`. */
static cl_kernel kernel_for(const char *before, int words, const char *body)
{
    return make_kernel("-cl-std=CL3.0",
                       formatted("%s\nkernel void k(global int *w) {\n"
                                 "int g = get_global_linear_id(), lane = get_sub_group_local_id(); w += %d * g;\n%s }",
                                 before, words, body));
}

static const int *run(cl_kernel kernel, int words, const size_t global[3], const size_t local[3])
{
    size_t size = global[0] * global[1] * global[2] * (size_t)words * sizeof(int);
    int *results = memset(test_memory(size), 0, size);
    cl_mem buffer = make_buffer(CL_MEM_COPY_HOST_PTR, size, results);
    set_buffer(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, NO_EVENTS));
    read_buffer(buffer, 0, size, results);
    return results;
}

#define EXPECT_INTS(got, ...) EXPECT_BYTES(got, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}))

static int least(int a, int b)
{
    return a < b ? a : b;
}

DEVICE_TEST(only_the_last_sub_group_is_short_in_a_non_uniform_range)
{
    cl_kernel kernel = kernel_for("", 7,
                                  "w[0] = lane; w[1] = get_sub_group_id(); w[2] = get_sub_group_size();"
                                  "w[3] = sub_group_reduce_add(1); w[4] = get_max_sub_group_size();"
                                  "w[5] = get_num_sub_groups(); w[6] = get_enqueued_num_sub_groups();");
    const size_t global[] = {17, 7, 4}, local[] = {7, 5, 3};
    const int *w = run(kernel, 7, global, local);
    int width = width_of(kernel), count = (int)ask(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof local, local);
    for (int g = 0; g < 17 * 7 * 4; g++) {
        int id = 0, items = 1;
        for (int d = 0, rest = g; d < 3; rest /= (int)global[d++]) {
            int at = rest % (int)global[d], size = (int)local[d];
            id += at % size * items;
            items *= least(size, (int)global[d] - at / size * size);
        }
        int size = least(width, items - id / width * width);
        EXPECT_INTS(w + 7 * g, id % width, id / width, size, size, width, (items + width - 1) / width, count);
    }
}

DEVICE_TEST(sub_group_queries_follow_the_required_size)
{
    size_t sizes[8], bytes, local[3], largest;
    OK(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    EXPECT_EQUAL(sizes[bytes / sizeof *sizes - 1], 32);
    const char *attribute = formatted("intel_reqd_sub_group_size(%zu)", *sizes);
    cl_kernel kernel = make_kernel("", formatted("__attribute__((%s)) kernel void k(global int *w) {"
                                                 "*w = get_max_sub_group_size(); }",
                                                 attribute));
    EXPECT_EQUAL(*run(kernel, 1, XYZ(1, 1, 1), NULL), *sizes);
    EXPECT_EQUAL(width_of(kernel), *sizes);
    EXPECT_EQUAL(ask(kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL), *sizes);
    char text[64];
    OK(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL));
    EXPECT_CONTAINS(text, attribute);

    cl_uint most;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof most, &most, NULL));
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL));
    EXPECT_EQUAL(ask(kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, NULL), most);
    EXPECT_EQUAL(most * *sizes, largest);
    __typeof__(clGetKernelSubGroupInfo) *query =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSubGroupInfoKHR");
    for (size_t count = most; count <= most + 1; count++) {
        OK(query(kernel, NULL, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, sizeof count, &count, sizeof local, local,
                 NULL));
        EXPECT_BYTES(local, count == most ? XYZ(largest, 1, 1) : XYZ(0, 0, 0), sizeof local);
    }
    EXPECT_EQUAL(query(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 7, local, sizeof bytes, &bytes, NULL),
                 CL_INVALID_VALUE);
    EXPECT_EQUAL(query(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 8, NULL, sizeof bytes, &bytes, NULL),
                 CL_INVALID_VALUE);
}

LIBRARY_TEST(a_spirv_kernel_may_require_a_sub_group_size)
{
#define OP(code, ...) (uint32_t)(1 + sizeof((uint32_t[]){__VA_ARGS__}) / 4) << 16 | (code), __VA_ARGS__
    // clang-format off
    const uint32_t words[] = {
        0x07230203, 0x10100, 0, 5, 0,
        OP(17, 4), OP(17, 6), OP(17, 58), OP(14, 2, 2), /* capabilities and the memory model */
        OP(15, 6, 1, 'k'), OP(16, 1, 35, 32),           /* the entry point, with SubgroupSize 32 */
        OP(19, 2), OP(33, 3, 2), OP(54, 2, 1, 0, 3), OP(248, 4), 1 << 16 | 253, 1 << 16 | 56, /* an empty function */
    };
    // clang-format on
    cl_program program = MADE(clCreateProgramWithIL(context, words, sizeof words, &error));
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    EXPECT_EQUAL(ask(kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL), 32);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

static const char *log_of_failed_build(const char *source)
{
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    EXPECT_EQUAL(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    char *log = test_memory(KILO);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, KILO, log, NULL));
    OK(clReleaseProgram(program));
    return log;
}

LIBRARY_TEST(a_sub_group_size_that_the_device_lacks_fails_the_build)
{
    EXPECT_CONTAINS(log_of_failed_build("__attribute__((intel_reqd_sub_group_size(12))) kernel void k(void) {}"),
                    "requires sub-groups of 12");
}

/* A group of 77 has whole sub-groups and a short one. */
enum { ITEMS = 77 };

#define VALUE(g) ((g) * 37 % 23 - 9)
#define VALUE_IN_KERNEL "#define V (g * 37 % 23 - 9)\n"

LIBRARY_TEST(sub_group_scans_take_every_type_and_operation)
{
    cl_kernel kernel =
        kernel_for(VALUE_IN_KERNEL, 11,
                   "w[0] = sub_group_reduce_min((char)V); w[1] = sub_group_reduce_max((ushort)V);"
                   "w[2] = sub_group_scan_exclusive_min((short)V);"
                   "w[3] = sub_group_scan_inclusive_add((long)V << 31) >> 31;"
                   "w[4] = sub_group_reduce_add((half)V); w[5] = sub_group_scan_inclusive_max((double)V);"
                   "w[6] = sub_group_any(V == 13) + 2 * sub_group_all(V > -9);"
                   "if (V & 1) {"
                   "  w[7] = sub_group_non_uniform_reduce_mul((uchar)V);"
                   "  w[8] = sub_group_clustered_reduce_add((float)V, 8);"
                   "  w[9] = sub_group_non_uniform_scan_exclusive_logical_xor(V & 6);"
                   "  w[10] = sub_group_elect() + 2 * sub_group_non_uniform_all_equal(V); }");
    const int *w = run(kernel, 11, XYZ(ITEMS, 1, 1), XYZ(ITEMS, 1, 1));
    for (int g = 0, width = width_of(kernel); g < ITEMS; g++) {
        int want[11] = {99, 0, INT16_MAX, 0, 0, -99, 2, 1, 0, 0, 3};
        for (int i = g - g % width; i < least(g - g % width + width, ITEMS); i++) {
            int v = VALUE(i);
            want[0] = least(want[0], v);
            want[1] = -least(-want[1], -(uint16_t)v);
            want[2] = i < g ? least(want[2], v) : want[2];
            want[3] += i <= g ? v : 0;
            want[4] += v;
            want[5] = i <= g ? -least(-want[5], -v) : want[5];
            want[6] = (want[6] | (v == 13)) & (v > -9 ? 3 : 1);
            if (!(v & 1))
                continue;
            want[7] = (uint8_t)(want[7] * v);
            want[8] += i / 8 == g / 8 ? v : 0;
            want[9] ^= i < g && v & 6;
            want[10] &= (i >= g) | (v == VALUE(g)) << 1;
        }
        EXPECT_BYTES(w + 11 * g, want, (VALUE(g) & 1 ? 11 : 7) * sizeof *want);
    }
}

LIBRARY_TEST(sub_group_shuffles_move_values_of_any_size)
{
    cl_kernel kernel = kernel_for(
        VALUE_IN_KERNEL "#define INTEL(name) __attribute__((overloadable)) intel_sub_group_##name\n"
                        "float4 INTEL(shuffle_down)(float4, float4, uint); long INTEL(shuffle_up)(long, long, uint);",
        10,
        "w[0] = sub_group_broadcast((char3)(1, 2, V), 3).z; w[1] = sub_group_shuffle((double)V, lane * g % 4);"
        "w[2] = sub_group_shuffle_xor((half)V, 5); w[3] = sub_group_rotate((short)V, -3);"
        "w[4] = sub_group_clustered_rotate(V, 5, 4);"
        "w[5] = intel_sub_group_shuffle_down((float4)V, (float4)(100 + V), 3).w;"
        "w[6] = intel_sub_group_shuffle_up((long)V, 100L + V, g % 3);"
        "uint4 odd = sub_group_ballot(lane & 1);"
        "w[7] = sub_group_ballot_exclusive_scan(odd); w[8] = sub_group_ballot_find_msb(~odd);"
        "w[9] = sub_group_ballot_bit_count(get_sub_group_gt_mask());");
    const int *w = run(kernel, 10, XYZ(64, 1, 1), XYZ(64, 1, 1));
    for (int g = 0, width = width_of(kernel); g < 64; g++) {
        int lane = g % width, first = g - lane;
        EXPECT_INTS(w + 10 * g, VALUE(first + 3), VALUE(first + lane * g % 4), VALUE(g ^ 5),
                    VALUE(first + (lane + width - 3) % width), VALUE(g / 4 * 4 + (g + 5) % 4),
                    VALUE(first + (lane + 3) % width) + (lane + 3 < width ? 0 : 100),
                    VALUE(first + (lane + width - g % 3) % width) + (lane < g % 3 ? 0 : 100), lane / 2, width - 2,
                    width - 1 - lane);
    }
}

/* Without sub-groups, the CPU would run each of these one work-item at a time. */
LIBRARY_TEST(sub_groups_stay_together_through_gotos_structs_and_atomics)
{
    cl_kernel kernel =
        kernel_for("typedef struct { char a; long b[2]; } pair;"
                   "__attribute__((noinline)) pair make(int g) { return (pair){g, {g * 2, g * 3}}; }",
                   4,
                   "local atomic_int total; local int row[77];"
                   "if (!g) atomic_store(&total, 0);"
                   "pair p = make(g); int n = g % 5, x = 0;"
                   "barrier(CLK_LOCAL_MEM_FENCE);"
                   "if (g & 1) goto inside;"
                   "while (n > 0) { x += 3; inside: x++; n--; }"
                   "for (int seen = 0; !atomic_compare_exchange_weak(&total, &seen, seen + 1););"
                   "row[g] = x; sub_group_barrier(CLK_LOCAL_MEM_FENCE); w[0] = row[g - lane];"
                   "w[1] = sub_group_reduce_add((int)p.b[g & 1] + p.a); if (lane) w[2] = 1000 / lane;"
                   "barrier(CLK_LOCAL_MEM_FENCE); w[3] = atomic_load(&total) + sub_group_broadcast(x, 1);");
    const int *w = run(kernel, 4, XYZ(ITEMS, 1, 1), XYZ(ITEMS, 1, 1));
    for (int g = 0, width = width_of(kernel); g < ITEMS; g++) {
        int lane = g % width, first = g - lane, sum = 0, rounds = (first + 1) % 5;
        for (int i = first; i < least(first + width, ITEMS); i++)
            sum += i * (3 + i % 2);
        EXPECT_INTS(w + 4 * g, first % 5 * 4, sum, lane ? 1000 / lane : 0, ITEMS + (rounds ? 4 * rounds - 3 : 1));
    }
}

LIBRARY_TEST(a_sub_group_can_wait_for_a_later_one)
{
    cl_kernel kernel = kernel_for(
        "__attribute__((noinline)) void await(local atomic_int *turn, int mine) { while (atomic_load(turn) != mine); }",
        2,
        "local atomic_int turn; local int count; int mine = get_sub_group_id(), before = 0, own[8];"
        "for (int i = 0; i < 8; i++) own[i ^ g % 8] = g + i;"
        "if (!g) atomic_store(&turn, get_num_sub_groups() - 1), count = 0;"
        "barrier(CLK_LOCAL_MEM_FENCE);"
        "if (lane == 1) { await(&turn, mine); before = count++; atomic_store(&turn, mine - 1); }"
        "w[0] = sub_group_reduce_add(before); w[1] = own[g % 8];");
    const int *w = run(kernel, 2, XYZ(ITEMS, 1, 1), XYZ(ITEMS, 1, 1));
    for (int g = 0, width = width_of(kernel); g < ITEMS; g++)
        EXPECT_INTS(w + 2 * g, (ITEMS - 1) / width - g / width, g);
}
