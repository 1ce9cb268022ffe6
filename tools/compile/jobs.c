#include "jobs.h"

#include "clang.h"
#include "compiler/protocol.h"
#include "describe.h"
#include "generate.h"
#include "ir.h"

#include <llvm-c/Linker.h>
#include <string.h>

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
    run_passes("function(sroa,simplifycfg)", NULL);
}

static void put_module(bool executable, struct text *results)
{
    put_bitcode(results);
    struct text description = {0};
    if (executable)
        describe_module(&description);
    wire_put_text(results, &description);
}

static void compile(struct reader *request, struct text *results)
{
    const char *clang = wire_string(request);
    bool executable = wire_number(request);
    struct text included = {0};
    module = read_bitcode(run_clang(clang, request, &included));
    make_neutral();
    put_module(executable, results);
    wire_put_text(results, &included);
}

static void link_inputs(struct reader *request, struct text *results)
{
    bool executable = wire_number(request);
    size_t count = wire_count(request);
    module = read_bitcode(wire_bytes(request));
    for (size_t i = 1; i < count; i++)
        if (LLVMLinkModules2(module, read_bitcode(wire_bytes(request))))
            fail("the programs cannot be linked");
    put_module(executable, results);
}

static void describe(struct reader *request, struct text *results)
{
    module = read_bitcode(wire_bytes(request));
    verify_module("the program binary is malformed");
    struct text description = {0};
    describe_module(&description);
    wire_put_text(results, &description);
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
    module = read_bitcode(wire_bytes(request));
    read_struct(request, &target, sizeof target);
    read_struct(request, &variant, sizeof variant);
    generate_code(&target, &variant, results);
}

void do_job(struct reader *request, struct text *results)
{
    static void (*const jobs[])(struct reader *, struct text *) = {
        [JOB_COMPILE] = compile, [JOB_LINK] = link_inputs, [JOB_DESCRIBE] = describe, [JOB_GENERATE] = generate};
    uint64_t job = wire_number(request);
    if (job >= COUNT_OF(jobs))
        fail("the driver and the compiler are from different builds");
    jobs[job](request, results);
}
