/* From OpenCL C to a *module* (neutral IR and what is known about its kernels), and from a module to *code* for one
 * kind of device. The work happens in other processes, behind a disk cache.
 *
 * Every function may be called from any thread, and blocks until it is done. Modules and code never change once made.
 * Whatever a user should read about a failure is appended to `log`. */
#pragma once

#include "abi/code.h"
#include "abi/kernel.h"
#include "common/text.h"

struct module {
    cl_program_binary_type type;
    /* The program binary, as users store it. */
    const unsigned char *binary;
    size_t binary_size;
    /* Executables only. */
    uint32_t kernel_count;
    const struct kernel_info *kernels;
    uint64_t variable_bytes; /* program-scope variables in global memory; each loaded copy of code has its own */
    bool needs_gpu;          /* each of its kernels has inline assembly, which the host cannot run */
    bool is_debugged;        /* it has -g, and either -cl-opt-disable or a debugger attached */
};

struct source {
    const char *name; /* a header's name in #include; for the program itself NULL, or a name for messages */
    const char *text;
    size_t size;
    bool as_nvidia; /* of the program itself: it is for a device that answers as NVIDIA's */
};

/* These four return CL_SUCCESS, CL_OUT_OF_HOST_MEMORY or the code of the OpenCL call that they serve: for bad options,
 * a failed build or a bad binary. `options` may be NULL. */
cl_int module_build(const struct source *source, const char *options, struct module **module, struct text *log);
cl_int module_compile(const struct source *source, const struct source *headers, size_t header_count,
                      const char *options, struct module **module, struct text *log);
/* Also makes an executable of a single object or library, for clBuildProgram. */
cl_int module_link(const struct module *const *inputs, size_t count, const char *options, struct module **module,
                   struct text *log);
cl_int module_load(const void *binary, size_t size, struct module **module, struct text *log);
void module_free(struct module *module);

/* Whether clBuildProgram may be given these options, for builds from a binary. */
bool build_options_valid(const char *options, struct text *log);

/* Formats the records that a kernel of this module left in `buffer`. */
void module_format_printf(const struct module *module, const struct printf_buffer *buffer, struct text *output);

/* CL_SUCCESS, CL_OUT_OF_HOST_MEMORY or CL_BUILD_PROGRAM_FAILURE. */
cl_int code_generate(const struct module *module, const struct target *target, const struct variant *variant,
                     struct code **code, struct text *log);
/* Also fails after that many seconds, or at once for a variant that would clearly need them. */
cl_int code_generate_within(const struct module *module, const struct target *target, const struct variant *variant,
                            size_t seconds, struct code **code, struct text *log);
void code_free(struct code *code);

/* Appends a "topic: text" line for each tool and for the cache, as CL_PLATFORM_STATUS_FERRY describes them. */
void compiler_describe(struct text *status);
