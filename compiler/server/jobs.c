#include "compiler/server/jobs.h"

#include "abi/protocol.h"
#include "compiler/analysis/describe.h"
#include "compiler/frontend/aliases.h"
#include "compiler/frontend/clang.h"
#include "compiler/frontend/constructors.h"
#include "compiler/frontend/overloads.h"
#include "compiler/frontend/returns.h"
#include "compiler/frontend/spirv/alignment.h"
#include "compiler/frontend/spirv/spirv.h"
#include "compiler/frontend/spirv/volatile.h"
#include "compiler/ir/debug_info.h"
#include "compiler/ir/declarations.h"
#include "compiler/ir/versions.h"
#include "compiler/passes/check/kept.h"
#include "compiler/passes/sources.h"
#include "compiler/target/generate.h"

#include <llvm-c/Linker.h>
#include <string.h>

static bool is_checked(void)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (is_compiled_for_checks(function))
            return true;
    return false;
}

/* Every analysis needs this. The neutral IR of a program with -g goes without, since it loses variables. */
static void promote_variables(void)
{
    /* Ferry's passes do not keep the records of variables right. */
    if (module_debugging())
        run_passes("strip-nonlinetable-debuginfo", NULL);
    run_passes(is_checked() ? "function(sroa,simplifycfg<no-speculate-blocks>)" : "function(sroa,simplifycfg)", NULL);
}

/* Turns what clang made into the neutral IR that program binaries hold. */
static void make_neutral(void)
{
    static const char features[] = "target-features";
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, features, sizeof features - 1);
        /* By C99, a function that is only `inline` needs a second definition elsewhere. Kernels never have one. */
        if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(function, LLVMWeakODRLinkage);
    }
    PASS(return_through_memory(true));
    if (is_checked())
        PASS(keep_unwritten_variables());
    if (!module_debugging())
        promote_variables();
}

static void keep_sources(struct reader request)
{
    for (size_t left = wire_count(&request); left; left--)
        wire_string(&request);
    struct bytes whole = wire_bytes(&request);
    const char *start = strstr(whole.data, PROGRAM_START) + strlen(PROGRAM_START);
    keep_source(PROGRAM_FILE, (struct bytes){start, whole.size - (size_t)(start - whole.data)});
    for (size_t left = wire_count(&request); left; left--) {
        const char *path = embedded_path(wire_string(&request));
        keep_source(path, wire_bytes(&request));
    }
}

/* Reads neutral IR of any release into `module`, in today's form. */
static LLVMModuleRef read_program(struct reader *request)
{
    module = read_bitcode(wire_bytes(request));
    PASS(return_through_memory(false));
    return module;
}

static void put_description(struct text *results)
{
    if (module_debugging())
        promote_variables();
    struct text description = {0};
    describe_module(&description);
    wire_put_text(results, &description);
}

static void put_module(bool executable, struct text *results)
{
    put_bitcode(results);
    if (executable)
        put_description(results);
    else
        wire_put_string(results, "");
}

static void compile(struct reader *request, struct text *results)
{
    const char *clang = wire_string(request);
    bool executable = wire_number(request);
    struct translation translation = translate(clang, request);
    text_append(&job_log, text_string(&translation.log), translation.log.size);
    if (!translation.succeeded)
        give_up();
    if (executable)
        PASS(resolve_aliases());
    PASS(evaluate_constructors(executable));
    make_neutral();
    if (module_debugging())
        keep_sources(*request);
    put_module(executable, results);
    wire_put_text(results, &translation.included);
}

static void compile_spirv(struct reader *request, struct text *results)
{
    bool executable = wire_number(request);
    struct list options = {0};
    for (size_t left = wire_count(request); left; left--)
        list_add(&options, (char *)wire_string(request));
    read_spirv(wire_bytes(request), &options);
    if (executable)
        PASS(settle_alignments());
    PASS(return_through_memory(false));
    put_module(executable, results);
}

static void link_inputs(struct reader *request, struct text *results)
{
    bool executable = wire_number(request);
    size_t count = wire_count(request);
    LLVMModuleRef whole = read_program(request);
    for (size_t i = 1; i < count; i++)
        if (LLVMLinkModules2(whole, read_program(request)))
            fail("the programs cannot be linked");
    module = whole;
    if (executable) {
        PASS(resolve_aliases());
        PASS(spread_volatile_after_link());
        PASS(settle_alignments());
    }
    put_module(executable, results);
}

static void describe(struct reader *request, struct text *results)
{
    module = read_bitcode(wire_bytes(request));
    verify_module("the program binary is malformed");
    put_description(results);
}

static void read_struct(struct reader *request, void *into, size_t size)
{
    struct bytes bytes = wire_bytes(request);
    if (bytes.size != size)
        fail("the driver and the compiler are from different builds");
    memcpy(into, bytes.data, size);
}

static void generate(struct reader *request, struct text *results)
{
    struct target target;
    struct variant variant;
    read_program(request);
    read_struct(request, &target, sizeof target);
    read_struct(request, &variant, sizeof variant);
    if (variant.flags & VARIANT_DEBUGGED)
        PASS(mark_declarations());
    else if (module_debugging())
        promote_variables();
    generate_code(&target, &variant, results);
}

void do_job(struct reader *request, struct text *results)
{
    static void (*const jobs[])(struct reader *, struct text *) = {[JOB_COMPILE] = compile,
                                                                   [JOB_LINK] = link_inputs,
                                                                   [JOB_DESCRIBE] = describe,
                                                                   [JOB_GENERATE] = generate,
                                                                   [JOB_READ_SPIRV] = compile_spirv};
    uint64_t job = wire_number(request);
    if (job >= COUNT_OF(jobs))
        fail("the driver and the compiler are from different builds");
    jobs[job](request, results);
}
