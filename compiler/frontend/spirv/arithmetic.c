/* Arithmetic, bits, logic and comparisons. */
#include "compiler/frontend/spirv/families.h"

#include "compiler/frontend/spirv/mangle.h"

/* The error that OpenCL allows. */
#define FLOAT_DIVISION_ULPS 2.5

static LLVMFastMathFlags fast_math_for(const struct entity *result)
{
    static const struct {
        uint32_t mode;
        LLVMFastMathFlags flags;
    } modes[] = {
        {SpvFPFastMathModeNotNaNMask, LLVMFastMathNoNaNs},
        {SpvFPFastMathModeNotInfMask, LLVMFastMathNoInfs},
        {SpvFPFastMathModeNSZMask, LLVMFastMathNoSignedZeros},
        {SpvFPFastMathModeAllowRecipMask, LLVMFastMathAllowReciprocal},
        {SpvFPFastMathModeFastMask, LLVMFastMathAll},
        {SpvFPFastMathModeAllowContractFastINTELMask, LLVMFastMathAllowContract},
        {SpvFPFastMathModeAllowReassocINTELMask, LLVMFastMathAllowReassoc},
    };
    LLVMFastMathFlags flags = reading.fast_math;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (result->operand[FAST_MATH] & modes[i].mode)
            flags |= modes[i].flags;
    return result->has[NO_CONTRACTION] ? LLVMFastMathNone : flags;
}

/* Passes on what the decorations and the options allow. */
static LLVMValueRef decorated(const struct instruction *in, LLVMValueRef value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
        LLVMSetNSW(value, in->result->has[NO_SIGNED_WRAP]);
        LLVMSetNUW(value, in->result->has[NO_UNSIGNED_WRAP]);
    } else if (opcode && LLVMCanValueUseFastMathFlags(value)) {
        LLVMSetFastMathFlags(value, fast_math_for(in->result));
    }
    if (opcode == LLVMFDiv && element_type(LLVMTypeOf(value)) == LLVMFloatType() && !reading.divides_exactly)
        set_metadata(value, "fpmath", VALUES(LLVMConstReal(LLVMFloatType(), FLOAT_DIVISION_ULPS)));
    return value;
}

static LLVMValueRef read_binary(struct instruction *in)
{
    LLVMValueRef a = next_like(in, in->type->ir), b = next_like(in, in->type->ir);
    return decorated(in, LLVMBuildBinOp(builder, (LLVMOpcode)in->opcode->code, a, b, ""));
}

static LLVMValueRef read_negation(struct instruction *in)
{
    LLVMValueRef a = next_like(in, in->type->ir);
    return decorated(in, (in->type->kind == FLOATING ? LLVMBuildFNeg : LLVMBuildNeg)(builder, a, ""));
}

static LLVMValueRef read_not(struct instruction *in)
{
    return LLVMBuildNot(builder, next_like(in, in->type->ir), "");
}

/* A shift by too much gives some value in SPIR-V, and poison in LLVM. */
static LLVMValueRef read_shift(struct instruction *in)
{
    LLVMTypeRef type = in->type->ir;
    LLVMValueRef base = next_like(in, type);
    LLVMValueRef shift = LLVMBuildIntCast2(builder, next_components(in, INTEGER), type, false, "");
    uint64_t bits = bits_of(element_type(type));
    if (is_power_of_two(bits))
        shift = LLVMBuildAnd(builder, shift, number(type, bits - 1), "");
    return decorated(in, LLVMBuildBinOp(builder, (LLVMOpcode)in->opcode->code, base, shift, ""));
}

static LLVMValueRef is_negative(LLVMValueRef value)
{
    LLVMTypeRef bits = integers_like(LLVMTypeOf(value));
    return LLVMBuildICmp(builder, LLVMIntSLT, LLVMBuildBitCast(builder, value, bits, ""), LLVMConstNull(bits), "");
}

/* The remainder with the divisor's sign. */
static LLVMValueRef read_integer_modulus(struct instruction *in)
{
    LLVMValueRef a = next_like(in, in->type->ir), b = next_like(in, in->type->ir);
    LLVMValueRef rest = LLVMBuildSRem(builder, a, b, ""), differs = is_negative(LLVMBuildXor(builder, rest, b, ""));
    differs = LLVMBuildAnd(builder, differs, LLVMBuildIsNotNull(builder, rest, ""), "");
    return LLVMBuildSelect(builder, differs, LLVMBuildAdd(builder, rest, b, ""), rest, "");
}

static LLVMValueRef read_float_remainder(struct instruction *in)
{
    LLVMTypeRef type = in->type->ir;
    LLVMValueRef a = next_like(in, type), b = next_like(in, type);
    LLVMValueRef rest = call_built_in("fmod", type, ARGUMENTS(SIGNED(a), SIGNED(b)));
    if (in->opcode->number == SpvOpFRem)
        return rest;
    LLVMValueRef with_sign = build_intrinsic("llvm.copysign", TYPES(type), VALUES(rest, b));
    LLVMValueRef differs = LLVMBuildFCmp(builder, LLVMRealONE, with_sign, rest, "");
    return LLVMBuildSelect(builder, differs, LLVMBuildFAdd(builder, rest, b, ""), with_sign, "");
}

static LLVMValueRef read_vector_times_scalar(struct instruction *in)
{
    LLVMValueRef vector = next_like(in, in->type->ir), scalar = next_like(in, element_type(in->type->ir));
    LLVMValueRef factors = vector;
    for (unsigned i = 0; i < element_count(in->type->ir); i++)
        factors = with_component(factors, i, scalar);
    return decorated(in, LLVMBuildFMul(builder, vector, factors, ""));
}

static LLVMValueRef four_components(LLVMValueRef vector, unsigned first)
{
    LLVMValueRef part = LLVMConstNull(LLVMVectorType(element_type(LLVMTypeOf(vector)), 4));
    for (unsigned i = 0; i < 4; i++)
        part = with_component(part, i, component_of(vector, first + i));
    return part;
}

/* OpenCL C's takes up to four components. */
static LLVMValueRef read_dot(struct instruction *in)
{
    LLVMValueRef a = next_value(in, FLOATING), b = next_like(in, LLVMTypeOf(a)), sum = NULL;
    unsigned count = element_count(LLVMTypeOf(a));
    for (unsigned first = 0; first < count; first += 4) {
        LLVMValueRef x = count > 4 ? four_components(a, first) : a, y = count > 4 ? four_components(b, first) : b;
        LLVMValueRef part = call_built_in("dot", element_type(LLVMTypeOf(a)), ARGUMENTS(SIGNED(x), SIGNED(y)));
        sum = sum ? LLVMBuildFAdd(builder, sum, part, "") : part;
    }
    return sum;
}

static LLVMValueRef next_packed_bytes(struct instruction *in)
{
    LLVMValueRef value = next_value(in, INTEGER);
    if (LLVMTypeOf(value) != I32 && LLVMTypeOf(value) != LLVMVectorType(I8, 4))
        refuse("a dot product of integers takes four of 8 bits");
    return LLVMBuildBitCast(builder, value, I32, "");
}

enum { SIGNED_SUM = 1, ACCUMULATES = 2 };

/* Without an accumulator, 32 bits hold the exact sum. */
static LLVMValueRef read_integer_dot(struct instruction *in)
{
    bool is_signed = in->opcode->code & SIGNED_SUM;
    LLVMValueRef a = next_packed_bytes(in), b = next_packed_bytes(in);
    if (in->opcode->code & ACCUMULATES) {
        struct argument sum = {.value = next_like(in, I32), .is_unsigned = !is_signed};
        return call_built_in(in->opcode->text, I32, ARGUMENTS(UNSIGNED(a), UNSIGNED(b), sum));
    }
    LLVMValueRef sum = call_built_in(in->opcode->text, I32, ARGUMENTS(UNSIGNED(a), UNSIGNED(b)));
    return LLVMBuildIntCast2(builder, sum, element_type(in->type->ir), is_signed, "");
}

/* The low half of a result, and the carry or the high half. */
static LLVMValueRef read_extended(struct instruction *in)
{
    const struct type *half = member_of(in->type, 1);
    if (in->type->count != 2 || half->kind != INTEGER || member_of(in->type, 0)->stored != half->ir ||
        half->stored != half->ir)
        refuse("the result is not a pair of integers");
    LLVMValueRef a = next_like(in, half->ir), b = next_like(in, half->ir), high;
    LLVMOpcode opcode = (LLVMOpcode)in->opcode->code;
    LLVMValueRef low = LLVMBuildBinOp(builder, opcode, a, b, "");
    if (opcode == LLVMMul) {
        bool is_unsigned = in->opcode->number == SpvOpUMulExtended;
        high = call_built_in(
            "mul_hi", half->ir,
            ARGUMENTS({.value = a, .is_unsigned = is_unsigned}, {.value = b, .is_unsigned = is_unsigned}));
    } else {
        high = LLVMBuildZExt(builder, LLVMBuildICmp(builder, LLVMIntULT, opcode == LLVMAdd ? low : a, b, ""), half->ir,
                             "");
    }
    return LLVMBuildInsertValue(builder, LLVMBuildInsertValue(builder, LLVMConstNull(in->type->ir), low, 0, ""), high,
                                1, "");
}

static LLVMValueRef read_bit_intrinsic(struct instruction *in)
{
    LLVMValueRef base = next_components(in, INTEGER);
    LLVMValueRef result = build_intrinsic(in->opcode->text, TYPES(LLVMTypeOf(base)), VALUES(base));
    return LLVMBuildIntCast2(builder, result, in->type->ir, false, "");
}

/* `code` is the number of operands before the offset and the count. */
static LLVMValueRef read_bit_field(struct instruction *in)
{
    struct argument arguments[4];
    int count = 0;
    for (; count < in->opcode->code + 2; count++)
        arguments[count] = UNSIGNED(count < in->opcode->code ? next_like(in, in->type->ir) : next_unsigned(in, I32));
    return call_built_in(in->opcode->text, in->type->ir, arguments, (size_t)count);
}

static LLVMValueRef read_integer_comparison(struct instruction *in)
{
    LLVMValueRef a = next_value(in, BOOLEAN | INTEGER | POINTER);
    return LLVMBuildICmp(builder, (LLVMIntPredicate)in->opcode->code, a, next_like(in, LLVMTypeOf(a)), "");
}

static LLVMValueRef read_float_comparison(struct instruction *in)
{
    LLVMValueRef a = next_value(in, FLOATING);
    return LLVMBuildFCmp(builder, (LLVMRealPredicate)in->opcode->code, a, next_like(in, LLVMTypeOf(a)), "");
}

/* As llvm.is.fpclass has them, for either sign. */
enum { CLASS_NAN = 0x003, CLASS_INFINITE = 0x204, CLASS_NORMAL = 0x108, CLASS_FINITE = 0x1F8 };

static LLVMValueRef read_class_test(struct instruction *in)
{
    LLVMValueRef a = next_value(in, FLOATING);
    return build_intrinsic("llvm.is.fpclass", TYPES(LLVMTypeOf(a)), VALUES(a, number(I32, (uint64_t)in->opcode->code)));
}

static LLVMValueRef read_sign_test(struct instruction *in)
{
    return is_negative(next_value(in, FLOATING));
}

static LLVMValueRef read_any_or_all(struct instruction *in)
{
    LLVMValueRef vector = next_value(in, BOOLEAN), result = component_of(vector, 0);
    for (unsigned i = 1; i < element_count(LLVMTypeOf(vector)); i++)
        result = LLVMBuildBinOp(builder, (LLVMOpcode)in->opcode->code, result, component_of(vector, i), "");
    return result;
}

#define BINARY(op, kinds, opcode) ROW(op, OPERATION, kinds, read_binary, .code = LLVM##opcode)
#define INTEGER_TEST(op, predicate) ROW(op, OPERATION, BOOLEAN, read_integer_comparison, .code = LLVMInt##predicate)
#define FLOAT_TEST(op, predicate) ROW(op, OPERATION, BOOLEAN, read_float_comparison, .code = LLVMReal##predicate)
#define DOT(op, how, name) ROW(op, OPERATION, INTEGER, read_integer_dot, .code = (how), .text = (name))

const struct opcode arithmetic_opcodes[] = {
    BINARY(IAdd, INTEGER, Add),
    BINARY(ISub, INTEGER, Sub),
    BINARY(IMul, INTEGER, Mul),
    BINARY(UDiv, INTEGER, UDiv),
    BINARY(SDiv, INTEGER, SDiv),
    BINARY(UMod, INTEGER, URem),
    BINARY(SRem, INTEGER, SRem),
    ROW(SMod, OPERATION, INTEGER, read_integer_modulus),
    ROW(SNegate, OPERATION, INTEGER, read_negation),
    ROW(IAddCarry, OPERATION, STRUCT, read_extended, .code = LLVMAdd),
    ROW(ISubBorrow, OPERATION, STRUCT, read_extended, .code = LLVMSub),
    ROW(UMulExtended, OPERATION, STRUCT, read_extended, .code = LLVMMul),
    ROW(SMulExtended, OPERATION, STRUCT, read_extended, .code = LLVMMul),
    DOT(SDot, SIGNED_SUM, "dot_4x8packed_ss_int"),
    DOT(UDot, 0, "dot_4x8packed_uu_uint"),
    DOT(SUDot, SIGNED_SUM, "dot_4x8packed_su_int"),
    DOT(SDotAccSat, SIGNED_SUM | ACCUMULATES, "dot_acc_sat_4x8packed_ss_int"),
    DOT(UDotAccSat, ACCUMULATES, "dot_acc_sat_4x8packed_uu_uint"),
    DOT(SUDotAccSat, SIGNED_SUM | ACCUMULATES, "dot_acc_sat_4x8packed_su_int"),

    BINARY(FAdd, FLOATING, FAdd),
    BINARY(FSub, FLOATING, FSub),
    BINARY(FMul, FLOATING, FMul),
    BINARY(FDiv, FLOATING, FDiv),
    ROW(FRem, OPERATION, FLOATING, read_float_remainder),
    ROW(FMod, OPERATION, FLOATING, read_float_remainder),
    ROW(FNegate, OPERATION, FLOATING, read_negation),
    ROW(VectorTimesScalar, OPERATION, FLOATING, read_vector_times_scalar),
    ROW(Dot, OPERATION, FLOATING, read_dot),

    BINARY(BitwiseAnd, INTEGER | BOOLEAN, And),
    BINARY(BitwiseOr, INTEGER | BOOLEAN, Or),
    BINARY(BitwiseXor, INTEGER | BOOLEAN, Xor),
    ROW(Not, OPERATION, INTEGER, read_not),
    ROW(ShiftLeftLogical, OPERATION, INTEGER, read_shift, .code = LLVMShl),
    ROW(ShiftRightLogical, OPERATION, INTEGER, read_shift, .code = LLVMLShr),
    ROW(ShiftRightArithmetic, OPERATION, INTEGER, read_shift, .code = LLVMAShr),
    ROW(BitCount, OPERATION, INTEGER, read_bit_intrinsic, .text = "llvm.ctpop"),
    ROW(BitReverse, OPERATION, INTEGER, read_bit_intrinsic, .text = "llvm.bitreverse"),
    ROW(BitFieldInsert, OPERATION, INTEGER, read_bit_field, .code = 2, .text = "bitfield_insert"),
    ROW(BitFieldSExtract, OPERATION, INTEGER, read_bit_field, .code = 1, .text = "bitfield_extract_signed"),
    ROW(BitFieldUExtract, OPERATION, INTEGER, read_bit_field, .code = 1, .text = "bitfield_extract_unsigned"),

    BINARY(LogicalAnd, BOOLEAN, And),
    BINARY(LogicalOr, BOOLEAN, Or),
    ROW(LogicalNot, OPERATION, BOOLEAN, read_not),
    ROW(Any, OPERATION, BOOLEAN, read_any_or_all, .code = LLVMOr),
    ROW(All, OPERATION, BOOLEAN, read_any_or_all, .code = LLVMAnd),

    INTEGER_TEST(LogicalEqual, EQ),
    INTEGER_TEST(LogicalNotEqual, NE),
    INTEGER_TEST(PtrEqual, EQ),
    INTEGER_TEST(PtrNotEqual, NE),
    INTEGER_TEST(IEqual, EQ),
    INTEGER_TEST(INotEqual, NE),
    INTEGER_TEST(UGreaterThan, UGT),
    INTEGER_TEST(SGreaterThan, SGT),
    INTEGER_TEST(UGreaterThanEqual, UGE),
    INTEGER_TEST(SGreaterThanEqual, SGE),
    INTEGER_TEST(ULessThan, ULT),
    INTEGER_TEST(SLessThan, SLT),
    INTEGER_TEST(ULessThanEqual, ULE),
    INTEGER_TEST(SLessThanEqual, SLE),
    FLOAT_TEST(FOrdEqual, OEQ),
    FLOAT_TEST(FUnordEqual, UEQ),
    FLOAT_TEST(FOrdNotEqual, ONE),
    FLOAT_TEST(FUnordNotEqual, UNE),
    FLOAT_TEST(FOrdLessThan, OLT),
    FLOAT_TEST(FUnordLessThan, ULT),
    FLOAT_TEST(FOrdGreaterThan, OGT),
    FLOAT_TEST(FUnordGreaterThan, UGT),
    FLOAT_TEST(FOrdLessThanEqual, OLE),
    FLOAT_TEST(FUnordLessThanEqual, ULE),
    FLOAT_TEST(FOrdGreaterThanEqual, OGE),
    FLOAT_TEST(FUnordGreaterThanEqual, UGE),
    FLOAT_TEST(LessOrGreater, ONE),
    FLOAT_TEST(Ordered, ORD),
    FLOAT_TEST(Unordered, UNO),
    ROW(IsNan, OPERATION, BOOLEAN, read_class_test, .code = CLASS_NAN),
    ROW(IsInf, OPERATION, BOOLEAN, read_class_test, .code = CLASS_INFINITE),
    ROW(IsFinite, OPERATION, BOOLEAN, read_class_test, .code = CLASS_FINITE),
    ROW(IsNormal, OPERATION, BOOLEAN, read_class_test, .code = CLASS_NORMAL),
    ROW(SignBitSet, OPERATION, BOOLEAN, read_sign_test),
    {0},
};
