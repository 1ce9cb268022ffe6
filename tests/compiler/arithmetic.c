/* Plain expressions that LLVM gets wrong unless it is steered. */
#include "direct.h"
#include "expected.h"
#include "lanes.h"

DEVICE_TEST_ON(ON_CPU | ON_CUDA, a_signed_shift_of_a_masked_number_keeps_its_sign)
{
    EXPECT_OUT(NULL,
               KERNEL "  int x = (l - 100) * one, toward_zero = x - x % 16;\n"
                      "  int2 pair = (int2)(-one, -100) * (l + one) & -8;\n"
                      "  long2 wide = convert_long2(pair * 3 + one) & -4L;\n"
                      "  if (l) return;\n"
                      "  vstore4((int4)(pair, pair.y >> 3, toward_zero), 0, out);\n"
                      "  vstore2(wide, 1, (global long *)out);\n"
                      "  vstore2((long2)(wide.y >> 2, toward_zero >> 4), 2, (global long *)out);\n"
                      "}\n",
               -8, -104, -13, -96, -24, -1, -312, -1, -78, -1, -6, -1);
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, a_mask_becomes_minus_one_as_a_real_number)
{
    EXPECT_OUT(NULL,
               KERNEL "  if (l) return;\n"
                      "  out[0] = as_int((float)(one > 0 && out[31] < 1 ? -1 : 0));\n"
                      "  vstore2(as_int2(convert_float2(isfinite((double2)(one, 1.0 / out[31])))), 1, out);\n"
                      "  vstore4(as_int4(convert_double2(((int2)(one, 0) > 0) & (vload2(15, out) < 1))), 1, out);\n"
                      "}\n",
               (int)0xBF800000, 0, (int)0xBF800000, 0, 0, (int)0xBFF00000, 0, 0);
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, long_vectors_of_reals_are_widened_straight_from_memory)
{
    cl_kernel kernel =
        make_kernel(NULL, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                          "kernel void k(global double16 *wide, global float16 *f, constant float16 *fixed) {\n"
                          "  wide[0] = convert_double16(f[0]);\n"
                          "  wide[1] = convert_double16(*fixed);\n"
                          "  wide[2].lo = convert_double8(*(global float8 *)f);\n"
                          "  wide[2].hi = convert_double8(vload8(1, (global float *)f));\n"
                          "  wide[3] = convert_double16(*(global half16 *)(f + 1));\n"
                          "  *f = convert_float16(*(global half16 *)(f + 1));\n"
                          "}\n");
    struct {
        float floats[16];
        cl_half halves[16];
    } narrow, after;
    double wide[4][16];
    for (int i = 0; i < 16; i++) {
        narrow.floats[i] = (float)i - 2.5F;
        narrow.halves[i] = cl_half_from_float(narrow.floats[i], CL_HALF_RTE);
    }
    cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof wide, memset(wide, 0, sizeof wide));
    cl_mem in = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof narrow, &narrow);
    set_buffer(kernel, 0, out);
    set_buffer(kernel, 1, in);
    set_buffer(kernel, 2, make_buffer(CL_MEM_COPY_HOST_PTR, sizeof narrow, &narrow));
    launch(kernel, 1);
    read_buffer(out, 0, sizeof wide, wide);
    read_buffer(in, 0, sizeof after, &after);
    for (int i = 0; i < 4 * 16; i++)
        EXPECT(wide[i / 16][i % 16] == narrow.floats[i % 16]);
    EXPECT_BYTES(&after, &narrow, sizeof narrow);
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, the_upper_half_of_a_product_may_be_multiplied_again)
{
    const char *source =
        KERNEL "  for (long i = 0; i <= l * one; i++)\n"
               "    out[l] = out[l] * 961 + (uint)((i ^ -(i == 46 * one)) * 0x300000005UL >> 32) * 31;\n"
               "}\n";
    EXPECT_OUT(NULL, source, 0, 93, 89559, 86066478);
    const char *ptx = ptx_of(build(NULL, source));
    EXPECT(!strstr(ptx, "mov.b64 {") && !strstr(ptx, "mov.b64 \t{")); /* see ptx/unpacking.h */
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, the_sign_of_a_nan_is_not_that_of_a_maximum_or_minimum)
{
    EXPECT_OUT(NULL,
               KERNEL "  float nan = as_float(0x7FC00000 * one), kept[2];\n"
                      "  for (int i = 0; i < 2; i++) kept[i] = fabs(nan + i);\n"
                      "  out[0] = fmax(fabs(nan), -1.0f) < 0;\n"
                      "  out[1] = fmin(2.0f, -fabs(nan)) > 0;\n"
                      "  out[2] = fabs(fmax(kept[1], (float)(-3 * one)));\n"
                      "  vstore2(fmax(fabs((float2)(nan, 1)), -1.0f) < 0, 2, out);\n"
                      "  out[6] = isless(fmax(fabs(nan), -1.0f), 0);\n"
                      "  out[7] = fdim(0, fmax(fabs(nan), -2.0f));\n"
                      "}\n",
               1, 1, 3, 0, -1, 0, 1, 2);
}

TEST(a_vector_of_three_meets_one_of_its_own_components)
{
    const struct module *module = build(NULL, "kernel void k(global uchar3 *v) {\n"
                                              "  uint i = 31 - get_local_id(0);\n"
                                              "  v[i] = v[i] + (uchar3)(v[i].z);\n"
                                              "}\n");
    uint8_t *before = noise(32 * 4, 1), after[32][4];
    memcpy(after, before, sizeof after);
    run_kernel(module, (struct run){.local = {32}, .tuned = true, .args = {after}});
    for (size_t i = 0; i < 32 * 3; i++)
        EXPECT_EQUAL(after[i / 3][i % 3], (uint8_t)(before[i / 3 * 4 + i % 3] + before[i / 3 * 4 + 2]));
}

/* Each is just past a tie between two floats, by less than a double can hold. */
LANES_TEST(longs_become_floats_with_one_rounding, "", 1, {
    long past_a_tie = (1L << 55) + ((long)g << 33) + (1L << 31) + n;
    out[g] = (long)(float)-past_a_tie + 2 * (long)(float)((unsigned long)past_a_tie << 4);
})
