#include "driver/program/listing.h"

#include "common/spirv.h"
#include "driver/base/settings.h"
#include "driver/program/footprint_text.h"
#include "driver/program/spirv.h"

#include <string.h>

static bool is_spirv(const struct listing_request *request)
{
    uint32_t magic = 0;
    memcpy(&magic, request->program, min_size(request->size, sizeof magic));
    return magic == SpvMagicNumber || magic == __builtin_bswap32(SpvMagicNumber);
}

static struct module *build_spirv(const struct listing_request *request, struct text *log)
{
    struct module *module = NULL;
    struct text spirv = {0}, fault = {0};
    text_append(&spirv, request->program, request->size);
    if (!spirv_check_frame(request->program, request->size, &fault))
        text_printf(log, "error: the SPIR-V cannot be read: %s\n", text_string(&fault));
    else if (!spirv.failed)
        module_from_spirv(&spirv, request->options, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, &module, log);
    text_free(&spirv);
    text_free(&fault);
    return module;
}

static struct module *build(const struct listing_request *request, struct text *log)
{
    if (is_spirv(request))
        return build_spirv(request, log);
    struct module *module = NULL;
    struct source source = {request->path, request->program, request->size,
                            request->target.sm && settings()->nvidia_identity};
    module_build(&source, request->options, &module, log);
    return module;
}

static bool choose_kernel(const struct module *module, const char *name, uint32_t *index, struct text *log)
{
    for (*index = 0; *index < module->kernel_count; ++*index)
        if (!strcmp(module->kernels[*index].name, name))
            return true;
    text_printf(log, "error: the program has no kernel '%s'\n", name);
    return false;
}

/* No launch could have such groups, so the code would be nobody's. */
static bool allows_local_size(const struct module *module, const struct variant *variant, struct text *log)
{
    for (uint32_t i = 0; variant->local_size[0] && i < module->kernel_count; i++) {
        const uint32_t *required = module->kernels[i].required_size;
        if ((variant->kernel == VARIANT_ALL_KERNELS || variant->kernel == i) && required[0] &&
            memcmp(required, variant->local_size, sizeof variant->local_size) != 0) {
            text_printf(log, "error: kernel '%s' requires the local size %u,%u,%u\n", module->kernels[i].name,
                        required[0], required[1], required[2]);
            return false;
        }
    }
    return true;
}

/* As executable.c would choose for a large launch. */
static struct variant choose_variant(const struct listing_request *request, const struct module *module)
{
    struct variant variant = {.kernel = VARIANT_ALL_KERNELS, .flags = request->form};
    if (request->target.sm)
        return variant;
    if (module->is_debugged) {
        variant.flags |= VARIANT_DEBUGGED;
    } else if (!request->generic && !module->variable_bytes) {
        variant.flags |= VARIANT_SMALL_IDS | (request->local_size[0] ? VARIANT_SMALL_RANGE : VARIANT_TUNED);
        memcpy(variant.local_size, request->local_size, sizeof variant.local_size);
    }
    return variant;
}

static void report_kernels(const struct module *module, const struct code *code, struct text *report)
{
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        if (!code->kernels[i].symbol)
            continue;
        text_printf(report, "kernel %s\n", module->kernels[i].name);
        for (const char *line = code->kernels[i].report; *line;) {
            int length = (int)strcspn(line, "\n");
            text_printf(report, "  %.*s\n", length, line);
            line += length + (line[length] != '\0');
        }
        footprints_print(&module->kernels[i], report);
    }
    if (!module->kernel_count)
        text_printf(report, "the program has no kernel\n");
}

static struct code *generate(const struct listing_request *request, const struct module *module, struct text *log)
{
    struct code *code = NULL;
    struct target target = request->target;
    target.in_lockstep = target.sm && settings()->nvidia_identity;
    struct variant variant = choose_variant(request, module);
    if ((!request->kernel || choose_kernel(module, request->kernel, &variant.kernel, log)) &&
        allows_local_size(module, &variant, log))
        code_generate(module, &target, &variant, &code, log);
    return code;
}

bool list_code(const struct listing_request *request, struct listing *listing)
{
    struct text log = {0}, text = {0}, report = {0};
    struct module *module = build(request, &log);
    struct code *code = module ? generate(request, module, &log) : NULL;
    bool made = code;
    if (code) {
        text_append(&text, code->data, code->size);
        report_kernels(module, code, &report);
    }
    code_free(code);
    module_free(module);
    *listing = (struct listing){log.data, text.data, report.data};
    return made && !text.failed && !report.failed;
}
