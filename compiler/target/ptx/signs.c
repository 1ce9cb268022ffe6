#include "compiler/target/ptx/signs.h"

#include "compiler/target/ptx/opaque.h"

/* PTX's abs and neg may leave a NaN's sign as it is, but LLVM and libclc count on it when they look at the bits. */
static void make_sign_bit_exact(LLVMValueRef cast)
{
    LLVMValueRef real = LLVMIsABitCastInst(cast) ? LLVMGetOperand(cast, 0) : NULL;
    if (!real || (opcode_of(real) != LLVMFNeg && !calls(real, "llvm.fabs.")))
        return;
    LLVMTypeRef type = LLVMTypeOf(real);
    unsigned width = (unsigned)bits_of(element_type(type));
    type = is_vector_type(type) ? LLVMVectorType(LLVMIntType(width), element_count(type)) : LLVMIntType(width);
    uint64_t sign = (uint64_t)1 << (width - 1);

    LLVMPositionBuilderBefore(builder, cast);
    LLVMValueRef plain = LLVMBuildBitCast(builder, LLVMGetOperand(real, 0), type, "");
    LLVMValueRef bits = opcode_of(real) == LLVMFNeg ? LLVMBuildXor(builder, plain, number(type, sign), "")
                                                    : LLVMBuildAnd(builder, plain, number(type, sign - 1), "");
    replace_instruction(cast, LLVMBuildBitCast(builder, bits, LLVMTypeOf(cast), ""));
    make_sign_bit_exact(plain);
}

/* The back end makes masks of other operations too, such as x - x % 8. The excepted ones make patterns worth keeping.
 */
static bool may_become_mask(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMShl) {
        LLVMOpcode inner = opcode_of(LLVMGetOperand(value, 0));
        return inner && inner != LLVMLoad && inner != LLVMZExt && inner != LLVMPHI;
    }
    return opcode && opcode != LLVMLoad && opcode != LLVMPHI;
}

/* LLVM 19 selects an unsigned bit-field extraction for a signed shift of x & -8. */
static void hide_mask_from_shift(LLVMValueRef shift)
{
    if (opcode_of(shift) != LLVMAShr || !LLVMIsAConstant(LLVMGetOperand(shift, 1)))
        return;
    LLVMValueRef value = LLVMGetOperand(shift, 0);
    LLVMTypeRef type = LLVMTypeOf(value), element = element_type(type);
    if ((element != I32 && element != I64) || !may_become_mask(value))
        return;
    LLVMPositionBuilderBefore(builder, shift);
    LLVMValueRef hidden = is_vector_type(type) ? value : build_opaque(value, type);
    for (unsigned i = 0; is_vector_type(type) && i < element_count(type); i++) {
        LLVMValueRef one = LLVMBuildExtractElement(builder, value, number(I32, i), "");
        hidden = LLVMBuildInsertElement(builder, hidden, build_opaque(one, element), number(I32, i), "");
    }
    LLVMSetOperand(shift, 0, hidden);
}

/* As a signed number, a condition that holds is -1. LLVM 19 converts it to 1. */
static void convert_condition_by_choice(LLVMValueRef cast)
{
    LLVMValueRef condition = LLVMIsASIToFPInst(cast) ? LLVMGetOperand(cast, 0) : NULL;
    if (!condition || element_type(LLVMTypeOf(condition)) != I1)
        return;
    LLVMTypeRef type = LLVMTypeOf(cast);
    LLVMPositionBuilderBefore(builder, cast);
    replace_instruction(cast, LLVMBuildSelect(builder, condition, LLVMConstReal(type, -1), LLVMConstNull(type), ""));
}

void preserve_signs(void)
{
    for_each_instruction(convert_condition_by_choice);
    for_each_instruction(make_sign_bit_exact);
    for_each_instruction(hide_mask_from_shift);
}
