#include "driver/program/language.h"

#include "abi/debugging.h"
#include "abi/protocol.h"
#include "driver/observe/observe.h"
#include "driver/program/features.h"

#include <string.h>

static const char *const fixed_arguments[] = {
    "-cc1",
    "-triple=nvptx64-unknown-unknown", /* for its address spaces and its plain calling convention */
    "-U__NVPTX__",
    "-U__PTX__",
    "-DCL_VERSION_3_1=310",
    "-D__OPENCL_VERSION__=310",
    "-D__IMAGE_SUPPORT__=1",
    "-xcl",
    "-finclude-default-header",
    "-cl-kernel-arg-info",
    "-ffp-contract=on",
    "-relaxed-aliasing", /* kernels pun types freely */
    "-Wno-error=int-conversion",
    "-Wno-null-character",
    "-ferror-limit",
    "20",
    "-O2", /* only for IR that is fit to be optimized later */
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-disable-free",
    "-discard-value-names",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    "-emit-llvm-bc",
    ("-I" EMBEDDED_HEADERS),
};

/* OpenCL C 1.x has no atomic types, and no macros for features but those of this one extension. */
static bool has_macro(const char *name, unsigned version)
{
    if (version >= 200 || strstr(name, "integer_dot_product"))
        return true;
    return !strstr(name, "__opencl_c_") && strcmp(name, "cl_ext_float_atomics") != 0;
}

void language_arguments(const struct standard *standard, struct text *arguments)
{
    for (size_t i = 0; i < COUNT_OF(fixed_arguments); i++)
        words_add(arguments, fixed_arguments[i]);
    if (DEMANDED(DEMAND_CHECKED_CODE)) {
        words_add(arguments, "-default-function-attr");
        words_add(arguments, CHECK_ATTRIBUTE);
    }
    text_printf(arguments, "-cl-std=%s%c-cl-ext=-all", standard->for_clang, '\0');
    struct features features;
    features_list(LANGUAGE_EXTENSION | LANGUAGE_FEATURE, &features);
    for (size_t i = 0; i < features.count; i++)
        text_printf(arguments, ",+%s", features.list[i].name);
    words_add(arguments, "");

    /* It has the functions of cl_khr_subgroups in OpenCL C 1.x too, but warns of the directive. */
    if (standard->version < 200)
        words_add(arguments, "-Wno-error=ignored-pragmas");

    /* Clang has no switch for many of them, and goes by their macros. */
    for (size_t i = 0; i < features.count; i++)
        if (has_macro(features.list[i].name, standard->version))
            text_printf(arguments, "-D%s=1%c", features.list[i].name, '\0');
}

void language_prelude(const struct standard *standard, struct text *source)
{
    /* For OpenCL C 2.0, clang's header turns every feature on. */
    if (standard->version == 200)
        text_printf(source, "#undef __opencl_c_pipes\n#undef __opencl_c_device_enqueue\n");
    /* Its header wants the version that clang knows. */
    if (standard->version == 310)
        text_printf(source, "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 310\n");
    /* Without this, it warns of a program's directive for an extension that it has no switch for. */
    struct features extensions;
    features_list(LANGUAGE_EXTENSION, &extensions);
    for (const cl_name_version *row = extensions.list; row < extensions.list + extensions.count; row++)
        text_printf(source, "#ifdef %s\n#pragma OPENCL EXTENSION %s : begin\n#endif\n", row->name, row->name);
    /* It lets a program that forgets this use vectors of halves, but not a single one. */
    text_printf(source, "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n");
    /* Its stdint.h and limits.h would go on to the host's. -ffreestanding would change the code, too. */
    text_printf(source,
                "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Wbuiltin-macro-redefined\"\n"
                "#undef __STDC_HOSTED__\n#define __STDC_HOSTED__ 0\n#pragma clang diagnostic pop\n");
    /* Its NAN is no constant expression. */
    text_printf(source, "#undef NAN\n#define NAN __builtin_nanf(\"\")\n");
    text_printf(source, PROGRAM_START);
}

void language_nvidia_arguments(const struct standard *standard, struct text *arguments)
{
    words_add(arguments, "-fgnu-keywords"); /* asm */
    text_printf(arguments, "-D__NV_CL_C_VERSION=%u%c", standard->version, '\0');
}

void language_nvidia_prelude(struct text *source)
{
    struct features extensions;
    features_list(NVIDIA_EXTENSION, &extensions);
    for (const cl_name_version *row = extensions.list; row < extensions.list + extensions.count; row++)
        text_printf(source, "#define %s 1\n#pragma OPENCL EXTENSION %s : begin\n", row->name, row->name);
}
