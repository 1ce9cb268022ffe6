/* Calls every function that clang's opencl-c.h declares, and takes the calls through both back ends.
 *
 * Machine code for all of them takes a minute. So unless FERRY_TEST_ALL_WIDTHS is set, most variations of a function
 * sit in dead code: they are linked like the others, and then optimized away. */
#include "values.h"

#include "driver/device/cpu/native.h"
#include "driver/program/compiler.h"
#include "driver/program/features.h"
#include "driver/program/toolchain.h"

#include <stdio.h>

#define CALLS_PER_KERNEL 100
#define SAMPLING_PERIOD 17 /* prime, so that every width and type gets its turn */

static const char *const image_kinds[] = {"image1d_t", "image1d_buffer_t", "image1d_array_t",
                                          "image2d_t", "image2d_array_t",  "image3d_t"};
static const char *const accesses[] = {"read_only", "write_only", "read_write"};

/* The header as Ferry's extensions and features leave it: a declaration on each line, without attributes. */
static char *declarations(void)
{
    struct text switches = {0}, macros = {0};
    text_printf(&switches, "-cl-ext=-all");
    struct features features;
    features_list(LANGUAGE_EXTENSION | LANGUAGE_FEATURE, &features);
    for (const cl_name_version *feature = features.list; feature < features.list + features.count; feature++) {
        text_printf(&switches, ",+%s", feature->name);
        text_printf(&macros, "#ifndef %s\n#define %s 1\n#endif\n", feature->name, feature->name);
    }
    /* The overloads for named address spaces are what OpenCL C 1.x calls. */
    text_printf(&macros, "#define __opencl_c_named_address_space_builtins 1\n#define __attribute__(x)\n"
                         "#include <opencl-c.h>\n");
    const char *path = scratch_path("header.cl");
    write_file(path, text_string(&macros));
    struct outcome clang = EXPECT_STATUS(RUN(toolchain()->clang, "-E", "-P", "-target", "nvptx64", "-cl-std=CL3.0",
                                             "-cl-no-stdinc", "-Xclang", text_string(&switches), path),
                                         0);
    text_free(&switches);
    text_free(&macros);
    size_t size = strlen(clang.out) + 1;
    char *text = memcpy(test_memory(size), clang.out, size);
    for (char *comma = text; (comma = strstr(comma, ",\n")); comma++)
        comma[1] = ' ';
    return text;
}

static const char *mentioned(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, words[i]))
            return words[i];
    return NULL;
}

/* A parameter may have a name after its type. */
static void add_argument(struct text *source, char *parameter, size_t position)
{
    const char *kind = mentioned(parameter, image_kinds, COUNT_OF(image_kinds));
    const char *access = mentioned(parameter, accesses, COUNT_OF(accesses));
    char *star = strchr(parameter, '*'), type[32];
    EXPECT_EQUAL(sscanf(parameter, "%31s", type), 1);
    if (kind)
        text_printf(source, "%s_%s", access ? access : accesses[0], kind);
    else if (star)
        text_printf(source, "(%.*s*)in[%zu].x", (int)(star - parameter), parameter, position);
    else if (!strcmp(type, "sampler_t") || !strcmp(type, "event_t"))
        text_printf(source, "%s", *type == 's' ? "sampler" : "0");
    else if (strcmp(type, "void") != 0)
        text_printf(source, "*(global %s *)(in + %zu)", type, position);
}

static void open_kernel(struct text *source, size_t number)
{
    text_printf(source, "kernel void k%zu(global ulong16 *restrict out, const global ulong16 *restrict in", number);
    for (size_t i = 0; i < COUNT_OF(accesses); i++)
        for (size_t j = 0; j < COUNT_OF(image_kinds); j++)
            text_printf(source, ", %s %s %s_%s", accesses[i], image_kinds[j], accesses[i], image_kinds[j]);
    text_printf(source, ", sampler_t sampler) {\nbool never = false;\n");
}

/* False for a line that is not a function of Ferry's language. */
static bool parse(char *line, char result[32], char name[64], char **parameters)
{
    static const char *const skipped[] = {"typedef", "depth_t", "printf"};
    int length = 0;
    if (mentioned(line, skipped, COUNT_OF(skipped)) ||
        sscanf(line, "%31s %63[a-z0-9_] (%n", result, name, &length) != 2 || !length)
        return false;
    *parameters = line + length;
    return true;
}

/* Whether it differs from another function only in its width, rounding or order, or in the operation of a scan. */
static bool is_variation(const char *declaration)
{
    bool on_vectors = strpbrk(strchr(declaration, '('), "23468") && !strstr(declaration, "image");
    return on_vectors || strstr(declaration, "_rt") || strstr(declaration, "atomic_compare") ||
           strstr(declaration, "_explicit") || strstr(declaration, "sub_group_");
}

static void add_call(struct text *source, const char *result, const char *name, char *parameters, size_t slot)
{
    if (strcmp(result, "void") != 0 && strcmp(result, "event_t") != 0)
        text_printf(source, "*(global %s *)(out + %zu) = ", result, slot);
    text_printf(source, "%s(", name);
    char *rest;
    size_t position = 0;
    for (char *parameter = strtok_r(parameters, ",);", &rest); parameter; parameter = strtok_r(NULL, ",);", &rest)) {
        text_printf(source, "%s", position ? ", " : "");
        add_argument(source, parameter, position++);
    }
    text_printf(source, ");\n");
}

static void expect_code_for_every_built_in(struct target target)
{
    struct text source = {0}, log = {0};
    size_t calls = 0;
    bool sampled = !getenv("FERRY_TEST_ALL_WIDTHS");
    char *rest, result[32], name[64], *parameters;
    for (char *line = strtok_r(declarations(), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (!parse(line, result, name, &parameters))
            continue;
        if (calls % CALLS_PER_KERNEL == 0) {
            text_printf(&source, "%s", calls ? "}\n" : "");
            open_kernel(&source, calls);
        }
        if (sampled && calls % SAMPLING_PERIOD && is_variation(line))
            text_printf(&source, "if (never) ");
        add_call(&source, result, name, parameters, calls++ % CALLS_PER_KERNEL);
    }
    text_printf(&source, "}\n");
    EXPECT(calls > 10000);

    struct module *module;
    struct code *code = NULL;
    if (module_build(&(struct source){.text = source.data, .size = source.size}, "-cl-std=CL3.0", &module, &log) ||
        code_generate(module, &target, &(struct variant){.kernel = VARIANT_ALL_KERNELS}, &code, &log))
        test_fail(__FILE__, __LINE__, "%s", text_string(&log));
    if (target.kind == TARGET_HOST) {
        struct native *native = native_load(code, &log);
        if (!native)
            test_fail(__FILE__, __LINE__, "%s", text_string(&log));
        native_free(native);
    } else {
        EXPECT(!strstr(code->data, ".extern .func"));
    }
    code_free(code);
    module_free(module);
    text_free(&source);
    text_free(&log);
}

TEST(every_declared_built_in_becomes_host_code)
{
    expect_code_for_every_built_in(native_target());
}

TEST(every_declared_built_in_becomes_ptx)
{
    expect_code_for_every_built_in((struct target){.kind = TARGET_PTX, .sm = 70});
}
