#include "compiler/target/ptx/nested_loops.h"

#include "abi/sub_groups.h"
#include "compiler/analysis/flow.h"

/* A call of SUB_GROUP_ACTIVE at its head, whose result nobody wants, keeps an outer loop. */
static void keep_outer_loops(LLVMValueRef function)
{
    struct flow flow = read_flow(function);
    bool *at_risk = NEW_ARRAY(bool, flow.block_count);
    for (size_t at = 0; at < flow.block_count; at++)
        if (flow.blocks[at].loop == at && flow.blocks[at].outer_loop != NONE)
            at_risk[flow.blocks[at].outer_loop] = true;
    for (const struct value *value = flow.values; value < flow.values + flow.value_count; value++) {
        size_t loop = calls(value->ir, SUB_GROUP_ACTIVE) ? flow.blocks[value->block].loop : NONE;
        for (; loop != NONE; loop = flow.blocks[loop].outer_loop) {
            if (!at_risk[loop])
                continue;
            at_risk[loop] = false;
            LLVMPositionBuilderBefore(builder, first_after_phis(flow.blocks[loop].ir));
            LLVMInsertIntoBuilder(builder, LLVMInstructionClone(value->ir));
        }
    }
}

void keep_nested_loops_apart(void)
{
    struct list functions = callers_of(SUB_GROUP_ACTIVE);
    for (size_t i = 0; i < functions.count; i++)
        keep_outer_loops(functions.items[i]);
}
