#include "compiler/frontend/returns.h"

#include "compiler/frontend/aliases.h"
#include "compiler/ir/signature.h"
#include "compiler/ir/versions.h"

static unsigned alignment_of(LLVMTypeRef type)
{
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module), type);
}

/* Clang's function ends by loading its result from memory. */
static void lower_return(LLVMValueRef ret, LLVMValueRef room)
{
    LLVMValueRef value = LLVMGetOperand(ret, 0);
    LLVMTypeRef type = LLVMTypeOf(value);
    bool just_loaded = LLVMIsALoadInst(value) && !LLVMGetVolatile(value) && !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
                       LLVMGetInstructionParent(value) == LLVMGetInstructionParent(ret);
    LLVMPositionBuilderBefore(builder, just_loaded ? value : ret);
    if (just_loaded)
        LLVMBuildMemCpy(builder, room, alignment_of(type), LLVMGetOperand(value, 0), LLVMGetAlignment(value),
                        number(I64, size_of(type)));
    else
        build_store(value, room, alignment_of(type));
    LLVMPositionBuilderBefore(builder, ret);
    LLVMBuildRetVoid(builder);
    LLVMInstructionEraseFromParent(ret);
    if (just_loaded)
        LLVMInstructionEraseFromParent(value);
}

/* Clang's caller takes each member out of the result and stores it. The first one's address is that of the whole. */
static void copy_to_destination(LLVMValueRef call, LLVMValueRef room)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(call));) {
        LLVMValueRef member = LLVMGetUser(use), store = LLVMGetUser(LLVMGetFirstUse(member));
        LLVMPositionBuilderBefore(builder, store);
        if (*LLVMGetIndices(member) == 0) {
            LLVMBuildMemCpy(builder, LLVMGetOperand(store, 1), LLVMGetAlignment(store), room, alignment_of(type),
                            number(I64, size_of(type)));
            build_lifetime("end", room);
        }
        LLVMInstructionEraseFromParent(store);
        LLVMInstructionEraseFromParent(member);
    }
}

static bool is_stored_by_members(LLVMValueRef call)
{
    for (LLVMUseRef use = LLVMGetFirstUse(call); use; use = LLVMGetNextUse(use)) {
        LLVMUseRef only = LLVMIsAExtractValueInst(LLVMGetUser(use)) ? LLVMGetFirstUse(LLVMGetUser(use)) : NULL;
        if (!only || LLVMGetNextUse(only) || !LLVMIsAStoreInst(LLVMGetUser(only)))
            return false;
    }
    return !LLVMIsLiteralStruct(LLVMTypeOf(call)); /* a complex number's parts may go to different places */
}

static void lower_call(LLVMValueRef call, LLVMValueRef function, bool from_clang)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *arguments = NEW_ARRAY(LLVMValueRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef room = arguments[count] = build_variable(type, alignment_of(type));
    build_lifetime("start", room);
    LLVMValueRef lowered = build_call_like(call, function, arguments);
    LLVMSetOperand(lowered, count + 1, LLVMGetCalledValue(call)); /* it may be an alias */
    LLVMRemoveCallSiteEnumAttribute(lowered, LLVMAttributeFunctionIndex, attribute_kind("memory"));
    if (from_clang && is_stored_by_members(call)) {
        copy_to_destination(call, room);
    } else {
        LLVMReplaceAllUsesWith(call, build_load(type, room, alignment_of(type)));
        build_lifetime("end", room);
    }
    LLVMInstructionEraseFromParent(call);
}

static void lower_function(LLVMValueRef old, bool from_clang)
{
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *parameters = NEW_ARRAY(LLVMTypeRef, count + 1);
    LLVMGetParamTypes(LLVMGlobalGetValueType(old), parameters);
    parameters[count] = pointer_type(SPACE_GENERIC);
    struct list callers = calls_to(name_of(old));
    add_calls_through_aliases(old, &callers);
    LLVMValueRef function = retype_function(old, LLVMFunctionType(LLVMVoidType(), parameters, count + 1, false));
    remove_attribute(function, LLVMAttributeFunctionIndex, "memory"); /* of __attribute__((const)) */
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(function, i));

    struct list returns = returns_of(function);
    for (size_t i = 0; i < returns.count; i++)
        lower_return(returns.items[i], LLVMGetParam(function, count));
    for (size_t i = 0; i < callers.count; i++)
        if (LLVMGetCalledFunctionType(callers.items[i]) == LLVMGlobalGetValueType(old))
            lower_call(callers.items[i], function, from_clang);
    LLVMReplaceAllUsesWith(old, function);
    LLVMDeleteFunction(old);
}

void return_through_memory(bool from_clang)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module), next; function; function = next) {
        next = LLVMGetNextFunction(function);
        LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
        if (LLVMGetTypeKind(result) == LLVMStructTypeKind && !LLVMGetIntrinsicID(function))
            lower_function(function, from_clang);
    }
    LLVMSetCurrentDebugLocation2(builder, NULL);
}
