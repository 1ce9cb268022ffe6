/* Variables: in functions, at program scope, and built in. */
#include "compiler/frontend/spirv/families.h"

#include "compiler/frontend/spirv/linkage.h"
#include "compiler/frontend/spirv/mangle.h"
#include "compiler/frontend/spirv/memory.h"

#include <string.h>

static const struct built_in {
    const char *function;
    SpvBuiltIn number;
    unsigned bits, components;
    bool by_dimension;
} built_ins[] = {
    {"get_global_id", SpvBuiltInGlobalInvocationId, 64, 3, true},
    {"get_local_id", SpvBuiltInLocalInvocationId, 64, 3, true},
    {"get_group_id", SpvBuiltInWorkgroupId, 64, 3, true},
    {"get_global_offset", SpvBuiltInGlobalOffset, 64, 3, true},
    {"get_global_size", SpvBuiltInGlobalSize, 64, 3, true},
    {"get_local_size", SpvBuiltInWorkgroupSize, 64, 3, true},
    {"get_enqueued_local_size", SpvBuiltInEnqueuedWorkgroupSize, 64, 3, true},
    {"get_num_groups", SpvBuiltInNumWorkgroups, 64, 3, true},
    {"get_work_dim", SpvBuiltInWorkDim, 32, 1, false},
    {"get_global_linear_id", SpvBuiltInGlobalLinearId, 64, 1, false},
    {"get_local_linear_id", SpvBuiltInLocalInvocationIndex, 64, 1, false},
    {"get_sub_group_size", SpvBuiltInSubgroupSize, 32, 1, false},
    {"get_max_sub_group_size", SpvBuiltInSubgroupMaxSize, 32, 1, false},
    {"get_num_sub_groups", SpvBuiltInNumSubgroups, 32, 1, false},
    {"get_enqueued_num_sub_groups", SpvBuiltInNumEnqueuedSubgroups, 32, 1, false},
    {"get_sub_group_id", SpvBuiltInSubgroupId, 32, 1, false},
    {"get_sub_group_local_id", SpvBuiltInSubgroupLocalInvocationId, 32, 1, false},
    {"get_sub_group_eq_mask", SpvBuiltInSubgroupEqMask, 32, 4, false},
    {"get_sub_group_ge_mask", SpvBuiltInSubgroupGeMask, 32, 4, false},
    {"get_sub_group_gt_mask", SpvBuiltInSubgroupGtMask, 32, 4, false},
    {"get_sub_group_le_mask", SpvBuiltInSubgroupLeMask, 32, 4, false},
    {"get_sub_group_lt_mask", SpvBuiltInSubgroupLtMask, 32, 4, false},
};

static const struct built_in *built_in_of(const struct entity *variable)
{
    for (const struct built_in *row = built_ins; row < built_ins + COUNT_OF(built_ins); row++)
        if (variable->has[BUILT_IN] && row->number == variable->operand[BUILT_IN])
            return row;
    refuse("%%%u is not a built-in variable that OpenCL has", variable->id);
}

static LLVMValueRef ask_dimension(const struct built_in *built_in, unsigned dimension)
{
    LLVMValueRef call = call_built_in(built_in->function, I64, ARGUMENTS(UNSIGNED(number(I32, dimension))));
    add_attribute(callee_of(call), LLVMAttributeFunctionIndex, "memory", 0);
    add_attribute(callee_of(call), LLVMAttributeFunctionIndex, "willreturn", 0);
    return call;
}

/* DPC++'s libraries have built-in variables in global memory. Their copies are right only once they are gone. */
#define MISPLACED "misplaced"

/* Each use gets a private copy, so that the module may take its address apart as it likes. */
static LLVMValueRef build_built_in(const struct entity *variable)
{
    const struct built_in *built_in = built_in_of(variable);
    LLVMTypeRef type = pointee_of(variable->type, INTEGER)->ir;
    if (element_count(type) != built_in->components)
        refuse("the built-in variable %%%u has the wrong type", variable->id);
    LLVMTypeRef own = shaped_like(LLVMIntType(built_in->bits), type);
    LLVMValueRef value = built_in->by_dimension ? LLVMConstNull(own) : call_built_in(built_in->function, own, NULL, 0);
    for (unsigned d = 0; built_in->by_dimension && d < built_in->components; d++)
        value = with_component(value, d, ask_dimension(built_in, d));
    LLVMValueRef copy = build_variable(type, 1);
    LLVMBuildStore(builder, LLVMBuildIntCast2(builder, value, type, false, ""), copy);
    if (variable->type->ir != LLVMTypeOf(copy))
        LLVMSetValueName2(copy, MISPLACED, strlen(MISPLACED));
    return LLVMBuildPointerCast(builder, copy, variable->type->ir, "");
}

void check_built_in_dissolved(LLVMValueRef instruction)
{
    if (LLVMIsAAllocaInst(instruction) && starts_with(name_of(instruction), MISPLACED))
        fail("SPIR-V: the address of a built-in variable outside the storage class Input is used as a value");
}

static LLVMValueRef read_private(struct instruction *in, const struct type *type)
{
    if (in->type->storage != SpvStorageClassFunction)
        refuse("a function's variable must have the storage class Function");
    LLVMValueRef variable = build_variable(type->stored, alignment_for(in->result, 1));
    if (has_more(in))
        store_value(next_like(in, type->ir), type, variable, (struct access){.alignment = LLVMGetAlignment(variable)});
    return variable;
}

static LLVMValueRef read_global(struct instruction *in, const struct type *type)
{
    const struct entity *entity = in->result;
    enum address_space space = LLVMGetPointerAddressSpace(in->type->ir);
    bool is_constant = space == SPACE_CONSTANT || entity->has[IS_CONSTANT];
    /* For a C++ constant without an address space, LLVM's translator has no better storage class than Function. */
    if (space == SPACE_GENERIC && !is_constant)
        refuse("a variable at program scope cannot be private");
    LLVMValueRef variable =
        LLVMAddGlobalInAddressSpace(module, type->stored, symbol_for(entity), space ? space : SPACE_GLOBAL);
    LLVMSetLinkage(variable, linkage_for(entity));
    LLVMSetGlobalConstant(variable, is_constant && space != SPACE_LOCAL);
    LLVMSetAlignment(variable, (unsigned)max_size(alignment_for(entity, 1), variable_alignment(variable)));
    return LLVMConstPointerCast(variable, in->type->ir);
}

static LLVMValueRef read_variable(struct instruction *in)
{
    if (next_word(in) != in->type->storage)
        refuse("the storage class is not that of the result's type");
    const struct type *type = pointee_of(in->type, DATA);
    if (in->in_body)
        return read_private(in, type);
    if (in->type->storage != SpvStorageClassInput && !in->result->has[BUILT_IN])
        return read_global(in, type);
    in->result->build_at_use = build_built_in;
    return NULL;
}

void initialize_variable(struct instruction *in)
{
    LLVMValueRef variable = in->result->ir;
    if (in->in_body || !variable || is_imported(in->result))
        return;
    if (!LLVMIsAGlobalVariable(variable))
        variable = LLVMGetOperand(variable, 0);
    const struct type *type = pointee_of(in->type, DATA);
    bool is_given = has_more(in) && !entity_of(*in->next)->is_undefined;
    if (space_of(variable) == SPACE_LOCAL && is_given)
        refuse("a variable in local memory cannot have an initializer");
    LLVMSetInitializer(variable, space_of(variable) == SPACE_LOCAL ? LLVMGetUndef(type->stored)
                                 : is_given                        ? to_stored(next_like(in, type->ir), type)
                                                                   : LLVMConstNull(type->stored));
}

const struct opcode variable_opcodes[] = {
    ROW(Variable, GLOBAL | OPERATION, POINTER, read_variable),
    /* They would save stack, but one that LLVM does not match with its variable makes wrong code. */
    ROW(LifetimeStart, STATEMENT, 0, NULL),
    ROW(LifetimeStop, STATEMENT, 0, NULL),
    {0},
};
