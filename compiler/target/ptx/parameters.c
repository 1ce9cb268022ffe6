#include "compiler/target/ptx/parameters.h"

#include "compiler/analysis/kernel.h"
#include "compiler/ir/signature.h"
#include "compiler/ir/versions.h"

static void copy_before_call(LLVMValueRef call, unsigned index, LLVMTypeRef type)
{
    unsigned alignment = argument_alignment(call, index);
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef copy = build_variable(type, alignment);
    build_lifetime("start", copy);
    LLVMBuildMemCpy(builder, copy, alignment, LLVMGetOperand(call, index), alignment, number(I64, size_of(type)));
    LLVMSetOperand(call, index, copy);
    LLVMRemoveCallSiteEnumAttribute(call, index + 1, attribute_kind("byval"));
    LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind("memory"));
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(call));
    build_lifetime("end", copy);
}

void pass_structs_by_address(void)
{
    struct list functions = defined_functions();
    for (size_t f = 0; f < functions.count; f++) {
        LLVMValueRef function = functions.items[f];
        struct list callers = calls_to(name_of(function));
        for (unsigned i = 0; callers.count && i < LLVMCountParams(function); i++) {
            LLVMTypeRef type = copied_type(function, i);
            if (!type)
                continue;
            for (size_t c = 0; c < callers.count; c++)
                copy_before_call(callers.items[c], i, type);
            remove_attribute(function, i + 1, "byval");
            remove_attribute(function, LLVMAttributeFunctionIndex, "memory");
            add_attribute(function, i + 1, "noalias", 0);
        }
    }
}

static LLVMTypeRef widened(LLVMTypeRef type)
{
    bool narrow = is_vector_type(type) && size_of(element_type(type)) < sizeof(uint32_t);
    return narrow ? LLVMVectorType(I32, element_count(type)) : type;
}

static LLVMTypeRef as_integers(LLVMTypeRef vector)
{
    return element_type(vector) == LLVMHalfType() ? LLVMVectorType(LLVMInt16Type(), element_count(vector)) : vector;
}

static LLVMValueRef build_resized(LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMTypeOf(value) == type)
        return value;
    value = LLVMBuildBitCast(builder, value, as_integers(LLVMTypeOf(value)), "");
    return LLVMBuildBitCast(builder, LLVMBuildIntCast2(builder, value, as_integers(type), false, ""), type, "");
}

static void widen_call(LLVMValueRef call, LLVMValueRef function)
{
    LLVMValueRef *arguments = NEW_ARRAY(LLVMValueRef, LLVMCountParams(function));
    LLVMPositionBuilderBefore(builder, call);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        arguments[i] = build_resized(LLVMGetOperand(call, i), LLVMTypeOf(LLVMGetParam(function, i)));
    replace_instruction(call, build_resized(build_call_like(call, function, arguments), LLVMTypeOf(call)));
}

static void widen_function(LLVMValueRef old)
{
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *parameters = NEW_ARRAY(LLVMTypeRef, count);
    LLVMTypeRef result = widened(LLVMGetReturnType(LLVMGlobalGetValueType(old)));
    for (unsigned i = 0; i < count; i++)
        parameters[i] = widened(LLVMTypeOf(LLVMGetParam(old, i)));
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    if (type == LLVMGlobalGetValueType(old))
        return;

    struct list callers = calls_to(name_of(old)), returns = returns_of(old);
    LLVMValueRef function = retype_function(old, type);
    LLVMPositionBuilderBefore(builder, first_instruction(function));
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i),
                               build_resized(LLVMGetParam(function, i), LLVMTypeOf(LLVMGetParam(old, i))));
    for (size_t i = 0; i < returns.count && is_vector_type(result); i++) {
        LLVMPositionBuilderBefore(builder, returns.items[i]);
        LLVMSetOperand(returns.items[i], 0, build_resized(LLVMGetOperand(returns.items[i], 0), result));
    }
    for (size_t i = 0; i < callers.count; i++)
        widen_call(callers.items[i], function);
    LLVMDeleteFunction(old);
}

void widen_vector_parameters(void)
{
    struct list functions = defined_functions();
    for (size_t i = 0; i < functions.count; i++)
        widen_function(functions.items[i]);
}

static bool shares_private_memory(LLVMValueRef function)
{
    bool has_variables = false, makes_calls = false;
    for (LLVMValueRef at = first_instruction(function); at; at = next_instruction(at)) {
        has_variables |= LLVMIsAAllocaInst(at) != NULL;
        makes_calls |= callee_of(at) && !LLVMIsDeclaration(callee_of(at));
    }
    return has_variables && makes_calls;
}

void make_private_memory_divergent(void)
{
    struct list functions = defined_functions();
    for (size_t i = 0; i < functions.count; i++) {
        if (!shares_private_memory(functions.items[i]))
            continue;
        LLVMPositionBuilderBefore(builder, first_instruction(functions.items[i]));
        LLVMValueRef lane = build_call("llvm.nvvm.read.ptx.sreg.laneid", I32, NULL, 0);
        LLVMSetVolatile(LLVMBuildStore(builder, lane, build_variable(I32, 4)), true);
    }
}
