/* The numbers are small integers, so every order of summation gives exactly the same result. */
#include "clients.h"

#ifdef HAVE_CLBLAST
#include <clblast_c.h>

struct operand {
    float *values;
    cl_mem buffer;
};

static struct operand make_operand(size_t count, uint64_t seed)
{
    float *values = test_memory(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(next_random(&seed) % 17) - 8;
    return (struct operand){values, make_buffer(CL_MEM_COPY_HOST_PTR, count * sizeof *values, values)};
}

static void expect_values(const struct operand *operand, size_t count)
{
    float *got = test_memory(count * sizeof *got);
    read_buffer(operand->buffer, 0, count * sizeof *got, got);
    for (size_t i = 0; i < count; i++)
        EXPECT(got[i] == operand->values[i]);
}

/* c = 2 a b + 3 c on the host, with a being m by k. */
static void multiply(size_t m, size_t n, size_t k, const float *a, const float *b, float *c)
{
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0; column < n; column++)
            c[row * n + column] *= 3;
        for (size_t i = 0; i < k; i++)
            for (size_t column = 0; column < n; column++)
                c[row * n + column] += 2 * a[row * k + i] * b[i * n + column];
    }
}

static void check_sgemm(size_t m, size_t n, size_t k)
{
    struct operand a = make_operand(m * k, 1), b = make_operand(k * n, 2), c = make_operand(m * n, 3);
    OK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, 2, a.buffer, 0, k, b.buffer,
                    0, n, 3, c.buffer, 0, n, &queue, NULL));
    multiply(m, n, k, a.values, b.values, c.values);
    expect_values(&c, m * n);
}

DEVICE_TEST(clblast_multiplies_matrices)
{
    check_sgemm(67, 45, 31);
    check_sgemm(1000, 901, 950); /* large enough for its other method, which pads and transposes first */
}

DEVICE_TEST(clblast_multiplies_vectors)
{
    enum { ROWS = 301, COUNT = 1237 };
    struct operand a = make_operand(ROWS * COUNT, 1), x = make_operand(COUNT, 2), y = make_operand(ROWS, 3);
    OK(CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, ROWS, COUNT, 2, a.buffer, 0, COUNT, x.buffer, 0, 1, 3,
                    y.buffer, 0, 1, &queue, NULL));
    multiply(ROWS, 1, COUNT, a.values, x.values, y.values);
    expect_values(&y, ROWS);

    struct operand dot = make_operand(1, 4);
    OK(CLBlastSdot(COUNT, dot.buffer, 0, a.buffer, 0, 1, x.buffer, 0, 1, &queue, NULL));
    dot.values[0] = 0;
    for (size_t i = 0; i < COUNT; i++)
        dot.values[0] += a.values[i] * x.values[i];
    expect_values(&dot, 1);
}
#else
TEST(clblast_multiplies)
{
    skip_without("libclblast-dev");
}
#endif
