#include "compiler/passes/inline.h"

#include "compiler/analysis/calls.h"
#include "compiler/analysis/provenance.h"

enum { ALWAYS_SMALL = 30, LARGE_PRIVATE_BYTES = 4096, MAX_INSTRUCTIONS = 2000000 };

struct plan {
    size_t size; /* after inlining */
    bool needs_launch, has_barriers;
};

struct planner {
    struct map plans;
    size_t budget;
    bool all_accesses;
};

static bool needs_launch(const struct planner *planner, LLVMValueRef instruction)
{
    if (LLVMIsAAllocaInst(instruction))
        return max_size(variable_size(instruction), variable_alignment(instruction)) > LARGE_PRIVATE_BYTES;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        if (LLVMIsAConstant(operand) && mentions_local_variable(operand))
            return true;
    }
    unsigned operands[2], count = planner->all_accesses ? address_operands(instruction, operands) : 0;
    for (unsigned i = 0; i < count; i++)
        if (may_be_shared(LLVMGetOperand(instruction, operands[i])))
            return true;
    return false;
}

static const struct plan *plan_of(struct planner *planner, LLVMValueRef function);

static void choose_calls(struct planner *planner, LLVMValueRef function, const struct list *calls, struct plan *plan)
{
    size_t with_all = plan->size;
    for (size_t i = 0; i < calls->count; i++)
        with_all += plan_of(planner, callee_of(calls->items[i]))->size;
    for (size_t i = 0; i < calls->count; i++) {
        LLVMValueRef call = calls->items[i], callee = callee_of(call);
        const struct plan *inner = plan_of(planner, callee);
        bool cheap =
            with_all <= planner->budget || inner->size <= ALWAYS_SMALL || !LLVMGetNextUse(LLVMGetFirstUse(callee));
        if (!inner->needs_launch && (!cheap || get_attribute(callee, LLVMAttributeFunctionIndex, "noinline")))
            continue;
        LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind("noinline"));
        add_attribute(call, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        plan->size += inner->size;
    }
    if (plan->size > MAX_INSTRUCTIONS)
        fail("with its calls inlined, '%s' has more than the limit of %d instructions", name_of(function),
             MAX_INSTRUCTIONS);
}

static const struct plan *plan_of(struct planner *planner, LLVMValueRef function)
{
    struct plan *plan = (struct plan *)map_get(&planner->plans, function);
    if (plan)
        return plan;
    plan = NEW_ARRAY(struct plan, 1);
    map_set(&planner->plans, function, (size_t)plan);
    plan->needs_launch = is_lowered(function) || is_sub_group_call(function) || takes_image(function) ||
                         starts_with(name_of(function), LAUNCH_MARK);
    plan->has_barriers = is_barrier(function) || starts_with(name_of(function), "_Z17sub_group_barrier");

    struct list calls = {0};
    for (LLVMValueRef instruction = first_instruction(function); instruction;
         instruction = next_instruction(instruction)) {
        plan->size++;
        plan->needs_launch = plan->needs_launch || needs_launch(planner, instruction);
        LLVMValueRef callee = callee_of(instruction);
        if (!callee)
            continue;
        plan->needs_launch |= plan_of(planner, callee)->needs_launch;
        plan->has_barriers |= plan_of(planner, callee)->has_barriers;
        if (!LLVMIsDeclaration(callee))
            list_add(&calls, instruction);
    }
    choose_calls(planner, function, &calls, plan);
    /* LLVM takes `restrict` to mean that no other work-item writes there either, even across a barrier. */
    for (unsigned i = 0;
         plan->has_barriers && LLVMGetLinkage(function) != LLVMExternalLinkage && i < LLVMCountParams(function); i++)
        remove_attribute(function, i + 1, "noalias");
    return plan;
}

void inline_calls(size_t budget, bool all_accesses)
{
    struct planner planner = {.budget = budget, .all_accesses = all_accesses};
    struct list functions = defined_functions();
    for (size_t i = 0; i < functions.count; i++)
        plan_of(&planner, functions.items[i]);
    run_passes("always-inline,globaldce", NULL);
}
