#include "compiler/target/cpu/shared_calls.h"

#include "compiler/target/cpu/wide_function.h"

enum {
    /* In instructions. A call costs too much beside a shorter function. */
    SHORTEST_SHARED = 30,
    /* What sharing a function must save. Each thousand take about a third of a second to compile. */
    LEAST_SAVING = 600,
    /* One call's result may be the next one's argument. */
    FOLDING_ROUNDS = 4,
};

#define SHARED_ATTRIBUTE "ferry-shared"

struct census {
    struct map copies, sizes; /* by function */
};

/* With all its calls inlined. */
static size_t full_size(struct census *census, LLVMValueRef function)
{
    size_t size = map_get(&census->sizes, function);
    if (size)
        return size;
    for (LLVMValueRef at = first_instruction(function); at; at = next_instruction(at))
        size = min_size(size + 1 + (callee_of(at) ? full_size(census, callee_of(at)) : 0), UINT32_MAX);
    map_set(&census->sizes, function, size);
    return size;
}

/* The program's own functions gain too much from seeing their callers, and by now have other names. */
static bool can_share(struct census *census, LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (is_pointer(LLVMGetOperand(call, i)))
            return false;
    return calls(call, "_Z") && is_repeatable(call) && full_size(census, callee_of(call)) >= SHORTEST_SHARED;
}

/* How many copies of its body inlining will leave, once this has shared it or not. */
static size_t settle(struct census *census, LLVMValueRef function)
{
    size_t copies = map_get(&census->copies, function);
    if (copies)
        return copies;
    struct list callers = calls_to(name_of(function));
    for (size_t i = 0; i < callers.count; i++)
        copies = min_size(copies + settle(census, function_of(callers.items[i])), UINT32_MAX);
    if (copies > 1 && !get_attribute(function, LLVMAttributeFunctionIndex, "noinline") &&
        can_share(census, callers.items[0]) && (copies - 1) * full_size(census, function) >= LEAST_SAVING) {
        remove_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
        add_attribute(function, LLVMAttributeFunctionIndex, "noinline", 0);
        LLVMAddTargetDependentFunctionAttr(function, SHARED_ATTRIBUTE, "");
    }
    if (!copies || get_attribute(function, LLVMAttributeFunctionIndex, "noinline"))
        copies = 1;
    map_set(&census->copies, function, copies);
    return copies;
}

void share_built_ins(const struct generation *generation)
{
    if (!variant_is_tuned(generation->variant))
        return;
    struct census census = {0};
    struct list functions = defined_functions();
    for (size_t i = 0; i < functions.count; i++)
        settle(&census, functions.items[i]);
}

static bool has_constant_arguments(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (!LLVMIsAConstant(LLVMGetOperand(call, i)))
            return false;
    return true;
}

/* Returns whether there are any. */
static bool mark_calls_to_inline(void)
{
    struct map known = {0};
    bool any = false;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        if (!has_string_attribute(function, LLVMAttributeFunctionIndex, SHARED_ATTRIBUTE))
            continue;
        struct list callers = calls_to(name_of(function));
        for (size_t i = 0; i < callers.count; i++) {
            if (has_constant_arguments(callers.items[i]) || !only_computes(function, &known)) {
                add_attribute(callers.items[i], LLVMAttributeFunctionIndex, "alwaysinline", 0);
                any = true;
            }
        }
    }
    return any;
}

void review_shared_calls(LLVMTargetMachineRef machine)
{
    for (int round = 0; round < FOLDING_ROUNDS && mark_calls_to_inline(); round++)
        run_passes("always-inline,function(sroa,sccp,instcombine<no-verify-fixpoint>,simplifycfg)", machine);
}
