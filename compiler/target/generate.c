#include "compiler/target/generate.h"

#include "abi/protocol.h"
#include "abi/sub_groups.h"
#include "compiler/ir/debug_info.h"
#include "compiler/passes/check/check.h"
#include "compiler/passes/check/kept.h"
#include "compiler/passes/check/marks.h"
#include "compiler/passes/components.h"
#include "compiler/passes/extrema.h"
#include "compiler/passes/inline.h"
#include "compiler/passes/print.h"
#include "compiler/passes/tables.h"
#include "compiler/passes/work_items.h"

#include <ctype.h>
#include <llvm-c/Comdat.h>
#include <string.h>

enum { LOCAL_MEMORY_FENCE = 1, GLOBAL_MEMORY_FENCE = 2, MAX_SYMBOL_LETTERS = 100 };
#define MAX_VARIABLE_BYTES GIB

/* A name that is legal and free in both ELF and PTX, and that still tells a profiler's user what it is. */
static const char *safe_symbol(char kind, size_t index, const char *name)
{
    char *symbol = (char *)format_string("%c%zu_%.*s", kind, index, MAX_SYMBOL_LETTERS, name);
    for (char *letter = symbol; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    return symbol;
}

static void make_private(LLVMValueRef definition, char kind, size_t index)
{
    if (LLVMIsDeclaration(definition) || starts_with(name_of(definition), "llvm."))
        return;
    const char *symbol = safe_symbol(kind, index, name_of(definition));
    LLVMSetValueName2(definition, symbol, strlen(symbol));
    LLVMSetLinkage(definition, LLVMInternalLinkage);
    LLVMSetVisibility(definition, LLVMDefaultVisibility);
    LLVMSetComdat(definition, NULL);
    LLVMSetSection(definition, "");
}

/* The program's own names must not meet those of the library, of the C library or of PTX, and its kernels become
 * plain functions. */
static void hide_definitions(void)
{
    static const char *const lists[] = {"llvm.used", "llvm.compiler.used", "llvm.global.annotations"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (LLVMGetNamedGlobal(module, lists[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(module, lists[i]));
    size_t index = 0;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable))
        make_private(variable, 'v', index++);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        make_private(function, 'f', index++);
        if (LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv)
            continue;
        struct list callers = calls_to(name_of(function));
        for (size_t i = 0; i < callers.count; i++)
            LLVMSetInstructionCallConv(callers.items[i], LLVMCCallConv);
        LLVMSetFunctionCallConv(function, LLVMCCallConv);
        remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    }
}

/* Whether a narrow result comes extended is for the function to say. One from SPIR-V does not do as clang's call
 * expects. */
static void forget_expected_extension(LLVMValueRef call)
{
    if (!callee_of(call))
        return;
    LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeReturnIndex, attribute_kind("signext"));
    LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeReturnIndex, attribute_kind("zeroext"));
}

/* A debugger shows those too that the code never uses. */
static void keep_described_variables(void)
{
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable)) {
        if (debug_info_of_global(variable)) {
            LLVMSetLinkage(variable, LLVMExternalLinkage);
            LLVMSetVisibility(variable, LLVMHiddenVisibility);
        }
    }
}

/* Clang's annotations name the kernels, and the C API cannot take them away. Replacing a function empties its own. */
static void forget_annotations(const struct kernels *kernels)
{
    for (size_t i = 0; i < kernels->count; i++) {
        LLVMValueRef function = kernels->items[i].function;
        struct list callers = calls_to(name_of(function));
        LLVMValueRef stand_in = LLVMAddFunction(module, "", LLVMGlobalGetValueType(function));
        LLVMReplaceAllUsesWith(function, stand_in);
        for (size_t c = 0; c < callers.count; c++)
            LLVMSetOperand(callers.items[c], LLVMGetNumArgOperands(callers.items[c]), function);
        LLVMDeleteFunction(stand_in);
    }
}

static void add_entry(const struct back_end *back_end, struct generation *generation, struct kernel *kernel,
                      size_t index)
{
    struct launch *launch = &generation->launches[generation->launch_count++];
    *launch = (struct launch){.kernel = kernel, .variant = generation->variant};
    const uint32_t *size = generation->variant->local_size;
    if (!size[0] && kernel->info.uniform_groups)
        size = kernel->info.required_size;
    memcpy(launch->local_size, size, sizeof launch->local_size);
    kernel->code.symbol = safe_symbol('k', index, kernel->info.name);
    back_end->begin_entry(launch);
    add_attribute(kernel->entry, LLVMAttributeFunctionIndex, "convergent", 0);
    add_attribute(kernel->entry, LLVMAttributeFunctionIndex, "nounwind", 0);
    LLVMValueRef call = call_kernel(launch);
    if (!(generation->variant->flags & VARIANT_CHECK))
        describe_caller(call, kernel->code.symbol);
}

/* Built-in functions such as fmod and atan2 pass through denormals on the way to normal results. So this must be asked
 * before the library is linked, while they can be told from the program's functions. */
static bool may_flush_denormals(const struct kernel *kernel)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        bool built_in = LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function);
        for (unsigned i = 0; built_in && i < LLVMCountParams(function); i++) {
            LLVMTypeRef type = element_type(LLVMTypeOf(LLVMGetParam(function, i)));
            if (type == LLVMHalfType() || type == LLVMFloatType() || type == LLVMDoubleType())
                return false;
        }
    }
    return has_string_attribute(kernel->function, LLVMAttributeFunctionIndex, FLUSH_ATTRIBUTE);
}

static LLVMValueRef build_space_query(const struct back_end *back_end, const struct launch *launch, LLVMValueRef call)
{
    LLVMValueRef pointer = LLVMGetOperand(call, 0), chosen = back_end->build_is_in(launch, pointer, SPACE_LOCAL);
    if (!is_pointer(call))
        return LLVMBuildSelect(builder, chosen, number(I32, LOCAL_MEMORY_FENCE), number(I32, GLOBAL_MEMORY_FENCE), "");
    if (space_of(call) != SPACE_LOCAL) {
        LLVMValueRef private = back_end->build_is_in(launch, pointer, SPACE_GENERIC);
        chosen = space_of(call) == SPACE_GENERIC ? private
                                                 : LLVMBuildNot(builder, LLVMBuildOr(builder, chosen, private, ""), "");
    }
    LLVMTypeRef type = LLVMTypeOf(call);
    return LLVMBuildSelect(builder, chosen, LLVMBuildPointerCast(builder, pointer, type, ""), LLVMConstNull(type), "");
}

static LLVMValueRef build_lowered(const struct back_end *back_end, const struct launch *launch, LLVMValueRef call)
{
    if (is_barrier(callee_of(call))) {
        back_end->build_barrier();
        return NULL;
    }
    if (calls(call, "printf"))
        return build_printf(launch, call);
    if (calls(call, "__translate_sampler_initializer"))
        return LLVMBuildIntToPtr(builder, LLVMGetOperand(call, 0), LLVMTypeOf(call), "");
    LLVMValueRef result = build_work_item_call(launch, call);
    return result ? result : build_space_query(back_end, launch, call);
}

static void lower_built_ins(const struct back_end *back_end, const struct launch *launch)
{
    if (launch->reach.prints && !LLVMGetNamedFunction(module, "ferry.reserve"))
        add_printf_support();
    struct list code = instructions_of(launch->kernel->entry);
    for (size_t i = 0; i < code.count; i++) {
        LLVMValueRef call = code.items[i], callee = callee_of(call);
        if (callee && is_lowered(callee)) {
            LLVMPositionBuilderBefore(builder, call);
            replace_instruction(call, build_lowered(back_end, launch, call));
        }
    }
}

/* OpenCL C cannot say this of them: they stay where they are, and only the barrier concerns the program's memory. */
static void describe_sub_group_calls(void)
{
    enum { ONLY_INACCESSIBLE_MEMORY = 0xC };
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        if (!is_sub_group_call(function))
            continue;
        add_attribute(function, LLVMAttributeFunctionIndex, "nomerge", 0);
        add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
        if (!starts_with(name_of(function), SUB_GROUP_BARRIER))
            add_attribute(function, LLVMAttributeFunctionIndex, "memory", ONLY_INACCESSIBLE_MEMORY);
    }
}

static void put_results(struct bytes code, const struct kernels *kernels, struct text *results)
{
    wire_put_bytes(results, code.data, code.size);
    wire_put_number(results, kernels->count);
    for (const struct kernel *kernel = kernels->items; kernel < kernels->items + kernels->count; kernel++) {
        wire_put_string(results, kernel->code.symbol ? kernel->code.symbol : "");
        wire_put_number(results, kernel->code.group_scratch);
        wire_put_number(results, kernel->code.item_scratch);
        wire_put_string(results, kernel->code.report ? kernel->code.report : "");
    }
}

void generate_code(const struct target *target, const struct variant *variant, struct text *results)
{
    const struct back_end *back_end = target->kind == TARGET_HOST ? &host_back_end : &ptx_back_end;
    struct kernels kernels = find_kernels();
    uint64_t variable_bytes = program_variable_bytes();
    if (variable_bytes > MAX_VARIABLE_BYTES)
        fail("the program-scope variables take more than the limit of %zu MiB", MAX_VARIABLE_BYTES / MIB);
    bool checked = variant->flags & VARIANT_CHECK, debugged = variant->flags & VARIANT_DEBUGGED;
    bool on_host = target->kind == TARGET_HOST, listed = variant->flags & VARIANT_LISTED;
    struct generation generation = {.target = target,
                                    .variant = variant,
                                    /* A program with variables has one code, so nothing better can follow. */
                                    .tuned = !debugged && (variant_is_tuned(variant) || variable_bytes),
                                    .launches = NEW_ARRAY(struct launch, kernels.count),
                                    .has_debug_info = !checked && module_debugging()};
    if (!checked)
        forget_kept_variables();
    if (generation.has_debug_info)
        PASS(make_functions_findable());
    else if (!checked && !(on_host && listed))
        LLVMStripModuleDebugInfo(module);
    PASS(hide_definitions());
    PASS(for_each_instruction(forget_expected_extension));
    if (debugged)
        keep_described_variables();
    PASS(forget_annotations(&kernels));
    for (size_t i = 0; i < kernels.count; i++)
        if (variant->kernel == VARIANT_ALL_KERNELS || variant->kernel == i)
            add_entry(back_end, &generation, &kernels.items[i], i);
    verify_after("add_entry");
    run_passes("globaldce", NULL);
    PASS(narrow_component_stores());
    PASS(privatize_local_addresses());
    for (size_t i = 0; i < generation.launch_count; i++)
        generation.launches[i].may_flush = may_flush_denormals(generation.launches[i].kernel);

    if (back_end->prepare)
        back_end->prepare(&generation);
    if (checked)
        PASS(mark_program_for_checks(variant));
    PASS(add_built_ins(back_end->library));
    describe_sub_group_calls();
    if (checked)
        PASS(mark_library_for_checks());
    for (size_t i = 0; i < generation.launch_count; i++)
        generation.launches[i].reach = reach_of(generation.launches[i].kernel->entry);
    if (back_end->before_inlining)
        back_end->before_inlining(&generation);
    PASS(veil_signs_of_nans()); /* the inliner simplifies what it copies */
    /* Only where a function is inlined can a debugger see the work-item's ids. */
    inline_calls(generation.tuned || debugged ? back_end->tuned_budget : back_end->quick_budget,
                 checked || variant->flags & VARIANT_SHIFT_SVM);
    PASS(unveil_signs_of_nans());
    for (size_t i = 0; i < generation.launch_count; i++)
        lower_built_ins(back_end, &generation.launches[i]);
    verify_after("lower_built_ins");
    if (checked)
        PASS(add_checks(back_end, &generation));
    put_results(back_end->finish(&generation), &kernels, results);
}
