/* Which bytes the lanes touch, and where variables lie on the host. */
#include "expected.h"
#include "lanes.h"

/* The first or the last active lane reads the input's outermost byte. */
LANES_TEST(idle_lanes_read_nothing_beyond_the_ends_of_a_buffer, "", 77, {
    if (g <= n)
        out[g] = (long)in[INPUT_WORDS - 1 - n + g] + in[INPUT_WORDS - 1 - 2 * (n - g)] + in[n - g - INPUT_WORDS];
    if (g >= n)
        out[g] += (long)in[g - n - INPUT_WORDS] + in[3 * (g - n) - INPUT_WORDS] + in[INPUT_WORDS - 1 + n - g];
})

LANES_TEST(strided_loads_end_with_their_last_lane, "", 255, {
    out[g] = (long)in[INPUT_WORDS - 1 - 3 * (n - g)] + in[2 * (n - g) - INPUT_WORDS] + in[4 * g - INPUT_WORDS];
})

DEVICE_TEST_ON(ON_CPU | ON_EMULATED, variables_keep_an_alignment_beyond_a_page)
{
    /* With a barrier, and with program variables, private memory lies elsewhere and the code is made otherwise. */
    for (int i = 0; i < 4; i++) {
        const char *source =
            "#define ALIGNED(n) __attribute__((aligned(n)))\n"
            "constant char c0[3] = {1, 2, 3}, c1[4] ALIGNED(1 << 16) = {1, 2, 3, 4};\n"
            "SPACE char g0[3] = {0}, g1[4] ALIGNED(1 << 17) = {0};\n"
            "#define OFF(p, n) (*(volatile uintptr_t *)&(uintptr_t){(uintptr_t)p} % (n))\n" NOINLINE
            "int inner(int l) { char p[4] ALIGNED(1 << 24); p[l] = l; return OFF(p, 1 << 24) + p[l]; }\n" KERNEL
            "  local char l0[4], l1[4] ALIGNED(1 << 14);\n"
            "  char p0[4], p1[4] ALIGNED(256), p2[4] ALIGNED(1 << 13);\n"
            "  l0[l] = l1[l] = p0[l] = p1[l] = p2[l] = c0[l % 3] + c1[l] + g0[l % 3] + g1[l];\n"
            "  if (WAITS) " SYNC
            "  out[l] = OFF(c1, 1 << 16) + OFF(g1, 1 << 17) + OFF(l1, 1 << 14) + OFF(p1, 256) + OFF(p2, 1 << 13);\n"
            "  out[4 + l] = l0[l * one] + l1[l * one] + p0[l * one] + p1[l * one] + p2[l * one];\n"
            "  out[8 + l] = WAITS ? l : inner(l);\n"
            "}\n";
        EXPECT_OUT(formatted("-cl-std=CL3.0 -DWAITS=%d -DSPACE=%s", i % 2, i / 2 ? "global" : "constant"), source, 0, 0,
                   0, 0, 10, 20, 30, 25, 0, 1, 2, 3);
    }
}

TEST(an_alignment_over_the_limit_fails_the_build)
{
    expect_refusal(NULL,
                   "constant int c __attribute__((aligned(1 << 25))) = 1; kernel void k(global int *o) { *o = c; }",
                   CL_BUILD_PROGRAM_FAILURE, "aligned to more than");
    expect_refusal(NULL,
                   "kernel void k(global int *o) { int p[2] __attribute__((aligned(1 << 25))) = {0}; *o = p[*o]; }",
                   CL_BUILD_PROGRAM_FAILURE, "aligned to more than");
}

DEVICE_TEST_ON(ON_CPU | ON_EMULATED, a_launch_may_take_local_memory_to_its_last_byte)
{
    cl_kernel kernel = make_kernel(NULL, "kernel void k(global int *out, int size, local uchar *rest) {\n"
                                         "  local uchar odd[3], far[5] __attribute__((aligned(512)));\n"
                                         "  int l = get_local_id(0);\n"
                                         "  odd[l] = 1; far[l + 2] = 2;\n" SYNC
                                         "  for (int i = l; i < size; i += 3) rest[i] = 4;\n" SYNC
                                         "  out[l] = odd[2 - l] + far[4 - l] + rest[l] + rest[size - 1 - l];\n"
                                         "}\n");
    cl_ulong all, used;
    OK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof all, &all, NULL));
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL));
    int size = (int)(all - used), got[3];
    cl_mem out = make_buffer(0, sizeof got, NULL);
    set_buffer(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, sizeof size, &size));
    OK(clSetKernelArg(kernel, 2, all - used + 1, NULL));
    EXPECT_EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, XYZ(3, 1, 1), XYZ(3, 1, 1), NO_EVENTS),
                 CL_OUT_OF_RESOURCES);
    OK(clSetKernelArg(kernel, 2, all - used, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, XYZ(3, 1, 1), XYZ(3, 1, 1), NO_EVENTS));
    read_buffer(out, 0, sizeof got, got);
    EXPECT(got[0] == 11 && got[1] == 11 && got[2] == 11);
}

TEST(lanes_take_no_more_private_memory_than_one_work_item_may)
{
    const struct module *module = build(NULL, "kernel void k(global int *out, int n) {\n"
                                              "  int big[25 << 20], g = get_global_id(0);\n"
                                              "  big[n] = g;\n"
                                              "  out[g] = big[out[g]];\n"
                                              "}\n");
    const struct code *code;
    OK(try_generate(module, native_target(), (struct variant){.flags = VARIANT_FORCE_SIMD, .local_size = {64, 1, 1}},
                    &code));
    EXPECT(code->kernels->group_scratch <= 256 * MEGA);
}

TEST(a_function_that_stays_a_call_may_always_get_the_same_local_variable)
{
    struct lanes_case test = {.before = NOINLINE "int at(local int *s, int i) { return s[i]; }\n",
                              .body = "local int s[64];\n"
                                      "s[l] = g;\n" SYNC "out[g] = at(s, 63 - l) + at(s, 0);\n"};
    for (int g = 0; g < LANE_ITEMS; g++)
        test.want[g] = (g ^ 63) + (g & ~63);
    expect_in_lanes(&test);
}

static bool prefetches(const char *body)
{
    const struct code *code;
    const char *source = formatted("kernel void k(global ulong *p, int n) { size_t i = get_global_id(0); %s }", body);
    OK(try_generate(build("", source), (struct target){.kind = TARGET_HOST, .architecture = ARCHITECTURE_AARCH64},
                    (struct variant){.flags = VARIANT_AS_IR | VARIANT_FORCE_SIMD, .local_size = {64, 1, 1}}, &code));
    return memmem(code->data, code->size, "llvm.prefetch", strlen("llvm.prefetch"));
}

TEST(only_a_stream_that_feeds_a_loop_is_prefetched)
{
    EXPECT(prefetches("ulong x = p[i]; while (n--) x = x * x + n; p[i] = x;"));
    EXPECT(!prefetches("p[i]++;"));
    EXPECT(!prefetches("ulong x = 0; while (n--) x += p[i + 4096 * (long)n]; p[i] = x;"));
}
