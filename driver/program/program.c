#include "driver/program/program.h"

#include "driver/base/heap.h"
#include "driver/program/spirv.h"

#include <string.h>

/* What to do for each device: one of the three kinds of build. */
struct recipe {
    cl_int (*make)(const struct recipe *recipe, cl_program program, const struct build *build, struct module **module,
                   struct text *log);
    cl_int failure;
    const char *options;
    const struct source *headers;
    const cl_program *inputs;
    size_t count; /* of headers or inputs */
};

static void destroy_program(struct object *object)
{
    cl_program program = (cl_program)object;
    for (struct build *build = program->builds; build < program->builds + program->build_count; build++) {
        free(build->options);
        text_free(&build->log);
        module_free(build->given);
        executable_release(build->result);
    }
    text_free(&program->source);
    text_free(&program->spirv);
    text_free(&program->specialized);
}

cl_int program_create(cl_context context, const cl_device_id *devices, cl_uint count, cl_program *program)
{
    cl_program made = object_create(sizeof *made + context->device_count * sizeof *made->builds, KIND_PROGRAM, context,
                                    destroy_program);
    if (!made)
        return OUT_OF_MEMORY();
    mutex_init(&made->lock, LOCK_PROGRAM);
    for (cl_uint i = 0; i < count; i++)
        if (!program_build_for(made, devices[i]))
            made->builds[made->build_count++] = (struct build){.device = devices[i], .status = CL_BUILD_NONE};
    *program = made;
    return CL_SUCCESS;
}

struct build *program_build_for(cl_program program, cl_device_id device)
{
    for (cl_uint i = 0; i < program->build_count; i++)
        if (program->builds[i].device == device)
            return &program->builds[i];
    return NULL;
}

const struct module *build_module(const struct build *build)
{
    return build->result ? build->result->module : build->given;
}

struct executable *build_executable(const struct build *build)
{
    return build->result && build->result->module->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE ? build->result : NULL;
}

struct executable *program_any_executable(cl_program program)
{
    struct executable *executable = NULL;
    for (cl_uint i = 0; i < program->build_count && !executable; i++)
        executable = build_executable(&program->builds[i]);
    return executable;
}

static cl_int claim(cl_program program, build_set which)
{
    mutex_lock(&program->lock);
    bool has_kernels = program->kernel_count, busy = false;
    for (cl_uint i = 0; i < program->build_count; i++)
        busy |= which & 1U << i && program->builds[i].status == CL_BUILD_IN_PROGRESS;
    for (cl_uint i = 0; i < program->build_count && !has_kernels && !busy; i++)
        if (which & 1U << i)
            program->builds[i].status = CL_BUILD_IN_PROGRESS;
    mutex_unlock(&program->lock);
    REQUIRE(!has_kernels, CL_INVALID_OPERATION, "the program still has kernel objects");
    REQUIRE(!busy, CL_INVALID_OPERATION, "the program is being built already");
    return CL_SUCCESS;
}

static cl_int make_one(cl_program program, struct build *build, const struct recipe *recipe)
{
    struct text log = {0};
    struct module *module = NULL;
    struct executable *result = NULL;
    uint64_t start = now();
    char *options = heap_string(recipe->options ? recipe->options : "");
    cl_int status = options ? recipe->make(recipe, program, build, &module, &log) : CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS &&
        (status = executable_create(build->device->device, module, &result, &log)) != CL_SUCCESS) {
        if (!log.size)
            text_printf(&log, "%s\n", failure_pending()->reason);
        status = status == CL_OUT_OF_HOST_MEMORY ? status : recipe->failure;
    }
    if (status != CL_SUCCESS)
        failure_record(status, "%s", log.size ? log.data : "the host is out of memory");
    OBSERVE(ON_BUILD, build, .since = start, .program = program, .source = text_string(&program->source),
            .binary = result ? result->module->binary : NULL, .binary_size = result ? result->module->binary_size : 0);

    mutex_lock(&program->lock);
    struct build old = *build;
    build->status = status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    build->options = options;
    build->log = log;
    build->result = result;
    mutex_unlock(&program->lock);
    free(old.options);
    text_free(&old.log);
    executable_release(old.result);
    return status;
}

static cl_int make_all(cl_program program, build_set which, const struct recipe *recipe)
{
    TRY(claim(program, which));
    struct failure first = {0};
    for (cl_uint i = 0; i < program->build_count; i++)
        if (which & 1U << i && make_one(program, &program->builds[i], recipe) != CL_SUCCESS && !first.code)
            first = *failure_pending();
    *failure_pending() = first;
    return first.code;
}

static struct source source_of(cl_program program, const struct build *build)
{
    return (struct source){.text = text_string(&program->source),
                           .size = program->source.size,
                           .as_nvidia = build->device->device->nvidia.is_assumed};
}

cl_int program_specialize(cl_program program, cl_uint id, const void *value, size_t size)
{
    struct text *copy = &program->specialized;
    mutex_lock(&program->lock);
    if (!copy->size)
        text_append(copy, program->spirv.data, program->spirv.size);
    cl_int status = copy->failed ? OUT_OF_MEMORY() : spirv_specialize(copy, id, value, size);
    if (copy->failed)
        text_free(copy);
    mutex_unlock(&program->lock);
    return status;
}

static cl_int make_from_spirv(const struct recipe *recipe, cl_program program, const struct build *build,
                              struct module **module, struct text *log)
{
    (void)build;
    struct text spirv = {0};
    mutex_lock(&program->lock);
    const struct text *current = program->specialized.size ? &program->specialized : &program->spirv;
    text_append(&spirv, current->data, current->size);
    mutex_unlock(&program->lock);
    cl_program_binary_type type = recipe->failure == CL_BUILD_PROGRAM_FAILURE ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                                                                              : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    cl_int status = module_from_spirv(&spirv, recipe->options, type, module, log);
    text_free(&spirv);
    return status;
}

static cl_int make_from_source(const struct recipe *recipe, cl_program program, const struct build *build,
                               struct module **module, struct text *log)
{
    struct source source = source_of(program, build);
    return module_build(&source, recipe->options, module, log);
}

static cl_int make_from_binary(const struct recipe *recipe, cl_program program, const struct build *build,
                               struct module **module, struct text *log)
{
    (void)program;
    const struct module *given = build->given;
    if (!build_options_valid(recipe->options, log))
        return CL_INVALID_BUILD_OPTIONS;
    if (given->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        return module_load(given->binary, given->binary_size, module, log);
    cl_int status = module_link(&given, 1, NULL, module, log);
    return status == CL_LINK_PROGRAM_FAILURE ? CL_BUILD_PROGRAM_FAILURE : status;
}

static cl_int make_object(const struct recipe *recipe, cl_program program, const struct build *build,
                          struct module **module, struct text *log)
{
    struct source source = source_of(program, build);
    return module_compile(&source, recipe->headers, recipe->count, recipe->options, module, log);
}

/* An input's object or library for the device, or NULL. With `held`, it stays alive until that is released. */
static const struct module *link_input(cl_program input, cl_device_id device, struct executable **held)
{
    mutex_lock(&input->lock);
    const struct build *build = program_build_for(input, device);
    const struct module *module = build && build->status != CL_BUILD_IN_PROGRESS ? build_module(build) : NULL;
    if (module && module->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        module = NULL;
    if (module && held && build->result)
        *held = executable_retain(build->result);
    mutex_unlock(&input->lock);
    return module;
}

static cl_int make_linked(const struct recipe *recipe, cl_program program, const struct build *build,
                          struct module **module, struct text *log)
{
    (void)program;
    const struct module **modules = heap_zeroed(recipe->count, sizeof *modules);
    struct executable **held = heap_zeroed(recipe->count, sizeof *held);
    cl_int status = modules && held ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < recipe->count && status == CL_SUCCESS; i++)
        if (!(modules[i] = link_input(recipe->inputs[i], build->device, &held[i]))) {
            text_printf(log, "input %zu is being built again\n", i);
            status = CL_INVALID_OPERATION;
        }
    if (status == CL_SUCCESS)
        status = module_link(modules, recipe->count, recipe->options, module, log);
    for (size_t i = 0; held && i < recipe->count; i++)
        executable_release(held[i]);
    free(modules);
    free(held);
    return status;
}

cl_int program_build(cl_program program, build_set which, const char *options)
{
    REQUIRE(program->origin != FROM_LINK, CL_INVALID_OPERATION, "a linked program cannot be built again");
    struct recipe recipe = {.make = program->origin == FROM_SOURCE  ? make_from_source
                                    : program->origin == FROM_SPIRV ? make_from_spirv
                                                                    : make_from_binary,
                            .failure = CL_BUILD_PROGRAM_FAILURE,
                            .options = options};
    return make_all(program, which, &recipe);
}

cl_int program_compile(cl_program program, build_set which, const char *options, const struct source *headers,
                       size_t header_count)
{
    REQUIRE(program->origin == FROM_SOURCE || program->origin == FROM_SPIRV, CL_INVALID_OPERATION,
            "the program has neither source nor SPIR-V");
    struct recipe recipe = {program->origin == FROM_SPIRV ? make_from_spirv : make_object,
                            CL_COMPILE_PROGRAM_FAILURE,
                            options,
                            headers,
                            NULL,
                            header_count};
    return make_all(program, which, &recipe);
}

cl_int program_link(cl_context context, const cl_device_id *devices, cl_uint count, const char *options,
                    const cl_program *inputs, cl_uint input_count, cl_program *program)
{
    cl_program made;
    TRY(program_create(context, devices, count, &made));
    made->origin = FROM_LINK;
    build_set which = 0;
    bool uneven = false;
    for (cl_uint i = 0; i < made->build_count; i++) {
        cl_uint ready = 0;
        for (cl_uint k = 0; k < input_count; k++)
            ready += link_input(inputs[k], made->builds[i].device, NULL) != NULL;
        which |= (ready ? 1U : 0) << i;
        uneven |= ready && ready < input_count;
    }
    struct recipe recipe = {make_linked, CL_LINK_PROGRAM_FAILURE, options, NULL, inputs, input_count};
    cl_int status = uneven || !which ? FAIL(CL_INVALID_OPERATION, "not every input is a compiled object or a library")
                                     : make_all(made, which, &recipe);
    if (status == CL_SUCCESS || status == CL_LINK_PROGRAM_FAILURE)
        *program = made;
    else
        object_release(made);
    return status;
}
