/* Random expressions over every integer type, vector width and address space, also by way of reals, must become PTX,
 * and give the same results on every device as in the CPU's generic code. */
#include "direct.h"

enum { ITEMS = 64, RESULTS = 8, RESULT_BYTES = 128, INPUT_BYTES = 16384, DEPTH = 3 };

struct type {
    unsigned bytes, width;
    bool is_signed;
};

struct writer {
    uint64_t random;
    struct text text;
};

/* In a form, a letter after $ names a type: T the result's, S its element, I and U its signed and unsigned twin; N is
 * its width, and K a small number. A, B and F finish a cast of an array in some address space, to T, S and half. A
 * letter after @ is an expression: of T, S, I or U; O of any element; H of shorts; L of half and W of twice the width;
 * R of the same size in all. */
static const char *const leaves[] = {"(($T)($S)(i * $K - 9))", "(($T)($S)$K)", "(($A[i + $K])", "(($A[$K])"};
static const char *const any_width[] = {
    "(($T)(@T & @T))",
    "(($T)(@T | ~@T))",
    "(($T)(@T ^ @T))",
    "(($T)(@T >> @T))",
    "(($T)(@T >> ($S)$K))",
    "as_$T(($U)(@U << @U))",
    "as_$T(($U)(@U + @U))",
    "as_$T(($U)(@U - @U))",
    "(($T)(@T / (@T & ($S)63 | ($S)1)))",
    "(($T)(@T % ($S)7))",
    "as_$T(($I)(@T < @T))",
    "as_$T(($I)(@T >= ($S)$K))",
    "as_$T(($I)(@T == @T || !@T))",
    "(($T)(@T > @T ? @T : @T))",
    "(($T)(i % 3 ? @T : @T))",
    "select(@T, @T, @I)",
    "min(@T, @T)",
    "max(@T, @T)",
    "as_$T(abs(@T))",
    "as_$T(abs_diff(@T, @T))",
    "add_sat(@T, @T)",
    "sub_sat(@T, @T)",
    "rhadd(@T, @T)",
    "mul_hi(@T, @T)",
    "mad_sat(@T, @T, @T)",
    "rotate(@T, @T)",
    "clz(@T)",
    "popcount(@T)",
    "(($T)($S)any(@I))",
    "convert_$T(@O)",
    "convert_$T(@O)",
    "convert_$T_sat(@O)",
    "convert_$T_sat_rte(convert_float$N(@H) * 0.25f)",
    "convert_$T_sat(convert_double$N(((global float$N *)in)[i + $K]))",
    "convert_$T_sat(convert_float$N(((constant half$N *)fixed)[i]))",
    "convert_$T_sat(convert_double$N(((local half$N *)shared)[i]))",
    "convert_$T_sat(convert_half$N_rtz(((global float$N *)in)[i]))",
    "convert_$T_sat(convert_float$N(@T < @T) * 3)",
    "convert_$T_sat(convert_double$N(@I > @I) - convert_double$N(@O))",
    "convert_$T_sat(convert_half$N(@H) + convert_half$N(@I != @I))",
    "convert_$T_sat_rtn(fmin(convert_half$N(@H), convert_half$N(@O)))",
    "convert_$T(convert_half$N(@H) < convert_half$N(@H))",
    "as_$T(@R)",
    "((@W).hi)",
    "((@W).even)",
};
static const char *const scalar_only[] = {"(($T)((ulong)@T * (ulong)@T))"};
static const char *const vector_only[] = {"as_$T(@U * @U)", "(($T)(@S))", "(($T)(@L, @L))", "vload$N(i, ($B + $K)",
                                          "convert_$T_sat(vload_half$N(i, ($F + $K))"};

static unsigned pick(struct writer *writer, size_t count)
{
    return next_random(&writer->random) % count;
}

static void write_type(struct writer *writer, struct type type)
{
    static const char *const names[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    text_printf(&writer->text, "%s%s%.0u", type.is_signed ? "" : "u", names[type.bytes],
                type.width > 1 ? type.width : 0);
}

static struct type random_element(struct writer *writer, unsigned width)
{
    unsigned bytes = 1U << pick(writer, 4);
    return (struct type){bytes, width, pick(writer, 2)};
}

static struct type related(struct writer *writer, struct type type, char letter)
{
    struct type other = random_element(writer, type.width);
    switch (letter) {
    case 'S':
        return (struct type){type.bytes, 1, type.is_signed};
    case 'I':
    case 'U':
        return (struct type){type.bytes, type.width, letter == 'I'};
    case 'H':
        return (struct type){2, type.width, other.is_signed};
    case 'L':
    case 'W':
        return (struct type){type.bytes, letter == 'L' ? type.width / 2 : type.width * 2, type.is_signed};
    case 'R':
        other.width = type.width * type.bytes / other.bytes;
        return other.width && other.width <= 16 ? other : type;
    default:
        return letter == 'O' ? other : type;
    }
}

static bool suits(const char *form, struct type type)
{
    bool regroups = strstr(form, "@L") || strstr(form, "@W") || strstr(form, "@R");
    return !(regroups && type.width == 3) && !(strstr(form, "@W") && type.width == 16);
}

static const char *pick_form(struct writer *writer, struct type type, unsigned depth)
{
    if (!depth)
        return leaves[pick(writer, COUNT_OF(leaves))];
    const char *form;
    do {
        form = pick(writer, 6)  ? any_width[pick(writer, COUNT_OF(any_width))]
               : type.width > 1 ? vector_only[pick(writer, COUNT_OF(vector_only))]
                                : scalar_only[0];
    } while (!suits(form, type));
    return form;
}

/* The rest of a cast, and what is cast. */
static void write_array(struct writer *writer, struct type type, char letter)
{
    static const char *const arrays[][2] = {{"global", "in"}, {"constant", "fixed"}, {"local", "shared"}};
    const char *const *array = arrays[pick(writer, COUNT_OF(arrays))];
    text_printf(&writer->text, "%s%s ", letter == 'A' ? "(" : "", array[0]);
    if (letter == 'F')
        text_printf(&writer->text, "half");
    else
        write_type(writer, related(writer, type, letter == 'A' ? 'T' : 'S'));
    text_printf(&writer->text, " *)%s%s", array[1], letter == 'A' ? ")" : "");
}

static void expand(struct writer *writer, const char *form, struct type type, unsigned depth)
{
    for (; *form; form++) {
        if (*form == '@') {
            struct type part = related(writer, type, *++form);
            unsigned below = pick(writer, 3) ? depth - 1 : 0;
            expand(writer, pick_form(writer, part, below), part, below);
        } else if (*form != '$') {
            text_append(&writer->text, form, 1);
        } else if (strchr("ABF", *++form)) {
            write_array(writer, type, *form);
        } else if (strchr("NK", *form)) {
            text_printf(&writer->text, "%.0u", *form == 'K' ? 1 + pick(writer, 7) : type.width > 1 ? type.width : 0);
        } else {
            write_type(writer, related(writer, type, *form));
        }
    }
}

static const char *random_source(uint64_t seed)
{
    static const unsigned widths[] = {1, 2, 2, 3, 4, 4, 8, 16};
    static const char *const statements[] = {"x = @T;", "x = @T; if (i % 5 < 2) x ^= @T;",
                                             "x = 0; for (int end = i + i % 4, i = end - 3; i < end; i += 2) x ^= @T;"};
    struct writer writer = {.random = seed * 0x9E3779B97F4A7C15U};
    text_printf(&writer.text,
                "kernel void k(global ulong16 *in, constant ulong16 *fixed, global ulong16 *out) {\n"
                "  local ulong16 shared[%d];\n"
                "  for (int at = get_local_id(0); at < %d; at += get_local_size(0)) shared[at] = fixed[at];\n"
                "  barrier(CLK_LOCAL_MEM_FENCE);\n"
                "  int i = get_global_id(0) + 3;\n"
                "  out += get_global_id(0) * %d;\n",
                2 * ITEMS, 2 * ITEMS, RESULTS);
    for (int i = 0; i < RESULTS; i++) {
        struct type type = random_element(&writer, widths[pick(&writer, COUNT_OF(widths))]);
        expand(&writer, "  { $T x; ", type, 0);
        expand(&writer, statements[pick(&writer, COUNT_OF(statements))], type, type.width > 4 ? DEPTH : DEPTH + 1);
        expand(&writer, type.width == 3 ? " vstore3(x, 0, (global $S *)out++); }\n" : " *(global $T *)out++ = x; }\n",
               type, 0);
    }
    const char *source = formatted("%s}\n", text_string(&writer.text));
    text_free(&writer.text);
    return source;
}

TEST(random_vector_expressions_become_ptx)
{
    for (struct seeds seeds = chosen_seeds(6); seeds.next < seeds.end; seeds.next++)
        EXPECT(strstr(ptx_of(build("-w", random_source(seeds.next))), ".entry"));
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, random_vector_expressions_give_the_same_results_on_every_device)
{
    enum { OUTPUT_BYTES = ITEMS * RESULTS * RESULT_BYTES };
    for (struct seeds seeds = chosen_seeds(4); seeds.next < seeds.end; seeds.next++) {
        const char *source = random_source(seeds.next);
        uint8_t *input = noise(INPUT_BYTES, seeds.next), *want = test_memory(OUTPUT_BYTES),
                *got = test_memory(OUTPUT_BYTES);
        run_kernel(build("-w", source),
                   (struct run){.groups = {2}, .local = {ITEMS / 2}, .args = {input, input, want}});

        cl_kernel kernel = make_kernel("-w", source);
        cl_mem in = make_buffer(CL_MEM_COPY_HOST_PTR, INPUT_BYTES, input);
        cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, OUTPUT_BYTES, got);
        set_buffer(kernel, 0, in);
        set_buffer(kernel, 1, in);
        set_buffer(kernel, 2, out);
        launch(kernel, ITEMS);
        read_buffer(out, 0, OUTPUT_BYTES, got);
        for (size_t at = 0; at < OUTPUT_BYTES; at++)
            if (got[at] != want[at])
                test_fail(__FILE__, __LINE__, "seed %llu: byte %zu of result %zu of item %zu is %d, not %d:\n%s",
                          (unsigned long long)seeds.next, at % RESULT_BYTES, at / RESULT_BYTES % RESULTS,
                          at / RESULT_BYTES / RESULTS, got[at], want[at], source);
    }
}
