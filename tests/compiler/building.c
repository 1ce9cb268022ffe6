/* Sources, options, headers and build logs. */
#include "direct.h"

#include "driver/program/options.h"
#include "driver/program/toolchain.h"

#include <sys/stat.h>
#include <unistd.h>

static const char answer[] = "kernel void k(global int *out) { *out = ANSWER; }";

TEST(options_come_as_programs_write_them)
{
    EXPECT_EQUAL(result_of(build("  -cl-std=CL1.1   -D ANSWER=max(1,(2));\t-w -cl-mad-enable\n", answer)), 2);
    EXPECT_EQUAL(result_of(build("-DANSWER=\"'a' + 1\" -DX=1 -UX -Werror", answer)), 'b');
    EXPECT_EQUAL(result_of(build("-DANSWER=sizeof(\\\"$(x)\\ `y`\\\")", answer)), 9);
}

TEST(bad_options_are_named)
{
    static const char *const bad[][2] = {{"-frobnicate", "-frobnicate"},
                                         {"-cl-std=CL9.9", "CL9.9"},
                                         {"-D", "lacks its value"},
                                         {"-I \"x", "never closed"},
                                         {"@file", "@file"},
                                         {"-create-library", "compiling"},
                                         {"-Wl,x", "-Wl,x"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refusal(bad[i][0], answer, CL_INVALID_BUILD_OPTIONS, bad[i][1]);
}

TEST(random_options_never_become_other_arguments)
{
    static const char *const pieces[] = {
        " ", " ", "\"", "'", "\\", "-D", "-I", "-U", "-W", "-w", "-o", "@", "x", "=", "\n", "\xC3", "-cl-std=CL1.2",
        "-"};
    uint64_t random = 1;
    size_t accepted = 0;
    for (int round = 0; round < 50000; round++) {
        struct text string = {0}, log = {0};
        for (uint32_t left = next_random(&random) % 8; left; left--)
            text_printf(&string, "%s", pieces[next_random(&random) % COUNT_OF(pieces)]);
        struct options options;
        bool valid = options_parse(string.data, FOR_COMPILING, &options, &log);
        EXPECT(valid == !log.size);
        for (const char *word = NULL; valid && (word = words_next(&options.arguments, word)); accepted++)
            EXPECT(!strcmp(word, "-w") || (word[0] == '-' && strchr("DIUW", word[1]) && word[2]));
        options_free(&options);
        text_free(&string);
        text_free(&log);
    }
    EXPECT(accepted > 1000);
}

TEST(sources_build_as_people_save_them)
{
#define BYTES(literal) {.text = (literal), .size = sizeof(literal) - 1}
    static const struct source sources[] = {
        BYTES("\xEF\xBB\xBF#define A \\\r\n 7\r\nkernel void k(global int *o) { *o = A; }\r\n"),
        BYTES("int f(void) { return 7; }\xEF\xBB\xBFkernel void k(global int *o) { *o = f(); } // no newline"),
        BYTES("kernel void k(global int *o) { /* caf\xE9 */ // \xD6\xD0\xCE\xC4\x95\\\r\n*o = 7; }"),
        BYTES("kernel void k(global int *o) { *o = 7; // caf\xC3\xA9\\\n*o = 8;\n}"),
        BYTES("kernel void k(global int *o)\0 {\r*o = sizeof \"\xEF\xBB\xBF...\"; }\x1A\0"),
    };
    const struct module *module;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        OK(try_build(i == 3 ? NULL : "-Werror", sources[i].text, sources[i].size, &module));
        EXPECT_EQUAL(result_of(module), 7);
    }
    char utf16[2 * sizeof answer] = "\xFF\xFE";
    for (size_t i = 0; answer[i]; i++)
        utf16[2 + 2 * i] = answer[i];
    OK(try_build("-DANSWER=7", utf16, sizeof utf16, &module));
    EXPECT_EQUAL(result_of(module), 7);
}

TEST(the_log_says_what_is_wrong_and_where)
{
    static const char *const bad[][2] = {
        {"\nkernel void k() { oops; }", "program.cl:2:19: error: use of undeclared identifier 'oops'"},
        {"int absent(void); kernel void k() { absent(); }", "'absent' is used but not defined"},
        {"__attribute__((overloadable)) int absent(int); kernel void k() { absent(1); }", "'absent' is used but not"},
        {"extern constant int absent; kernel void k(global int *o) { *o = absent; }",
         "'absent' is used but not defined"},
        {"int f(int n) { return n ? f(n - 1) : 0; } kernel void k() { f(1); }", "'f' is recursive"},
        {"kernel void k(int n) { if (n) k(n - 1); }", "'k' is recursive"},
        {"typedef struct { char a[40000]; } s; kernel void k(s a) {}", "more than the limit"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refusal(NULL, bad[i][0], CL_BUILD_PROGRAM_FAILURE, bad[i][1]);
    const struct module *module;
    EXPECT_EQUAL(try_build(NULL, test_memory(65 * MIB), 65 * MIB, &module), CL_BUILD_PROGRAM_FAILURE);
    EXPECT(strstr(last_log(), "the limit is 64 MiB"));
}

TEST(a_kernel_with_an_asm_label_runs_or_is_refused)
{
    const char *source = "kernel void f(global int *o) __asm__(\"k\"); kernel void f(global int *o) { *o = 7; }";
    if (llvm_version < 21)
        EXPECT_EQUAL(result_of(build(NULL, source)), 7);
    else
        expect_refusal(NULL, source, CL_BUILD_PROGRAM_FAILURE, "'k' is recursive");
}

TEST(old_habits_stay_warnings_also_from_the_cache)
{
    const char *source = "__attribute__((unheard_of)) kernel void k(global int *o) { global float *f = o; *f = 0; }";
    for (int i = 0; i < 2; i++) {
        build(NULL, source);
        EXPECT(strstr(last_log(), "unheard_of") && strstr(last_log(), "incompatible pointer"));
    }
}

TEST(only_features_that_exist_have_macros)
{
    const char *source =
        "#if defined __NVPTX__ || defined cl_khr_depth_images || defined __opencl_c_pipes || \\\n"
        "    defined __opencl_c_device_enqueue\n#error\n#endif\n"
        "constant float unknown = NAN;\n"
        "kernel void k(global int *o) { *o = __opencl_c_work_group_collective_functions + \n"
        "  __opencl_c_atomic_scope_all_devices + cl_khr_fp64 + __IMAGE_SUPPORT__ + __OPENCL_VERSION__; }";
    EXPECT_EQUAL(result_of(build("-cl-std=CL2.0", source)), 314);
    EXPECT_EQUAL(result_of(build("-cl-std=CL3.0", source)), 314);
}

TEST(a_changed_or_shadowed_header_is_noticed)
{
    const char *first = scratch_path("d\xC3\xA9j\xC3\xA0 vu"), *second = scratch_path("other");
    EXPECT(!mkdir(first, 0700) && !mkdir(second, 0700) && !chdir(scratch_folder()));
    const char *options = formatted("-I\"%s\" -I other", first), *source = formatted("#include \"a.h\"\n%s", answer);
    const char *folders[] = {second, second, first, "."};
    for (int i = 0; i < 4; i++) {
        write_file(formatted("%s/a.h", folders[i]), formatted("#define ANSWER %d\n", i));
        usleep(20000); /* a header that is as new as the build is not trusted */
        EXPECT_EQUAL(result_of(build(options, source)), i);
    }
}

static struct module *compiled(const char *source, const struct source *headers, size_t count)
{
    struct module *module;
    struct text log = {0};
    OK(module_compile(&(struct source){.text = source, .size = strlen(source)}, headers, count, NULL, &module, &log));
    text_free(&log);
    return module;
}

TEST(objects_link_through_libraries_and_headers)
{
    const struct source headers[] = {{.name = "sub dir/\xC3\xA9.h", .text = "#include \"../b.h\"", .size = 17},
                                     {.name = "b.h", .text = "int f(void);", .size = 12},
                                     {.name = "b.h", .text = "#error", .size = 6}};
    struct module *user =
        compiled("#include <sub dir/\xC3\xA9.h>\nkernel void k(global int *o) { *o = f(); }", headers, 3);
    struct module *helper = compiled("int f(void) { return 42; }", NULL, 0), *library, *whole;
    struct text log = {0};
    OK(module_link((const struct module *[]){helper}, 1, "-create-library -enable-link-options", &library, &log));
    EXPECT_EQUAL(library->type, CL_PROGRAM_BINARY_TYPE_LIBRARY);
    const struct module *inputs[] = {user, library, helper};
    EXPECT_EQUAL(module_link(inputs, 1, NULL, &whole, &log), CL_LINK_PROGRAM_FAILURE);
    EXPECT_EQUAL(module_link(inputs, 3, NULL, &whole, &log), CL_LINK_PROGRAM_FAILURE);
    EXPECT(strstr(text_string(&log), "not defined") && strstr(text_string(&log), "multiply defined"));
    EXPECT_EQUAL(module_link(inputs, 2, "-DX", &whole, &log), CL_INVALID_LINKER_OPTIONS);
    OK(module_link(inputs, 2, "-cl-fast-relaxed-math", &whole, &log));
    EXPECT_EQUAL(result_of(whole), 42);
    module_free(user);
    module_free(helper);
    module_free(library);
    module_free(whole);
    text_free(&log);
}

/* What the kernel gives when the two sources are compiled apart, and linked in this order. */
static int linked_result(const char *options, const char *first, const char *second)
{
    const char *sources[] = {first, second};
    struct module *parts[COUNT_OF(sources)], *whole;
    struct text log = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        OK(module_compile(&(struct source){.text = sources[i], .size = strlen(sources[i])}, NULL, 0, options, &parts[i],
                          &log));
    OK(module_link((const struct module *[]){parts[0], parts[1]}, COUNT_OF(parts), NULL, &whole, &log));
    int result = result_of(whole);
    module_free(parts[0]);
    module_free(parts[1]);
    module_free(whole);
    text_free(&log);
    return result;
}

#define ALIAS(of) " __attribute__((alias(\"" #of "\")));\n"
#define GIVES(value) "kernel void k(global int *o) { *o = " #value "; }"

TEST(a_call_through_an_alias_is_like_any_other)
{
#define WAITS "int f(void) { barrier(CLK_LOCAL_MEM_FENCE); return get_local_size(0) + 6; } int g(void)" ALIAS(f)
    EXPECT_EQUAL(result_of(build(NULL, WAITS GIVES(g()))), 7);
    EXPECT_EQUAL(linked_result(NULL, WAITS, "int g(void);" GIVES(g())), 7);
    expect_refusal(NULL,
                   "int g(int); int f(int n) { return n ? g(n - 1) + g(n / 2) : 0; } int g(int)" ALIAS(f) GIVES(g(*o)),
                   CL_BUILD_PROGRAM_FAILURE, "'f' is recursive");
}

TEST(an_alias_may_return_a_struct_and_be_weak)
{
#define PAIR "typedef struct { int a, b; } pair;\n"
#define MAKES PAIR "pair f(int x) { return (pair){1, x}; }\n"
    EXPECT_EQUAL(result_of(build(NULL, MAKES "pair g(int)" ALIAS(f) "pair h(int)" ALIAS(g) GIVES(h(7).b))), 7);
    const char *with_default = MAKES "__attribute__((weak)) pair g(int)" ALIAS(f) GIVES(g(7).b);
    EXPECT_EQUAL(linked_result(NULL, with_default, "void other(void) {}"), 7);
    EXPECT_EQUAL(linked_result(NULL, with_default, PAIR "pair g(int x) { return (pair){1, x + 1}; }"), 8);
}

TEST(a_constructor_in_an_object_may_not_rely_on_what_the_link_can_replace)
{
    static const char cxx[] = "-cl-std=CLC++2021";
    static const char *const sources[] = {
        "inline int count; struct entry { entry() { count += 7; } }; static entry own;" GIVES(count),
        "__attribute__((weak)) int f() { return 7; } int value = f();" GIVES(value),
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        EXPECT_EQUAL(result_of(build(cxx, sources[i])), 7);
        struct module *object;
        struct text log = {0};
        EXPECT_EQUAL(module_compile(&(struct source){.text = sources[i], .size = strlen(sources[i])}, NULL, 0, cxx,
                                    &object, &log),
                     CL_COMPILE_PROGRAM_FAILURE);
        EXPECT_CONTAINS(text_string(&log), "cannot be evaluated while building");
        text_free(&log);
    }
    EXPECT_EQUAL(linked_result(
                     cxx,
                     "struct A { int x; A() { x = 3; } }; static A own; A shared; int f() { return own.x + shared.x; }",
                     "int f();" GIVES(f())),
                 6);
}

TEST(a_function_that_is_marked_as_a_constructor_runs_or_is_refused)
{
#define STARTS_AS(value) "global int v; __attribute__((constructor)) void start(void) { v = " #value "; }" GIVES(v)
    EXPECT_EQUAL(result_of(build("-cl-std=CL3.0 -g -O0", STARTS_AS(7))), 7);
    EXPECT_EQUAL(result_of(build("-cl-std=CL2.0", STARTS_AS(1; for (int i = 0; i < 4; i++) v += i))), 7);
    expect_refusal("-cl-std=CL3.0", STARTS_AS(get_work_dim()), CL_BUILD_PROGRAM_FAILURE,
                   "cannot be evaluated while building");
}

/* For each argument r, w, b (both) or -, and then ! for an untraced store. */
static const char *accesses_of(const char *body)
{
    const struct kernel_info *kernel =
        build("-cl-std=CL3.0",
              formatted(
                  "void put(int *p) { *p = 1; }\n"
                  "kernel void k(global int *a, global int *b, global const int *c) { local int l[4]; int own[4]; %s }",
                  body))
            ->kernels;
    char *letters = test_memory(8);
    for (int i = 0; i < 3; i++)
        letters[i] = "-rwb"[kernel->args[i].reads + 2 * kernel->args[i].writes];
    letters[3] = kernel->writes_untraced ? '!' : '\0';
    return letters;
}

TEST(accesses_come_from_the_code_and_not_from_const)
{
    static const char *const cases[][2] = {
        {"*(global int *)c = *a; own[*a] = 1; put(own); put(l);", "r-w"},
        {"put(*c ? a : b + 1);", "wwr"},
        {"vstore4(vload4(0, c), 0, a); atomic_inc(b); printf(\"%p\", c);", "wbr"},
        {"event_t e = async_work_group_copy(l, c, 4, 0); async_work_group_copy(a, l, 4, e); wait_group_events(1, &e);",
         "w-r"},
        {"**(global int *global *)a = 1;", "bww!"},
        {"*(global int *)((size_t)a + 4) = 1;", "www!"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (strcmp(accesses_of(cases[i][0]), cases[i][1]) != 0)
            test_fail(__FILE__, __LINE__, "%s gives %s", cases[i][0], accesses_of(cases[i][0]));
}

TEST(kernels_are_described)
{
    const char *source = "typedef struct { char a; double b; } pair;\n"
                         "__attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(uint4)))\n"
                         "kernel void k(char c, float3 v, pair p, write_only image2d_t i, sampler_t s,\n"
                         "              constant int *restrict t) { local int l[5]; l[c] = 1; }\n"
                         "kernel void plain(global int *o) { o[get_global_id(0)] = 1; }";
    const struct kernel_info *kernel = build(NULL, source)->kernels;
    const struct arg_info *args = kernel->args;
    EXPECT(!strcmp(kernel->attributes, "reqd_work_group_size(4,2,1) vec_type_hint(uint4)"));
    EXPECT(kernel->local_bytes == 20 && kernel->uniform_groups && kernel->observes_groups &&
           !kernel[1].observes_groups);
    EXPECT(args[0].size == 1 && args[1].size == 16 && args[2].size == 16 && !strcmp(args[2].type_name, "pair"));
    EXPECT(args[3].image_type == CL_MEM_OBJECT_IMAGE2D && args[3].writes && !args[3].reads &&
           args[4].kind == ARG_SAMPLER);
    EXPECT(args[5].kind == ARG_CONSTANT &&
           args[5].qualifiers == (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
}
