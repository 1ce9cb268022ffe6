/* What makes PTX fast, and what keeps a warp in step under FERRY_IDENTITY=nvidia. */
#include "direct.h"
#include "expected.h"

static const char *ptx_with(const char *options, const char *source)
{
    return ptx_of(build(options, source));
}

/* In the kernel of that name. */
static unsigned occurrences(const char *ptx, const char *kernel, const char *words)
{
    const char *at = strstr(ptx, formatted("_%s(", kernel));
    EXPECT(at);
    unsigned count = 0;
    for (const char *end = strstr(at, "\n}"); (at = strstr(at + 1, words)) && at < end;)
        count++;
    return count;
}

TEST(loads_are_read_only_just_where_a_restrict_buffer_cannot_change)
{
    const char *source =
        "#define K(name) kernel void name(global int *restrict a, global int *restrict b, global int *c, int n)\n"
        "K(read) { a[n] = b[n] + c[n]; }"
        "K(written) { a[n] = b[n]; b[*c] = 0; }"
        "K(maybe_written) { (n ? a : b)[*c] = b[n]; }"
        "K(either) { *a = (n ? b : c)[n]; }"
        "K(disguised) { *a = b[n]; *(global int *)((ulong)b + *c) = 0; }" NOINLINE
        "void clear(global int *p) { *p = 0; } K(called) { *a = b[n]; clear(b + *c); }"
        "K(waits) { while (!atomic_or(c, 0)) {} *a = *b; }";
    const char *ptx = ptx_with("", source);
    EXPECT_EQUAL(occurrences(ptx, "read", "ld.global.nc"), 1);
    static const char *const others[] = {"maybe_written", "written", "either", "disguised", "called", "waits"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        EXPECT_EQUAL(occurrences(ptx, others[i], "ld.global.nc"), 0);
}

DEVICE_TEST_ON(ON_CUDA, read_only_loads_keep_signs_and_places)
{
    cl_kernel kernel = make_kernel(
        "",
        "#define AT(type) (*(global const type *)in)\n"
        "kernel void k(global long *restrict out, global const char *restrict in) {"
        "  out[0] = AT(char); in += 16; out[1] = AT(uchar); in += 16; out[2] = AT(short); in += 16;"
        "  vstore2(convert_long2(AT(char2)), 2, out); in += 16; vstore4(convert_long4(AT(char4)), 2, out); in += 16;"
        "  vstore4(convert_long4(AT(short4)), 3, out); in += 16; vstore16(convert_long16(AT(char16)), 1, out);"
        "  vstore16(convert_long16(vload16(0, in + 17)), 2, out); }");
    int8_t in[144];
    int64_t want[48] = {0}, got[48];
    for (size_t i = 0; i < sizeof in; i++)
        in[i] = (int8_t)(255 - i * 3 % 100);
    want[0] = (int64_t)in[0], want[1] = (uint8_t)in[16], want[2] = in[33] * 256 + (uint8_t)in[32];
    for (int i = 0; i < 16; i++) {
        want[4 + i % 2] = (int64_t)in[48 + i % 2];
        want[8 + i % 4] = (int64_t)in[64 + i % 4];
        want[12 + i % 4] = in[81 + i % 4 * 2] * 256 + (uint8_t)in[80 + i % 4 * 2];
        want[16 + i] = (int64_t)in[96 + i];
        want[32 + i] = (int64_t)in[113 + i];
    }
    cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof got, memset(got, 0, sizeof got));
    set_buffer(kernel, 0, out);
    set_buffer(kernel, 1, make_buffer(CL_MEM_COPY_HOST_PTR, sizeof in, in));
    launch(kernel, 1);
    read_buffer(out, 0, sizeof got, got);
    EXPECT_BYTES(got, want, sizeof got);
}

TEST(division_and_exp2_are_the_gpus_own_unless_exactness_is_asked_for)
{
    const char *source = "kernel void k(global float2 *f, global double *d) { *f = exp2(f[0] / f[1]); *d /= d[1]; }";
    const char *ptx = ptx_with("", source);
    EXPECT_EQUAL(occurrences(ptx, "k", "div.full.f32"), 2);
    EXPECT_EQUAL(occurrences(ptx, "k", "ex2.approx.f32"), 2);
    EXPECT_EQUAL(occurrences(ptx, "k", "div.rn.f64"), 1);
    EXPECT_EQUAL(occurrences(ptx_with("-cl-fp32-correctly-rounded-divide-sqrt", source), "k", "div.rn.f32"), 2);
}

TEST(an_exact_quotient_does_not_become_the_loose_one_of_the_same_numbers)
{
    const char *source = "kernel void k(global float *f, float a, float b) { f[0] = a / b; f[1] = (double)a / b; }";
    EXPECT_EQUAL(occurrences(ptx_with("", source), "k", "div.rn.f"), 1);
    source = "kernel void k(global float *f) { *f /= f[1]; }";
    EXPECT(!strstr(ptx_with("-cl-fast-relaxed-math -cl-fp32-correctly-rounded-divide-sqrt", source), "div.full"));
}

TEST(an_unrolled_loop_does_not_get_a_counter_for_each_round)
{
    const char *ptx = ptx_with("", "kernel void k(global uint *p, uint n) { uint x = *p;"
                                   "  for (uint r = 0; r < n; r++) x = x * x + r + (x >> 3); *p = x; }");
    EXPECT_EQUAL(occurrences(ptx, "k", "shr.u32"), 4 + 1);
    EXPECT(occurrences(ptx, "k", ", 4;") <= 3);
}

TEST(halves_stay_paired_beside_a_vector_of_chars)
{
    const char *ptx = ptx_with("", "kernel void k(global half4 *h, global char4 *c) { h[0] *= h[1]; c[0] /= c[1]; }");
    EXPECT_EQUAL(occurrences(ptx, "k", "mul.rn.f16x2"), 2);
}

TEST(lockstep_costs_nothing_where_the_barriers_are_all_there)
{
    const char *source = "kernel void tiles(global float *p, int n) { local float t[128]; int i = get_local_id(0);"
                         "  for (float sum = 0; n--; p[i] = sum) {"
                         "    t[i] = p[i]; t[i + 64] = p[n];" SYNC "for (int j = 0; j < n; j++) sum += t[j];" SYNC "} }"
                         "kernel void bare(global int *p, local int *t) { t[*p] = 1; *p = t[0]; }";
    const struct code *code;
    OK(try_generate(build("", source), (struct target){.kind = TARGET_PTX, .sm = 80, .in_lockstep = true},
                    (struct variant){.kernel = VARIANT_ALL_KERNELS}, &code));
    EXPECT_EQUAL(occurrences(code->data, "tiles", "bar.warp") + occurrences(code->data, "tiles", "vote"), 0);
    EXPECT_EQUAL(occurrences(code->data, "bare", "bar.warp"), 1);
}
