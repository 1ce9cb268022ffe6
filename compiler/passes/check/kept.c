#include "compiler/passes/check/kept.h"

#include "abi/protocol.h"

#include <llvm-c/DebugInfo.h>

#define KEEP_FUNCTION "ferry.keep"

bool is_compiled_for_checks(LLVMValueRef function)
{
    return has_string_attribute(function, LLVMAttributeFunctionIndex, CHECK_ATTRIBUTE);
}

/* Pointers must become values, or no analysis could follow them. */
static bool holds_pointer(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (holds_pointer(LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return kind == LLVMArrayTypeKind ? holds_pointer(LLVMGetElementType(type))
                                     : kind == LLVMPointerTypeKind || kind == LLVMTargetExtTypeKind;
}

static bool uses(LLVMValueRef instruction, LLVMValueRef variable)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (LLVMGetOperand(instruction, (unsigned)i) == variable)
            return true;
    return false;
}

static bool overwrites(LLVMValueRef user, LLVMValueRef variable)
{
    if (LLVMIsAStoreInst(user))
        return LLVMGetOperand(user, 1) == variable &&
               size_of(LLVMTypeOf(LLVMGetOperand(user, 0))) == variable_size(variable);
    return LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 0) == variable &&
           LLVMGetOperand(user, 2) == number(I64, variable_size(variable));
}

/* Whether some way from the instruction gets to a use of the variable that does not overwrite it. */
static bool may_use_unwritten(LLVMValueRef from, LLVMValueRef variable)
{
    struct list ways = {0};
    struct map seen = {0};
    list_add(&ways, from);
    for (size_t way = 0; way < ways.count; way++) {
        LLVMValueRef at = ways.items[way];
        while (!uses(at, variable) && !LLVMIsATerminatorInst(at))
            at = LLVMGetNextInstruction(at);
        if (uses(at, variable) && !overwrites(at, variable) && !calls(at, "llvm.lifetime"))
            return true;
        for (unsigned i = 0; LLVMIsATerminatorInst(at) && i < LLVMGetNumSuccessors(at); i++)
            if (map_add(&seen, LLVMGetSuccessor(at, i)))
                list_add(&ways, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
    }
    return false;
}

struct list starts_of(LLVMValueRef variable)
{
    struct list starts = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use))
        if (calls(LLVMGetUser(use), "llvm.lifetime.start"))
            list_add(&starts, LLVMGetUser(use));
    return starts;
}

/* Clang marks no start for a function's result, nor for a variable that follows a label or that a jump may pass. */
static LLVMValueRef variable_starting_at(LLVMValueRef instruction)
{
    if (calls(instruction, "llvm.lifetime.start"))
        return LLVMIsAAllocaInst(LLVMGetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1));
    return LLVMIsAAllocaInst(instruction) && !starts_of(instruction).count ? instruction : NULL;
}

static bool is_only_loaded_and_stored(LLVMValueRef variable)
{
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!(LLVMIsALoadInst(user) && is_pointer(user)) && !calls(user, "llvm.lifetime") &&
            !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable))
            return false;
    }
    return true;
}

/* A byte is kept in a pointer's place. It is written whenever the pointer is, and each load of the pointer adds its
 * ninth bit: that is always zero, but is defined only if the byte is. The pointer starts as null, so as to do no harm.
 */
static void keep_stand_in(LLVMValueRef start, LLVMValueRef variable)
{
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(start));
    LLVMValueRef stand_in = build_variable(I8, 1);
    build_call(KEEP_FUNCTION, LLVMVoidType(), VALUES(stand_in));
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(user));
        LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(user));
        if (LLVMIsAStoreInst(user)) {
            build_store(number(I8, 0), stand_in, 1);
        } else if (LLVMIsALoadInst(user)) {
            LLVMValueRef byte = LLVMBuildZExt(builder, build_load(I8, stand_in, 1), I64, "");
            LLVMValueRef pointer = build_offset(user, LLVMBuildLShr(builder, byte, number(I64, 8), ""));
            LLVMReplaceAllUsesWith(user, pointer);
            LLVMSetOperand(pointer, 0, user);
        }
    }
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(start));
    LLVMBuildStore(builder, LLVMConstNull(LLVMGetAllocatedType(variable)), variable);
}

static void keep(LLVMValueRef start)
{
    LLVMValueRef variable = variable_starting_at(start);
    if (variable && LLVMGetTypeKind(LLVMGetAllocatedType(variable)) == LLVMPointerTypeKind &&
        is_only_loaded_and_stored(variable) && may_use_unwritten(LLVMGetNextInstruction(start), variable))
        keep_stand_in(start, variable);
    if (!variable || holds_pointer(LLVMGetAllocatedType(variable)))
        return;
    /* An array would also lose its accesses at constant indices that are out of bounds. */
    if (LLVMGetTypeKind(LLVMGetAllocatedType(variable)) != LLVMArrayTypeKind &&
        !may_use_unwritten(LLVMGetNextInstruction(start), variable))
        return;
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(start));
    build_call(KEEP_FUNCTION, LLVMVoidType(), VALUES(variable));
}

void keep_unwritten_variables(void)
{
    for_each_instruction(keep);
}

void forget_kept_variables(void)
{
    struct list keepers = calls_to(KEEP_FUNCTION);
    for (size_t i = 0; i < keepers.count; i++)
        LLVMInstructionEraseFromParent(keepers.items[i]);
}
