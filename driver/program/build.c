/* From source to a module. The cache holds a record of the included files, then the compiler's answer. */
#include "driver/program/includes.h"
#include "driver/program/job.h"
#include "driver/program/language.h"
#include "driver/program/module.h"
#include "driver/program/source.h"
#include "driver/program/toolchain.h"

#include <string.h>

struct build {
    const struct source *source, *headers;
    size_t header_count;
    cl_program_binary_type type;
    cl_int bad_options, failure;
    struct options options;
    struct text *log;
};

static void put_arguments(const struct build *build, struct text *request)
{
    struct text arguments = {0};
    language_arguments(build->options.standard, &arguments);
    if (build->source->as_nvidia)
        language_nvidia_arguments(build->options.standard, &arguments);
    text_append(&arguments, build->options.arguments.data, build->options.arguments.size);
    words_put(&arguments, request);
    text_free(&arguments);
}

static void name_program(const char *name, struct text *source)
{
    text_printf(source, "#line 1 \"");
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        text_printf(source, "\\%03o", *at);
    text_printf(source, "\"\n");
}

static void put_source(const struct build *build, const struct source *source, struct text *request)
{
    struct text clean = {0};
    if (source->as_nvidia)
        language_nvidia_prelude(&clean);
    if (source == build->source)
        language_prelude(build->options.standard, &clean);
    else
        wire_put_string(request, source->name);
    if (source == build->source && source->name)
        name_program(source->name, &clean);
    source_clean(source->text, source->size, &clean);
    wire_put_text(request, &clean);
    text_free(&clean);
}

/* Returns the key of the answer. */
static struct cache_key make_request(const struct build *build, struct text *request)
{
    job_begin(request, JOB_COMPILE, SIZE_MAX);
    wire_put_string(request, toolchain()->clang);
    size_t keyed_from = request->size;
    wire_put_number(request, build->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    put_arguments(build, request);
    put_source(build, build->source, request);
    wire_put_number(request, build->header_count);
    for (size_t i = 0; i < build->header_count; i++)
        put_source(build, &build->headers[i], request);

    struct cache_key key = job_key(JOB_COMPILE);
    cache_key_add(&key, text_string(request) + keyed_from, request->size - keyed_from);
    return key;
}

static void keep(const struct build *build, const struct cache_key *key, const char *included, struct timespec started,
                 const struct text *answer)
{
    struct text record = {0}, entry = {0};
    if (includes_record(included, &build->options.folders, started, &record)) {
        wire_put_text(&entry, &record);
        wire_put_text(&entry, answer);
        if (!entry.failed)
            cache_put(key, entry.data, entry.size);
    }
    text_free(&record);
    text_free(&entry);
}

static cl_int compile(const struct build *build, const struct text *request, const struct cache_key *key,
                      struct module **module)
{
    if (!*toolchain()->clang) {
        text_printf(build->log, "error: clang is missing: %s\n", toolchain()->remedies->clang);
        return build->failure;
    }
    struct timespec started;
    clock_gettime(CLOCK_REALTIME_COARSE, &started);
    struct text answer = {0};
    cl_int status = job_run(request, &answer, build->failure, build->log);
    if (!status) {
        struct reader results = job_results((struct bytes){answer.data, answer.size}, build->log);
        status = module_from_results(build->type, &results, build->failure, module);
        if (!status && !defeats_caching(request->data, request->size))
            keep(build, key, wire_string(&results), started, &answer);
    }
    text_free(&answer);
    return status;
}

static cl_int fetch_or_compile(const struct build *build, struct module **module)
{
    struct text request = {0}, entry = {0};
    struct cache_key key = make_request(build, &request);
    bool found = !request.failed && cache_get(&key, &entry);
    struct reader reader = wire_reader(entry.data, entry.size);
    cl_int status;
    if (found && includes_unchanged(wire_bytes(&reader))) {
        struct reader results = job_results(wire_bytes(&reader), build->log);
        status = module_from_results(build->type, &results, build->failure, module);
    } else {
        status = compile(build, &request, &key, module);
    }
    text_free(&request);
    text_free(&entry);
    return status;
}

static cl_int run_build(struct build *build, const char *options, struct module **module)
{
    size_t size = build->source->size;
    for (size_t i = 0; i < build->header_count; i++)
        size += build->headers[i].size;

    cl_int status = build->failure;
    if (!options_parse(options, FOR_COMPILING, &build->options, build->log))
        status = options_failed(&build->options) ? CL_OUT_OF_HOST_MEMORY : build->bad_options;
    else if (size > MAX_SOURCE_SIZE)
        text_printf(build->log, "error: the source has %zu bytes, and the limit is %zu MiB\n", size,
                    MAX_SOURCE_SIZE / MIB);
    else
        status = fetch_or_compile(build, module);
    options_free(&build->options);
    return status;
}

cl_int module_build(const struct source *source, const char *options, struct module **module, struct text *log)
{
    struct build build = {.source = source,
                          .type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                          .bad_options = CL_INVALID_BUILD_OPTIONS,
                          .failure = CL_BUILD_PROGRAM_FAILURE,
                          .log = log};
    return run_build(&build, options, module);
}

cl_int module_compile(const struct source *source, const struct source *headers, size_t header_count,
                      const char *options, struct module **module, struct text *log)
{
    struct build build = {.source = source,
                          .headers = headers,
                          .header_count = header_count,
                          .type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                          .bad_options = CL_INVALID_COMPILER_OPTIONS,
                          .failure = CL_COMPILE_PROGRAM_FAILURE,
                          .log = log};
    return run_build(&build, options, module);
}
