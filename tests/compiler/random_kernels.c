/* Random kernels without races or undefined behaviour must give the same results in SIMD lanes as one by one, and on
 * a GPU. */
#include "direct.h"

#include <stdio.h>

enum { INPUT_WORDS = 8192, OUTPUTS = 16, MAX_ITEMS = 512 };

struct writer {
    uint64_t random;
    struct text text;
    unsigned loops, labels;
};

/* In a form, a letter after @ stands for: E an expression, U one that is the same for the whole group, I a small signed
 * index, C a condition, V a variable, N a small number, S statements, L statements in a loop, T statements that the
 * whole group runs, J the label after those statements, # the depth of loops. */
static const char *const leaves[] = {"@V", "@V", "@V", "g", "l", "@Nu", "@U", "(uint)y"};
static const char *const expressions[] = {"(@E + @E)",
                                          "(@E - @E)",
                                          "(@E * @E)",
                                          "(@E ^ @E)",
                                          "(@E & 15)",
                                          "(@E >> @N)",
                                          "(@E / (@E | 1))",
                                          "(@E % 7)",
                                          "(uint)((int)@E % (int)(@E % 1000 + 1))",
                                          "(@C ? @E : @E)",
                                          "min(@E, @E)",
                                          "popcount(@E)",
                                          "in[@I]",
                                          "in[@I]",
                                          "in[@E % 1024]",
                                          "in[(uchar)(g + 250)]",
                                          "in[(char)(l * 3 + 100)]",
                                          "in[(g - @N) & 31]",
                                          "in[(l + @N) >> 4]",
                                          "in[(l + @N) & ~15]",
                                          "in[clamp(@I, -3, 40)]",
                                          "in[min(g - @N, 50u)]",
                                          "in[@I % (int)(n * 9)]",
                                          "in[@I / (int)(n * 9) * 50]",
                                          "in[(g - @N) % (n * 11)]",
                                          "(l > 2 ? in[l - 3] : 0)",
                                          "(uint)((global const uchar *)in)[@I]",
                                          "vload4(0, in + 4 * @I).z",
                                          "own[@E % 5]",
                                          "row[@U % 6]",
                                          "row[@E % 6]",
                                          "v.y",
                                          "v[@E % 4]",
                                          "(uint)(wide >> 20)",
                                          "(uint)(wide / (@E | 1))",
                                          "(uint)sqrt((float)(@E % 4096))",
                                          "called(@E, own)",
                                          "(uint)(-(long)(l - @N) >> 30)"};
static const char *const uniforms[] = {"@Nu", "n", "(uint)get_group_id(0)", "u", "in[n + @N]"};
static const char *const indices[] = {"(int)g", "(int)l - @N",  "@N * (int)l",  "-(int)g",
                                      "x",      "(x + y * 40)", "(int)(@U % 9)"};
static const char *const conditions[] = {
    "@E < @E", "@E % 3",          "l < @N", "g > 20", "x < (int)@U", "@U % 64 >= l", "(int)l - 20 != -@N",
    "l == @N", "9 - (int)l > @N", "@U % 2", "y",      "(@C && @C)",  "(@C || @C)"};
static const char *const simple_statements[] = {"@V = @E;",
                                                "@V += @E;",
                                                "@V += @E;",
                                                "own[@E % 5] = @E;",
                                                "v = v.wzyx + (uint4)(@E, @E, 1, 2);",
                                                "v[@E % 4] = @E;",
                                                "v ^= vload4(@I, in);",
                                                "wide = wide * 33 + @E;",
                                                "out[@N * items + item] += @E;",
                                                "atomic_add(total, @E);",
                                                "x = x % 50 + @N;",
                                                "x = (int)l + @N;",
                                                "u += @U;",
                                                "row[@U % 6] += @E;",
                                                "row[@E % 6] = @E;",
                                                "vstore2(v.xz, 5 * items + item, out);"};
static const char *const statements[] = {"if (@C) { @S }",
                                         "if (@C) { @S } else { @S }",
                                         "if (@U % 2) { @S } else { @S }",
                                         "for (uint i@# = 0, end = @E % 4; i@# < end; i@#++) { @L }",
                                         "for (uint i@# = 0; i@# < n; i@#++) { @L }",
                                         "for (int i@# = l; i@# < 40; i@# += 16) { a += in[i@#]; @L }",
                                         "switch (@E % 5) { case 0: @S case 1: @S break; case 3: @S }",
                                         "if (@E % 8 == 0) goto out@J;"};
static const char *const jumps[] = {"if (@C) break;", "if (@C) continue;", "if (@C) { @V = @E; break; }"};
static const char *const together[] = {
    "{ @S } out@J:;", "{ @S } out@J:;",
    "shared[own_id] = @E; barrier(1); @V += shared[(own_id + @N) % size]; barrier(1);",
    "for (uint i@# = 0; i@# < n; i@#++) { @T }", "if (n > @N / 2) { @T } else { @T }"};

static void expand(struct writer *writer, const char *form, unsigned depth, bool in_loop);

#define PICK(forms) (forms)[next_random(&writer->random) % COUNT_OF(forms)]

static void write_statements(struct writer *writer, unsigned depth, bool in_loop)
{
    for (unsigned left = 1 + next_random(&writer->random) % 3; left; left--) {
        unsigned lot = next_random(&writer->random) % 8;
        expand(writer,
               lot == 0 && in_loop ? PICK(jumps)
               : lot < 4 && depth  ? PICK(statements)
                                   : PICK(simple_statements),
               depth ? depth - 1 : 0, in_loop);
        text_printf(&writer->text, "\n");
    }
}

static void write_together(struct writer *writer, unsigned depth)
{
    for (int i = 0; i < 2; i++) {
        expand(writer, depth ? PICK(together) : together[2 * i], depth ? depth - 1 : 0, false);
        writer->labels++;
    }
}

static void write_part(struct writer *writer, char letter, unsigned depth, bool in_loop)
{
    writer->loops += letter == 'L' || letter == 'T';
    if (letter == 'E')
        expand(writer, next_random(&writer->random) % 5 < 2 ? PICK(expressions) : PICK(leaves), 0, false);
    else if (letter == 'U' || letter == 'I' || letter == 'C')
        expand(writer, letter == 'U' ? PICK(uniforms) : letter == 'I' ? PICK(indices) : PICK(conditions), 0, false);
    else if (letter == 'S' || letter == 'L')
        write_statements(writer, depth, in_loop || letter == 'L');
    else if (letter == 'T')
        write_together(writer, depth);
    else if (letter == 'V')
        text_printf(&writer->text, "%c", "abc"[next_random(&writer->random) % 3]);
    else
        text_printf(&writer->text, "%u",
                    letter == 'N'   ? next_random(&writer->random) % 8
                    : letter == 'J' ? writer->labels
                                    : writer->loops);
    writer->loops -= letter == 'L' || letter == 'T';
}

static void expand(struct writer *writer, const char *form, unsigned depth, bool in_loop)
{
    bool starts_statements = form[0] == '{';
    for (; *form; form++) {
        if (*form == '@')
            write_part(writer, *++form, starts_statements ? 3 : depth, in_loop);
        else
            text_append(&writer->text, form, 1);
    }
}

static const char frame[] =
    "__attribute__((noinline)) uint called(uint a, uint *own) { return a * 3 + own[a % 5]; }\n"
    "kernel void k(global const uint *input, global uint *total, uint n) {\n"
    "  global const uint *in = input + 4096; global uint *out = total + 1;\n"
    "  local uint shared[256];\n"
    "  uint g = get_global_id(0), l = get_local_id(0), size = get_local_size(0) * get_local_size(1);\n"
    "  int y = get_local_id(1), x = g, own_id = y * get_local_size(0) + l;\n"
    "  int items = get_global_size(0) * get_global_size(1), item = y * get_global_size(0) + g - get_global_offset(0);\n"
    "  uint a = in[g], b = l, c = n, u = 1, own[5] = {a, 1, 2, 3, 4};\n"
    "  uint row[6] = {5, 6, 7}; uint4 v = a; ulong wide = g;\n"
    "  @T\n"
    "  out[12 * items + item] = a + 3 * b + 5 * c + 7 * u + x + row[b % 6];\n"
    "  out[13 * items + item] = v.x + 3 * v.y + 5 * v.z + 7 * v.w + wide + own[a % 5];\n"
    "}\n";

#define OUTPUT_BYTES ((OUTPUTS * MAX_ITEMS + 1) * sizeof(uint32_t))

/* A launch of three groups. The output's first word is the total, and the input's middle its start. */
struct trial {
    const char *source;
    const struct module *module;
    uint32_t *input, n;
    size_t row, offset;
};

static struct trial make_trial(uint64_t seed)
{
    static const size_t rows[] = {16, 32, 64, 8, 4, 2, 35, 69};
    struct writer writer = {.random = seed * 0x9E3779B97F4A7C15U};
    expand(&writer, frame, 1 + seed % 2, false);
    struct trial trial = {formatted("%s", writer.text.data),
                          build("-w", writer.text.data),
                          (void *)noise(INPUT_WORDS * sizeof(uint32_t), seed),
                          3,
                          rows[seed / 2 % COUNT_OF(rows)],
                          seed % 3 ? 0 : 5};
    text_free(&writer.text);
    return trial;
}

static void *run_on_host(const struct trial *trial, bool tuned)
{
    void *out = test_memory(OUTPUT_BYTES);
    run_kernel(trial->module,
               (struct run){.groups = {3},
                            .local = {trial->row, 2},
                            .offset = {trial->offset},
                            .tuned = tuned,
                            .flags = tuned ? VARIANT_FORCE_SIMD | (trial->offset ? 0 : VARIANT_SMALL_RANGE) : 0,
                            .args = {trial->input, out, &trial->n}});
    return out;
}

static void *run_in_lanes(const struct trial *trial)
{
    return run_on_host(trial, true);
}

static void *run_on_device(const struct trial *trial)
{
    void *result = test_memory(OUTPUT_BYTES);
    cl_kernel kernel = make_kernel("-w", trial->source);
    cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, OUTPUT_BYTES, result);
    set_buffer(kernel, 0, make_buffer(CL_MEM_COPY_HOST_PTR, INPUT_WORDS * sizeof(uint32_t), trial->input));
    set_buffer(kernel, 1, out);
    OK(clSetKernelArg(kernel, 2, sizeof trial->n, &trial->n));
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, XYZ(trial->offset, 0, 0), XYZ(3 * trial->row, 2, 1),
                              XYZ(trial->row, 2, 1), NO_EVENTS));
    read_buffer(out, 0, OUTPUT_BYTES, result);
    return result;
}

static void compare_with_generic_code(void *(*run)(const struct trial *trial))
{
    for (struct seeds seeds = chosen_seeds(12); seeds.next < seeds.end; seeds.next++) {
        struct trial trial = make_trial(seeds.next);
        if (memcmp(run_on_host(&trial, false), run(&trial), OUTPUT_BYTES) != 0)
            test_fail(__FILE__, __LINE__, "seed %llu gives different results:\n%s", (unsigned long long)seeds.next,
                      trial.source);
    }
}

TEST(random_kernels_give_the_same_results_in_simd_lanes)
{
    compare_with_generic_code(run_in_lanes);
}

DEVICE_TEST_ON(ON_SEPARATE, random_kernels_give_the_same_results_on_a_gpu)
{
    compare_with_generic_code(run_on_device);
}
