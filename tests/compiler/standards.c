/* The newer values of -cl-std, the newer extensions for arithmetic, and older programs under those. */
#include "direct.h"

#include "expected.h"

#include "abi/float_atomics.h"
#include "driver/program/features.h"

TEST(opencl_c_3_1_has_its_macros_and_length_modifiers)
{
    const char *source =
        "#pragma OPENCL EXTENSION cl_khr_extended_bit_ops : enable\n"
        "kernel void k(global int *o) {\n"
        "    if (*o == 1) printf(\"%zu %td\", sizeof o, o - o);\n"
        "    *o = __OPENCL_C_VERSION__ + CL_VERSION_3_1 + __opencl_c_generic_address_space + bit_reverse(INT_MIN);"
        "}";
    EXPECT_EQUAL(result_of(build("-cl-std=CL3.1 -Werror", source)), 622);
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, cxx_has_classes_templates_overloads_and_constructed_variables)
{
    EXPECT_OUT("-cl-std=CLC++2021",
               "struct Counter { int n; Counter(int start) { n = 2 * start; } ~Counter() { n = 0; }"
               "                 int next() const { return n + 1; } };"
               "Counter counter(20);"
               "namespace own { template <class T> T twice(const T &x) { return x + x; } }"
               "struct Pair { float re, im; Pair(float x) : re(x), im(0) {} };"
               "Pair fabs(Pair p) { return 7; }" KERNEL
               "    auto shifted = [&](int by) { return own::twice(counter.next()) + by; };"
               "    if (l == 9) printf(\"never\");"
               "    out[0] = shifted(one); out[1] = Pair(fabs(-3.0f)).re; out[2] = fabs(Pair(1)).re;"
               "    out[3] = __OPENCL_CPP_VERSION__; atomic_xchg(out + 4, own::twice(1.5h));"
               "}",
               83, 3, 7, 202100, 3);
}

TEST(a_constructor_leaves_no_kernel_behind)
{
    const struct module *module =
        build("-cl-std=CLC++2021", "struct A { int x; A() { x = 3; } } a; kernel void k(global int *o) { *o = a.x; }");
    EXPECT_EQUAL(module->kernel_count, 1);
    EXPECT_EQUAL(result_of(module), 3);
}

TEST(the_first_cxx_is_the_default_one)
{
    EXPECT_EQUAL(result_of(build("-cl-std=CLC++", "kernel void k(global int *o) { *o = __OPENCL_CPP_VERSION__; }")),
                 100);
}

TEST(a_constructor_that_would_have_to_run_on_the_device_is_refused)
{
    expect_refusal("-cl-std=CLC++2021", "int id = get_global_id(0); kernel void k(global int *o) { *o = id; }",
                   CL_BUILD_PROGRAM_FAILURE, "cannot be evaluated while building");
    expect_refusal("-cl-std=CLC++2021", "int once(int x) { static int first = x; return first; }",
                   CL_BUILD_PROGRAM_FAILURE, "needs a constant initializer");
}

TEST(a_program_keeps_its_own_use_of_the_names_that_extensions_bring)
{
    const char *source = "typedef struct { ushort x, y; } half2;\n"
                         "constant uchar bit_reverse[] = {0, 2, 1, 3};\n"
                         "float dot(char4 a, char4 b) { return 30; }\n"
                         "kernel void k(global int *o) { half2 h = {4, 500}; *o = h.y + dot(1, 2) + bit_reverse[1]; }";
    const struct module *module = build(NULL, source);
    EXPECT(strstr(last_log(), "built without cl_khr_fp16"));
    EXPECT_EQUAL(result_of(module), 532);
    EXPECT_EQUAL(result_of(build("-DHALF_MAX=128", "kernel void k(global int *o) { *o = HALF_MAX; }")), 128);
    source = "kernel void k(global int *o) { *o = 3;\n#ifdef HALF_WAY\n*o = 4;\n#endif\n}";
    EXPECT_EQUAL(result_of(build("-DHALF_WAY -UHALF_WAY", source)), 3);
}

#define OVERLOAD "__attribute__((overloadable)) "

TEST(an_extension_takes_no_call_from_an_overload_of_a_program_that_does_not_know_of_it)
{
    const char *source = "// There is no cl_khr_extended_bit_ops.\n"
                         "static " OVERLOAD "uint bit_reverse(uint x) { return 1; }\n"
                         "int sub_group_reduce_add(bool x) { return 20; }\n" OVERLOAD
                         "int convert_half(float x) { return 300; }\n" OVERLOAD
                         "int dot_4x8packed_ss_int(int a, int b) { return 4000; }\n" OVERLOAD
                         "int atomic_fetch_add(volatile atomic_float *p, double x) { return 50000; }\n"
                         "kernel void k(global int *o) {\n"
                         "  *o = bit_reverse(2) + sub_group_reduce_add(2) + convert_half(2) +\n"
                         "       dot_4x8packed_ss_int(2u, 2u) + atomic_fetch_add((global atomic_float *)o, 2.0f); }";
    const struct module *module = build("-cl-std=CL3.0", source);
    EXPECT_CONTAINS(last_log(), "built without cl_khr_extended_bit_ops");
    EXPECT_EQUAL(result_of(module), 54321);
}

TEST(a_program_that_knows_of_an_extension_may_add_overloads_to_it)
{
    static const char *const overloads[] = {
        "#ifdef cl_khr_extended_bit_ops\n" OVERLOAD "float bit_reverse(float x) { return 0; }\n#endif\n" OVERLOAD
        "double bit_reverse(double x) { return 0; }",
        OVERLOAD "float bit_reverse(float x) { return as_float(bit_reverse(as_uint(x))); }",
    };
    for (size_t i = 0; i < COUNT_OF(overloads); i++) {
        const char *source = formatted("%s\nkernel void k(global int *o) { *o = bit_reverse(1 << 30); }", overloads[i]);
        EXPECT_EQUAL(result_of(build(NULL, source)), 2);
    }
}

TEST(a_program_with_overloads_keeps_an_extension_wherever_it_asks_for_it)
{
    static const char *const questions[] = {"#include \"ask.h\"",
                                            "#if 1 && \\\n defined(cl_khr_extended_bit_ops)\n#define HAS\n#endif"};
    const char *folder = scratch_folder();
    write_file(formatted("%s/ask.h", folder), "#ifdef cl_khr_extended_bit_ops\n#define HAS\n#endif\n");
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        const char *source = formatted("%s\n" OVERLOAD "int twice(int x) { return 2 * x; }\n"
                                       "kernel void k(global int *o) {\n"
                                       "#ifdef HAS\n"
                                       "  *o = twice(bit_reverse(1 << 30));\n"
                                       "#endif\n"
                                       "}",
                                       questions[i]);
        EXPECT_EQUAL(result_of(build(formatted("-I \"%s\"", folder), source)), 4);
    }
}

TEST(programs_for_devices_with_and_without_sub_groups_build_as_they_come)
{
    EXPECT_EQUAL(result_of(build(NULL, "uint get_sub_group_id(void) { return 5; }\n"
                                       "int __attribute__((overloadable)) sub_group_all(int x) { return x + 2; }\n"
                                       "kernel void k(global int *o) { *o = sub_group_all(get_sub_group_id()); }")),
                 7);
    EXPECT_EQUAL(result_of(build("-Werror", "#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"
                                            "kernel void k(global int *o) { *o = sub_group_reduce_add(3); }")),
                 3);
}

TEST(a_mistake_in_code_for_halves_is_not_built_around)
{
    expect_refusal(NULL, "#ifdef cl_khr_fp16\nhalf4 widen(half2 x) { return x; }\n#endif\n", CL_BUILD_PROGRAM_FAILURE,
                   "half2");
}

TEST(the_gpu_has_instructions_for_pairs_of_halves_dot_products_and_floating_sums)
{
    const char *ptx =
        ptx_of(build("-cl-std=CL3.0", "kernel void k(global half4 *h, global uint *u, global atomic_float *f) {"
                                      "    h[0] = h[1] * h[2] + h[3];"
                                      "    atomic_fetch_add(f, dot_4x8packed_us_int(u[0], u[1]));"
                                      "}"));
    EXPECT(strstr(ptx, "fma.rn.f16x2") && strstr(ptx, "dp4a.u32.s32") && strstr(ptx, "atom.global.add.f32"));
    EXPECT(!strstr(ptx, "%rs1")); /* no half is in a register of its own */
}

static cl_ulong device_number(cl_device_info name)
{
    cl_ulong value = 0;
    OK(clGetDeviceInfo(device, name, sizeof value, &value, NULL));
    return value;
}

DEVICE_TEST(devices_describe_their_arithmetic)
{
    bool gpu = !strcmp(device_kind, "cuda");
    EXPECT(device_number(CL_DEVICE_HALF_FP_CONFIG) & CL_FP_DENORM);
    EXPECT(device_number(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF) && device_number(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF));
    EXPECT_EQUAL(device_number(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT), 0x60006);
    EXPECT_EQUAL(device_number(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT), 0x60006);
    EXPECT_EQUAL(device_number(CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT), 0);
    EXPECT_EQUAL(device_number(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR), 3);
    EXPECT_EQUAL(device_number(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT), CL_MAKE_VERSION(1, 0, 0));
    cl_device_integer_dot_product_acceleration_properties_khr fast;
    OK(clGetDeviceInfo(device, CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR, sizeof fast, &fast,
                       NULL));
    EXPECT(gpu || !fast.signed_accelerated);
}

TEST(the_directive_of_every_extension_is_taken_without_a_warning)
{
    struct features extensions;
    features_list(LANGUAGE_EXTENSION, &extensions);
    const char *source = "kernel void k(global int *out) { *out = 1; }";
    for (size_t i = 0; i < extensions.count; i++)
        source = formatted("#pragma OPENCL EXTENSION %s : enable\n%s", extensions.list[i].name, source);
    EXPECT_EQUAL(result_of(build("-cl-std=CL3.0 -Werror", source)), 1);
}
