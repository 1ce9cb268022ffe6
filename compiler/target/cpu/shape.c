#include "compiler/target/cpu/shape.h"

#include "abi/sub_groups.h"

#include <stdlib.h>

enum { MAX_LANES = 64 };
#define MAX_STRIDE ((int64_t)1 << 48)

static const struct shape uniform = {SHAPE_UNIFORM, 0, true, true, 0}, varying = {.kind = SHAPE_VARYING};

struct shape shape_in(const struct flow *flow, const struct shape *shapes, LLVMValueRef value)
{
    size_t number = value_number(flow, value);
    return number == NONE ? uniform : shapes[number];
}

static enum shape_kind weaker(enum shape_kind a, enum shape_kind b)
{
    return a > b ? a : b;
}

struct shape merge_shapes(struct shape a, struct shape b)
{
    if (!a.kind || !b.kind)
        return a.kind ? a : b;
    enum shape_kind kind = weaker(a.kind, b.kind);
    if (kind == SHAPE_VARYING || a.stride != b.stride)
        return varying;
    return (struct shape){kind, a.stride, a.no_signed_wrap && b.no_signed_wrap,
                          a.no_unsigned_wrap && b.no_unsigned_wrap, b.tests};
}

bool is_plain_access(LLVMValueRef instruction)
{
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) && !LLVMGetVolatile(instruction) &&
           LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

bool is_observing_read(LLVMValueRef instruction)
{
    return LLVMGetFirstUse(instruction) &&
           (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
            (LLVMIsALoadInst(instruction) && !is_plain_access(instruction)));
}

LLVMValueRef address_of(LLVMValueRef instruction)
{
    return LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) != NULL);
}

bool is_hint(LLVMValueRef instruction)
{
    return calls(instruction, "llvm.lifetime") || calls(instruction, "llvm.assume") ||
           calls(instruction, "llvm.experimental.noalias");
}

bool is_repeatable(LLVMValueRef instruction)
{
    enum { MAY_WRITE = 0x2AAAAAAA }; /* the "mod" bit of each kind of location */
    switch (opcode_of(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        return is_plain_access(instruction);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return false;
    case LLVMCall: {
        LLVMValueRef callee = callee_of(instruction);
        LLVMAttributeRef memory = callee ? get_attribute(callee, LLVMAttributeFunctionIndex, "memory") : NULL;
        return LLVMIsAMemCpyInst(instruction) || LLVMIsAMemSetInst(instruction) ||
               (memory && !(LLVMGetEnumAttributeValue(memory) & MAY_WRITE));
    }
    default:
        return true;
    }
}

struct rule {
    const struct flow *flow;
    const struct shape *shapes;
    LLVMValueRef ir;
    unsigned width;
    struct shape a, b; /* of the first two operands */
};

static bool constant_operand(const struct rule *rule, int64_t *constant)
{
    LLVMValueRef operand = LLVMGetOperand(rule->ir, 1);
    *constant = LLVMIsAConstantInt(operand) ? LLVMConstIntGetSExtValue(operand) : 0;
    return LLVMIsAConstantInt(operand);
}

/* Where all numbers rise from lane to lane, the first lane cannot overflow unless the valid ones do. */
static struct shape arithmetic(const struct rule *rule, int64_t stride)
{
    bool disjoint = opcode_of(rule->ir) == LLVMOr;
    bool rising = rule->a.stride >= 0 && rule->b.stride >= 0 && stride >= 0 && opcode_of(rule->ir) != LLVMSub;
    return (struct shape){
        .kind = weaker(rule->a.kind, rule->b.kind),
        .stride = stride,
        .no_signed_wrap = rule->a.no_signed_wrap && rule->b.no_signed_wrap && (disjoint || LLVMGetNSW(rule->ir)),
        .no_unsigned_wrap =
            rule->a.no_unsigned_wrap && rule->b.no_unsigned_wrap && rising && (disjoint || LLVMGetNUW(rule->ir)),
    };
}

static struct shape scaled(const struct rule *rule, int64_t factor)
{
    int64_t stride;
    return __builtin_mul_overflow(rule->a.stride, factor, &stride) ? varying : arithmetic(rule, stride);
}

static enum lane_test wrap_test(bool is_signed)
{
    return is_signed ? TEST_NO_SIGNED_WRAP : TEST_NO_UNSIGNED_WRAP;
}

/* For operations that keep a value linear only if it does not wrap between the first lane and the valid ones. */
static struct shape unwrapped(const struct rule *rule, bool is_signed, int64_t stride)
{
    bool known = !rule->a.stride || (!is_signed && rule->a.no_unsigned_wrap);
    return (struct shape){known ? rule->a.kind : SHAPE_LIKELY, stride, true, !is_signed,
                          known ? 0 : wrap_test(is_signed)};
}

bool extends_by_sign(LLVMValueRef extension, struct shape operand)
{
    return operand.no_signed_wrap &&
           (LLVMIsASExtInst(extension) ||
            (LLVMIsAZExtInst(extension) && LLVMGetNNeg(extension) && !operand.no_unsigned_wrap));
}

static struct shape extended(const struct rule *rule)
{
    if (extends_by_sign(rule->ir, rule->a))
        return (struct shape){.kind = rule->a.kind, .stride = rule->a.stride, .no_signed_wrap = true};
    return unwrapped(rule, opcode_of(rule->ir) == LLVMSExt, rule->a.stride);
}

/* For operations that have this stride over long stretches of their first operand: quotients, remainders and clamps.
 * `stretch` is how long, where that is known. The outer lanes decide, valid or not, so no flag spares a test. */
static struct shape piecewise(const struct rule *rule, bool is_signed, int64_t stride, int64_t stretch)
{
    if (rule->b.kind != SHAPE_UNIFORM || (stretch && llabs(rule->a.stride) * rule->width > stretch))
        return varying;
    unsigned tests = wrap_test(is_signed) | TEST_ENDS;
    return (struct shape){SHAPE_LIKELY, stride, is_signed || !stride, !is_signed || !stride, tests};
}

static struct shape divided(const struct rule *rule, LLVMOpcode opcode)
{
    int64_t divisor;
    if (constant_operand(rule, &divisor) && divisor <= 0)
        return varying;
    /* Rows that are no multiple of the width break often. */
    int64_t stretch = divisor % rule->width ? divisor / 8 + 1 : divisor;
    bool remainder = opcode == LLVMSRem || opcode == LLVMURem;
    return piecewise(rule, opcode == LLVMSDiv || opcode == LLVMSRem, remainder ? rule->a.stride : 0, stretch);
}

static struct shape shifted_right(const struct rule *rule, int64_t bits)
{
    if (bits < 1 || bits > 48)
        return varying;
    int64_t unit = (int64_t)1 << bits;
    bool is_signed = opcode_of(rule->ir) == LLVMAShr;
    return rule->a.stride % unit ? piecewise(rule, is_signed, 0, unit)
                                 : unwrapped(rule, is_signed, rule->a.stride / unit);
}

static struct shape masked(const struct rule *rule, int64_t mask)
{
    int64_t lowest_bit = (int64_t)((uint64_t)mask & -(uint64_t)mask);
    if (mask <= 0 || mask == INT64_MAX || !is_power_of_two((size_t)mask + 1))
        return lowest_bit > 0 ? piecewise(rule, false, 0, lowest_bit) : varying;
    /* A wrap of the operand does not show in its low bits. */
    struct shape low_bits = piecewise(rule, false, rule->a.stride, mask + 1);
    return low_bits.kind == SHAPE_VARYING ? varying
                                          : (struct shape){SHAPE_LIKELY, low_bits.stride, true, true, TEST_ENDS};
}

static struct shape clamped(const struct rule *rule)
{
    bool is_signed = calls(rule->ir, "llvm.smin.") || calls(rule->ir, "llvm.smax.");
    if (!is_signed && !calls(rule->ir, "llvm.umin.") && !calls(rule->ir, "llvm.umax."))
        return varying;
    return piecewise(rule, is_signed, rule->a.stride, 0);
}

static struct shape address(const struct rule *rule)
{
    struct shape result = {.kind = rule->a.kind, .stride = rule->a.stride};
    LLVMTypeRef type = LLVMGetGEPSourceElementType(rule->ir);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(rule->ir); i++) {
        LLVMValueRef index = LLVMGetOperand(rule->ir, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind)
            type = LLVMStructGetTypeAtIndex(type, (unsigned)LLVMConstIntGetZExtValue(index));
        else if (i > 1)
            type = LLVMGetElementType(type);
        struct shape shape = shape_in(rule->flow, rule->shapes, index);
        int64_t step;
        if (__builtin_mul_overflow(shape.stride, size_of(type), &step) ||
            __builtin_add_overflow(result.stride, step, &result.stride) || (shape.stride && LLVMTypeOf(index) != I64))
            return varying;
        result.kind = weaker(result.kind, shape.kind);
    }
    return result;
}

static struct shape linear_result(const struct rule *rule)
{
    struct shape a = rule->a, b = rule->b;
    int64_t constant;
    switch (opcode_of(rule->ir)) {
    case LLVMOr:
        return LLVMGetIsDisjoint(rule->ir) ? arithmetic(rule, a.stride + b.stride) : varying;
    case LLVMAdd:
        return arithmetic(rule, a.stride + b.stride);
    case LLVMSub:
        return arithmetic(rule, a.stride - b.stride);
    case LLVMMul:
        return constant_operand(rule, &constant) || (!a.stride && !b.stride) ? scaled(rule, constant) : varying;
    case LLVMShl:
        return constant_operand(rule, &constant) && constant >= 0 && constant < 48
                   ? scaled(rule, (int64_t)1 << constant)
                   : varying;
    case LLVMXor:
        return constant_operand(rule, &constant) && constant == -1
                   ? (struct shape){.kind = a.kind, .stride = -a.stride, .no_signed_wrap = a.no_signed_wrap}
                   : varying;
    case LLVMLShr:
    case LLVMAShr:
        return constant_operand(rule, &constant) ? shifted_right(rule, constant) : varying;
    case LLVMAnd:
        return constant_operand(rule, &constant) ? masked(rule, constant) : varying;
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
        return divided(rule, opcode_of(rule->ir));
    case LLVMCall:
        return clamped(rule);
    case LLVMSExt:
    case LLVMZExt:
        return extended(rule);
    case LLVMTrunc:
        return (struct shape){.kind = a.kind,
                              .stride = a.stride,
                              .no_signed_wrap = a.no_signed_wrap && LLVMGetNSW(rule->ir),
                              .no_unsigned_wrap = a.no_unsigned_wrap && a.stride >= 0 && LLVMGetNUW(rule->ir)};
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast:
        return bits_of(LLVMTypeOf(LLVMGetOperand(rule->ir, 0))) == 64
                   ? (struct shape){.kind = a.kind, .stride = a.stride}
                   : varying;
    case LLVMFreeze:
        return (struct shape){.kind = a.kind, .stride = a.stride};
    case LLVMGetElementPtr:
        return address(rule);
    case LLVMSelect: {
        struct shape either = merge_shapes(b, shape_in(rule->flow, rule->shapes, LLVMGetOperand(rule->ir, 2)));
        either.tests = 0;
        return a.kind == SHAPE_UNIFORM ? either : varying;
    }
    default:
        return varying;
    }
}

/* Whether the lanes of a linear value of this type span less than half of its range. */
static bool stride_fits(LLVMValueRef value, int64_t stride)
{
    uint64_t bits = bits_of(LLVMTypeOf(value));
    return stride > -MAX_STRIDE && stride < MAX_STRIDE &&
           (bits == 64 || llabs(stride) * MAX_LANES < (int64_t)1 << (bits - 1));
}

static bool can_be_linear(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return is_pointer(value) ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && bits_of(type) >= 8 && bits_of(type) <= 64);
}

static bool is_same_in_sub_group(const struct flow *flow, const struct shape *shapes, LLVMValueRef call, unsigned width)
{
    if (calls(call, SUB_GROUP_SHUFFLE))
        return shape_in(flow, shapes, LLVMGetOperand(call, 1)).kind == SHAPE_UNIFORM;
    if (!calls(call, SUB_GROUP_SCAN))
        return true;
    LLVMValueRef cluster = LLVMGetOperand(call, 4);
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, 3)) == SCAN_REDUCTION && LLVMIsAConstantInt(cluster) &&
           LLVMConstIntGetZExtValue(cluster) >= width;
}

struct shape shape_of_result(const struct flow *flow, const struct shape *shapes, LLVMValueRef instruction,
                             unsigned width)
{
    if (LLVMIsAAllocaInst(instruction))
        return width ? (struct shape){.kind = SHAPE_LINEAR, .stride = (int64_t)private_stride(instruction)} : varying;
    if (calls(instruction, SUB_GROUP_CALL))
        return width && is_same_in_sub_group(flow, shapes, instruction, width) ? uniform : varying;
    enum shape_kind weakest = SHAPE_UNIFORM;
    struct shape operands[2] = {uniform, uniform};
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        struct shape shape = shape_in(flow, shapes, LLVMGetOperand(instruction, (unsigned)i));
        weakest = weaker(weakest, shape.kind);
        if (i < 2)
            operands[i] = shape;
    }
    if (weakest == SHAPE_UNIFORM)
        return is_repeatable(instruction) ? uniform : varying;
    if (weakest == SHAPE_VARYING || !can_be_linear(instruction))
        return varying;
    struct shape result = linear_result(&(struct rule){flow, shapes, instruction, width, operands[0], operands[1]});
    return result.kind != SHAPE_VARYING && stride_fits(instruction, result.stride) ? result : varying;
}

uint64_t private_size(LLVMValueRef alloca)
{
    return round_up(variable_size(alloca), variable_alignment(alloca));
}

uint64_t private_stride(LLVMValueRef alloca)
{
    LLVMValueRef note = LLVMGetMetadata(alloca, metadata_kind(ELEMENT_SIZE_NOTE));
    return note ? LLVMConstIntGetZExtValue(LLVMGetOperand(note, 0)) : private_size(alloca);
}
