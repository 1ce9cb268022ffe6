/* Instructions beside their twins in OpenCL C, on the same operands. */
#include "spirv/modules.h"

#include "common/text.h"

#include <math.h>

enum { ITEMS = 64, SLOT = 32 };

struct operands {
    cl_int4 v, u;
    cl_float4 p, q;
    cl_long la, lb;
    double d;
    cl_int a, b, divisor;
    float x, y, odd, odder;
    cl_short s;
    cl_half h;
    cl_char c;
};

#define OPERAND(type, name) {#type, #name, offsetof(struct operands, name)}

static const struct {
    const char *type, *name;
    size_t offset;
} operands[] = {
    OPERAND(int4, v),  OPERAND(int4, u),   OPERAND(float4, p),  OPERAND(float4, q),    OPERAND(long, la),
    OPERAND(long, lb), OPERAND(double, d), OPERAND(int, a),     OPERAND(int, b),       OPERAND(int, divisor),
    OPERAND(float, x), OPERAND(float, y),  OPERAND(float, odd), OPERAND(float, odder), OPERAND(short, s),
    OPERAND(half, h),  OPERAND(char, c),
};

/* In SPIR-V, $ begins the row's own ids, and is its result. Each work-item has 16 bytes of its own in each row, which
 * are compared too: at $char, $int and so on, and in OpenCL C at `own`. %less is a < b, and %signs is v < 0. */
struct twin {
    const char *type, *spirv, *opencl_c, *decoration;
};

static float some_float(uint64_t *state)
{
    return (float)(int32_t)next_random(state) / (1 << 22);
}

static struct operands *make_operands(void)
{
    static const float odd[] = {0, -0.0F, 1, -1, INFINITY, -INFINITY, NAN, 1e-40F};
    struct operands *all = (struct operands *)noise(ITEMS * sizeof *all, 1);
    uint64_t state = 2;
    for (int i = 0; i < ITEMS; i++) {
        struct operands *one = &all[i];
        for (int c = 0; c < 4; c++)
            one->p.s[c] = some_float(&state), one->q.s[c] = some_float(&state);
        one->x = some_float(&state), one->y = some_float(&state), one->d = some_float(&state) / 3.0;
        one->odd = odd[i % 8], one->odder = odd[i / 8];
        one->b = i % 8 ? one->b : one->a;
        one->divisor = i % 2 ? i + 1 : -i - 2;
        one->h &= 0xBFFF;
    }
    return all;
}

static void put_with_own_ids(struct text *text, const char *template, size_t row)
{
    for (; *template; template ++) {
        if (*template == '$')
            text_printf(text, "%%r%zu_", row);
        else
            text_append(text, template, 1);
    }
    text_printf(text, "\n");
}

static const char *stored_type(const struct twin *twin)
{
    return strcmp(twin->type, "bool") ? twin->type : "int";
}

static void put_row(struct text *code, const struct twin *twin, size_t row)
{
    static const char *const targets[] = {"int", "long", "half", "float"};
    put_with_own_ids(code,
                     row ? formatted("$slot = OpPtrAccessChain %%global_char %%r%zu_slot %%row", row - 1)
                         : "$slot = OpPtrAccessChain %global_char %out %own_slot",
                     row);
    put_with_own_ids(code, "$char = OpPtrAccessChain %global_char $slot %sixteen", row);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strstr(twin->spirv, formatted("$%s", targets[i])))
            put_with_own_ids(code, formatted("$%s = OpBitcast %%global_%s $char", targets[i], targets[i]), row);
    put_with_own_ids(code, twin->spirv, row);
    put_with_own_ids(code,
                     formatted("$to = OpBitcast %%global_%s $slot %s", stored_type(twin),
                               stored_type(twin) == twin->type ? "OpStore $to $"
                                                               : "$bit = OpSelect %int $ %i1 %i0  OpStore $to $bit"),
                     row);
}

static struct spirv make_module(const struct twin *twins, size_t count)
{
    struct text decorations = {0}, declarations = {0}, code = {0};
    text_printf(
        &declarations,
        "%%pair = OpTypeStruct %%int %%int  %%generic_int = OpTypePointer Generic %%int\n"
        "%%local_int = OpTypePointer Workgroup %%int  %%input_int = OpTypePointer Input %%int\n"
        "%%lane = OpVariable %%input_int Input  %%zeros = OpConstantNull %%int4  %%sixteen = OpConstant %%int 16\n"
        "%%row = OpConstant %%int %d  %%slot = OpConstant %%long %d  %%stride = OpConstant %%long %zu\n"
        "%%takes_two = OpTypeFunction %%void %%global_char %%global_char\n",
        ITEMS * SLOT, SLOT, sizeof(struct operands));
    text_printf(&decorations, "OpDecorate %%lane BuiltIn SubgroupLocalInvocationId\n");
    text_printf(&code, "%%k = OpFunction %%void None %%takes_two  %%in = OpFunctionParameter %%global_char\n"
                       "%%out = OpFunctionParameter %%global_char  %%entry = OpLabel\n"
                       "%%ids = OpLoad %%long3 %%global_id  %%id = OpCompositeExtract %%long %%ids 0\n"
                       "%%own_slot = OpIMul %%long %%id %%slot  %%skipped = OpIMul %%long %%id %%stride\n"
                       "%%own_operands = OpPtrAccessChain %%global_char %%in %%skipped\n");
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        const char *name = operands[i].name, *type = operands[i].type;
        text_printf(&declarations, "%%offset_%s = OpConstant %%int %zu\n", name, operands[i].offset);
        text_printf(&code, "%%byte_%s = OpPtrAccessChain %%global_char %%own_operands %%offset_%s\n", name, name);
        text_printf(&code, "%%at_%s = OpBitcast %%global_%s %%byte_%s  %%%s = OpLoad %%%s %%at_%s\n", name, type, name,
                    name, type, name);
    }
    text_printf(&code, "%%less = OpSLessThan %%bool %%a %%b  %%signs = OpSLessThan %%bool4 %%v %%zeros\n");
    for (size_t row = 0; row < count; row++) {
        put_row(&code, &twins[row], row);
        put_with_own_ids(&decorations, twins[row].decoration ? twins[row].decoration : "", row);
    }
    text_printf(&code, END);
    struct spirv spirv =
        ASSEMBLE(.decorations = decorations.data, .declarations = declarations.data, .functions = code.data);
    text_free(&decorations);
    text_free(&declarations);
    text_free(&code);
    return spirv;
}

static cl_kernel make_twin(const struct twin *twins, size_t count)
{
    struct text source = {0};
    text_printf(&source,
                "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL FP_CONTRACT OFF\ntypedef struct {");
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        text_printf(&source, "%s %s; ", operands[i].type, operands[i].name);
    text_printf(
        &source,
        "} operands;\n"
        "#define FOLD(type, start, op, name, end) ({ type r = start; for (int j = 0; j < end; j++) r = r op "
        "in[j].name; r; })\n"
        "#define AT(type) ((global type *)own)\n"
        "kernel void k(global operands *in, global char *out) { int id = get_global_id(0); global char *own;\n");
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        text_printf(&source, "%s %s = in[id].%s;\n", operands[i].type, operands[i].name, operands[i].name);
    for (size_t row = 0; row < count; row++)
        text_printf(&source, "own = out + (%zu + id) * %d + 16; *(global %s *)(own - 16) = %s(%s);\n", row * ITEMS,
                    SLOT, stored_type(&twins[row]), stored_type(&twins[row]) == twins[row].type ? "" : "!!",
                    twins[row].opencl_c);
    cl_kernel kernel = make_kernel("-cl-std=CL3.0 -w", formatted("%s}", source.data));
    text_free(&source);
    return kernel;
}

static const char *results_of(cl_kernel kernel, size_t size)
{
    float *contents = test_memory(size);
    uint64_t state = 3;
    for (size_t i = 0; i < size / sizeof *contents; i++)
        contents[i] = some_float(&state);
    cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, size, contents);
    set_buffer(kernel, 0, make_buffer(CL_MEM_COPY_HOST_PTR, ITEMS * sizeof(struct operands), make_operands()));
    set_buffer(kernel, 1, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){ITEMS}, NO_EVENTS));
    read_buffer(out, 0, size, contents);
    return (const char *)contents;
}

static void compare(const struct twin *twins, size_t count)
{
    cl_program program = built(program_of(make_module(twins, count)), NULL);
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    size_t size = count * ITEMS * SLOT;
    const char *got = results_of(kernel, size), *want = results_of(make_twin(twins, count), size);
    for (size_t at = 0; at < size; at += SLOT)
        test_bytes(__FILE__, __LINE__, twins[at / SLOT / ITEMS].spirv, got + at, want + at, SLOT);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

#define OP(type, op, operands, twin, ...) {#type, "$ = Op" #op " %" #type " " operands, twin, "" __VA_ARGS__}
#define STD(type, name, operands, twin) OP(type, ExtInst, "%std " #name " " operands, twin)
#define STEPS(type, spirv, twin) {#type, spirv, twin, NULL}
#define PAIR(op, twin)                                                                                       \
    STEPS(int2,                                                                                              \
          "$p = Op" #op " %pair %a %b  $0 = OpCompositeExtract %int $p 0  $1 = OpCompositeExtract %int $p 1" \
          "  $ = OpCompositeConstruct %int2 $0 $1",                                                          \
          twin)
#define FLOAT_TESTS(op, sign, opposite)                       \
    OP(bool, FOrd##op, "%odd %odder", "odd " #sign " odder"), \
        OP(bool, FUnord##op, "%odd %odder", "!(odd " #opposite " odder)")
#define INTEGER_TESTS(op, sign) \
    OP(bool, S##op, "%a %b", "a " #sign " b"), OP(bool, U##op, "%a %b", "(uint)a " #sign " (uint)b")

DEVICE_TEST_ON(ON_CPU | ON_CUDA, arithmetic_and_conversions_match_opencl_c)
{
    static const struct twin twins[] = {
        OP(int, IAdd, "%a %b", "(uint)a + b"),
        OP(long, ISub, "%la %lb", "(ulong)la - lb"),
        OP(int4, IMul, "%v %u", "as_int4(as_uint4(v) * as_uint4(u))"),
        OP(int, SDiv, "%a %divisor", "a / divisor"),
        OP(int, UDiv, "%a %divisor", "(uint)a / divisor"),
        OP(int, SRem, "%a %divisor", "a % divisor"),
        OP(int, UMod, "%a %divisor", "(uint)a % divisor"),
        OP(int, SMod, "%a %divisor", "a - divisor * (long)floor((double)a / divisor)"),
        OP(char, SNegate, "%c", "-c"),
        PAIR(IAddCarry, "as_int2((ulong)(uint)a + (uint)b)"),
        PAIR(ISubBorrow, "(int2)((uint)a - b, (uint)a < (uint)b)"),
        PAIR(UMulExtended, "as_int2((ulong)(uint)a * (uint)b)"),
        PAIR(SMulExtended, "as_int2((long)a * b)"),
        OP(int, SDot, "%a %b PackedVectorFormat4x8Bit", "dot(as_char4(a), as_char4(b))"),
        OP(long, UDot, "%a %b PackedVectorFormat4x8Bit", "dot(as_uchar4(a), as_uchar4(b))"),
        OP(int, SUDot, "%a %b PackedVectorFormat4x8Bit", "dot(as_char4(a), as_uchar4(b))"),
        OP(int, UDotAccSat, "%a %b %divisor PackedVectorFormat4x8Bit",
           "dot_acc_sat(as_uchar4(a), as_uchar4(b), (uint)divisor)"),
        OP(int, SUDotAccSat, "%a %b %a PackedVectorFormat4x8Bit", "dot_acc_sat(as_char4(a), as_uchar4(b), a)"),
        STEPS(int, "$v = OpUConvert %char4 %v  $ = OpSDotAccSat %int $v $v %a",
              "dot_acc_sat(convert_char4(v), convert_char4(v), a)"),

        OP(float, FAdd, "%x %y", "x + y"),
        OP(float4, FSub, "%p %q", "p - q"),
        OP(half, FMul, "%h %h", "h * h"),
        OP(float, FDiv, "%x %y", "x / y"),
        OP(double, FDiv, "%d %d", "d / d"),
        OP(float, FRem, "%x %y", "fmod(x, y)"),
        OP(float, FMod, "%x %y", "x - y * floor((double)x / y)"),
        OP(float, FNegate, "%x", "-x"),
        OP(float4, VectorTimesScalar, "%p %x", "p * x"),
        OP(float, Dot, "%p %q", "dot(p, q)"),
        STEPS(float, "$m = OpFMul %float %x %y  $ = OpFAdd %float $m %x", "x * y + x"),

        OP(int, BitwiseAnd, "%a %b", "a & b"),
        OP(int, BitwiseOr, "%a %b", "a | b"),
        OP(int, BitwiseXor, "%a %b", "a ^ b"),
        OP(short, Not, "%s", "~s"),
        OP(long, ShiftLeftLogical, "%la %c", "la << c"),
        OP(int, ShiftRightLogical, "%a %lb", "(uint)a >> lb"),
        OP(int4, ShiftRightArithmetic, "%v %u", "v >> u"),
        OP(int, BitCount, "%la", "popcount(la)"),
        OP(short, BitReverse, "%s", "bit_reverse(s)"),
        OP(int4, BitFieldInsert, "%v %u %i3 %i8", "(v & ~0x7F8) | (u << 3 & 0x7F8)"),
        OP(int, BitFieldSExtract, "%a %i3 %i8", "(char)(a >> 3)"),
        OP(long, BitFieldUExtract, "%la %l1 %i8", "(uchar)(la >> 1)"),

        INTEGER_TESTS(LessThan, <),
        INTEGER_TESTS(LessThanEqual, <=),
        INTEGER_TESTS(GreaterThan, >),
        INTEGER_TESTS(GreaterThanEqual, >=),
        OP(bool, IEqual, "%a %b", "a == b"),
        OP(bool, INotEqual, "%a %b", "a != b"),
        FLOAT_TESTS(LessThan, <, >=),
        FLOAT_TESTS(LessThanEqual, <=, >),
        FLOAT_TESTS(GreaterThan, >, <=),
        FLOAT_TESTS(GreaterThanEqual, >=, <),
        OP(bool, FOrdEqual, "%odd %odder", "odd == odder"),
        OP(bool, FUnordEqual, "%odd %odder", "!islessgreater(odd, odder)"),
        OP(bool, FOrdNotEqual, "%odd %odder", "islessgreater(odd, odder)"),
        OP(bool, FUnordNotEqual, "%odd %odder", "odd != odder"),
        OP(bool, Ordered, "%odd %odder", "isordered(odd, odder)"),
        OP(bool, Unordered, "%odd %odder", "isunordered(odd, odder)"),
        OP(bool, IsNan, "%odd", "isnan(odd)"),
        OP(bool, IsInf, "%odd", "isinf(odd)"),
        OP(bool, IsFinite, "%odd", "isfinite(odd)"),
        OP(bool, IsNormal, "%odd", "isnormal(odd)"),
        OP(bool, SignBitSet, "%odd", "signbit(odd)"),
        OP(bool, Any, "%signs", "any(v)"),
        OP(bool, All, "%signs", "all(v)"),
        STEPS(bool, "$n = OpSignBitSet %bool %x  $m = OpLogicalNot %bool $n  $ = OpLogicalEqual %bool $m %less",
              "(x > 0) == (a < b)"),

        OP(int, ConvertFToS, "%x", "(int)x"),
        OP(char, ConvertFToU, "%x", "convert_uchar_sat(x)", "OpDecorate $ SaturatedConversion"),
        OP(int4, ConvertFToS, "%p", "convert_int4_rtn(p)", "OpDecorate $ FPRoundingMode RTN"),
        OP(float, ConvertSToF, "%a", "a"),
        OP(float, ConvertUToF, "%la", "convert_float_rtp((ulong)la)", "OpDecorate $ FPRoundingMode RTP"),
        OP(long, UConvert, "%c", "(uchar)c"),
        OP(long, SConvert, "%c", "c"),
        OP(char, SConvert, "%s", "convert_char_sat(s)", "OpDecorate $ SaturatedConversion"),
        OP(short, SatConvertSToU, "%a", "convert_ushort_sat(a)"),
        OP(int, SatConvertUToS, "%a", "convert_int_sat((uint)a)"),
        OP(half, FConvert, "%d", "d"),
        OP(half, FConvert, "%x", "convert_half_rtz(x)", "OpDecorate $ FPRoundingMode RTZ"),
        OP(int2, Bitcast, "%d", "as_int2(d)"),
        /* OpConvertFToBF16INTEL and back, which this assembler knows only by number. */
        STEPS(float, "OpNop !0x417E4 %short $b %x !0x417E5 %float $ $b\n$next = OpUndef %int",
              "as_float(as_uint(x) + 0x7FFF + (as_uint(x) >> 16 & 1) & 0xFFFF0000)"),

        OP(int4, Select, "%signs %v %u", "v < 0 ? v : u"),
        OP(float4, Select, "%less %p %q", "a < b ? p : q"),
        OP(int4, CompositeInsert, "%a %v 2", "(int4)(v.xy, a, v.w)"),
        STEPS(int4, "$2 = OpCompositeConstruct %int2 %a %b  $ = OpVectorShuffle %int4 $2 %v 5 1 2 0",
              "(int4)(v.w, b, v.x, a)"),
        STEPS(int4, "$2 = OpVectorShuffle %int2 %v %u 7 0  $ = OpCompositeConstruct %int4 %a $2 %b",
              "(int4)(a, u.w, v.x, b)"),
        STEPS(int,
              "$i = OpBitwiseAnd %int %a %i3  $v = OpVectorInsertDynamic %int4 %v %b %i1  $ = OpVectorExtractDynamic "
              "%int $v $i",
              "((int[]){v.x, b, v.z, v.w})[a & 3]"),
        STEPS(int,
              "$g = OpPtrCastToGeneric %generic_int $int  $l = OpGenericCastToPtrExplicit %local_int $g Workgroup"
              "  $n = OpConvertPtrToU %int $l  $s = OpGenericPtrMemSemantics %int $g  $ = OpIAdd %int $n $s",
              "0x200"),
        STEPS(long, "$p = OpBitcast %global_int $slot  $ = OpPtrDiff %long $p $int", "-4"),
    };
    compare(twins, COUNT_OF(twins));
}

#define BOTH_SIGNS(name, operands, as_signed, as_unsigned) \
    STD(int, s_##name, operands, #name as_signed), STD(int, u_##name, operands, #name as_unsigned)
#define OF_TWO(name) BOTH_SIGNS(name, "%a %b", "(a, b)", "((uint)a, (uint)b)")
#define OF_THREE(name) BOTH_SIGNS(name, "%a %b %divisor", "(a, b, divisor)", "((uint)a, (uint)b, (uint)divisor)")
#define ATOMIC(type, op, value, twin) OP(type, Atomic##op, "$" #type " %device %relaxed " value, twin)

DEVICE_TEST_ON(ON_CPU | ON_CUDA, built_in_functions_and_atomics_match_opencl_c)
{
    static const struct twin twins[] = {
        BOTH_SIGNS(abs, "%a", "(a)", "((uint)a)"),
        OF_TWO(abs_diff),
        OF_TWO(add_sat),
        OF_TWO(sub_sat),
        OF_TWO(hadd),
        OF_TWO(rhadd),
        OF_TWO(max),
        OF_TWO(min),
        OF_TWO(mul_hi),
        OF_THREE(mad_hi),
        OF_THREE(mad_sat),
        BOTH_SIGNS(clamp, "%a %i1 %i8", "(a, 1, 8)", "((uint)a, 1U, 8U)"),
        STD(int, s_mad24, "%divisor %divisor %a", "mad24(divisor, divisor, a)"),
        STD(short, s_upsample, "%c %c", "upsample(c, (uchar)c)"),
        STD(char, clz, "%c", "clz(c)"),
        STD(long, rotate, "%la %lb", "rotate(la, lb)"),
        STD(float4, select, "%p %q %v", "select(p, q, v)"),
        STD(float4, shuffle2, "%p %q %v", "shuffle2(p, q, as_uint4(v))"),
        STD(float, fmax_common, "%x %y", "max(x, y)"),
        STD(half, floor, "%h", "floor(h)"),
        STD(float4, cross, "%p %q", "cross(p, q)"),
        STD(int, ilogb, "%d", "ilogb(d)"),
        STD(float, ldexp, "%x %divisor", "ldexp(x, divisor)"),
        STD(float, frexp, "%x $int", "frexp(x, AT(int))"),
        STD(float, fract, "%x $float", "fract(x, AT(float))"),
        STD(float2, vloadn, "%l1 $float 2", "vload2(1, AT(float))"),
        STEPS(float4,
              "$s = OpExtInst %void %std vstore_halfn_r %p %l1 $half RTP  $ = OpExtInst %float4 %std vloada_halfn %l1 "
              "$half 4",
              "vstore_half4_rtp(p, 1, AT(half)), vloada_half4(1, AT(half))"),
        STEPS(float,
              "$s = OpExtInst %void %std vstore_half %d %l1 $half  $ = OpExtInst %float %std vload_half %l1 $half",
              "vstore_half(d, 1, AT(half)), vload_half(1, AT(half))"),
        STEPS(int, "$s = OpExtInst %void %std vstoren %v %l0 $int  $ = OpLoad %int $int",
              "vstore4(v, 0, AT(int)), v.x"),

        ATOMIC(int, IIncrement, "", "atomic_inc(AT(int))"),
        ATOMIC(int, IDecrement, "", "atomic_dec(AT(int))"),
        ATOMIC(long, IAdd, "%la", "atom_add(AT(long), la)"),
        ATOMIC(int, ISub, "%a", "atomic_sub(AT(int), a)"),
        ATOMIC(int, SMin, "%a", "atomic_min(AT(int), a)"),
        ATOMIC(int, UMin, "%a", "atomic_min(AT(uint), a)"),
        ATOMIC(long, SMax, "%la", "atom_max(AT(long), la)"),
        ATOMIC(long, UMax, "%la", "atom_max(AT(ulong), la)"),
        ATOMIC(int, And, "%a", "atomic_and(AT(int), a)"),
        ATOMIC(int, Or, "%a", "atomic_or(AT(int), a)"),
        ATOMIC(int, Xor, "%a", "atomic_xor(AT(int), a)"),
        ATOMIC(float, Exchange, "%x", "atomic_xchg(AT(float), x)"),
        ATOMIC(float, FAddEXT, "%x", "atomic_xchg(AT(float), *AT(float) + x)"),
        ATOMIC(float, FMinEXT, "%x", "atomic_xchg(AT(float), fmin(*AT(float), x))"),
        ATOMIC(float, FMaxEXT, "%x", "atomic_xchg(AT(float), fmax(*AT(float), x))"),
        STEPS(int,
              "OpAtomicStore $int %device %in_order %a  OpMemoryBarrier %device %in_order"
              "  $ = OpAtomicCompareExchange %int $int %device %in_order %relaxed %divisor %b",
              "*AT(int) = a, atomic_cmpxchg(AT(int), b, divisor)"),
        STEPS(bool, "OpAtomicFlagClear $int %device %relaxed  $ = OpAtomicFlagTestAndSet %bool $int %device %in_order",
              "*AT(int) = 1, 0"),
        STEPS(long, "$s = OpBitwiseAnd %int %a %i1  $ = OpAtomicLoad %long $long $s %in_order", "*AT(long)"),
    };
    compare(twins, COUNT_OF(twins));
}

#define LANE "get_sub_group_local_id()"
#define BALLOT "$b = OpGroupNonUniformBallot %int4 %sub_group %less  "

DEVICE_TEST_ON(ON_CPU | ON_CUDA, group_operations_match_opencl_c)
{
    static const struct twin work_group[] = {
        OP(int, GroupIAdd, "%work_group InclusiveScan %a", "FOLD(uint, 0, +, a, id + 1)"),
        OP(char, GroupSMin, "%work_group ExclusiveScan %c", "min(work_group_scan_exclusive_min((int)c), 127)"),
        OP(short, GroupUMax, "%work_group Reduce %s", "work_group_reduce_max((uint)(ushort)s)"),
        OP(long, GroupIMulKHR, "%work_group ExclusiveScan %la", "FOLD(ulong, 1, *, la, id)"),
        OP(int, GroupBitwiseAndKHR, "%work_group ExclusiveScan %a", "FOLD(int, -1, &, a, id)"),
        OP(int, GroupBitwiseXorKHR, "%work_group Reduce %a", "FOLD(int, 0, ^, a, 64)"),
        OP(bool, GroupLogicalOrKHR, "%work_group InclusiveScan %less", "work_group_scan_inclusive_max((int)(a < b))"),
        OP(half, GroupBroadcast, "%work_group %h %i7", "in[7].h"),
        OP(bool, GroupAll, "%work_group %less", "0"),
    };
    static const struct twin sub_group[] = {
        OP(int, Load, "%lane", LANE),
        OP(float, GroupFMax, "%sub_group InclusiveScan %x", "sub_group_scan_inclusive_max(x)"),
        OP(int, GroupIMulKHR, "%sub_group ExclusiveScan %a", "sub_group_non_uniform_scan_exclusive_mul((uint)a)"),
        OP(short, GroupNonUniformSMax, "%sub_group ExclusiveScan %s", "sub_group_non_uniform_scan_exclusive_max(s)"),
        OP(int, GroupNonUniformBitwiseOr, "%sub_group ClusteredReduce %a %i4", "sub_group_clustered_reduce_or(a, 4)"),
        OP(float4, GroupBroadcast, "%sub_group %p %i2", "in[id - " LANE " + 2].p"),
        OP(double, GroupNonUniformShuffleXor, "%sub_group %d %i1", "in[id ^ 1].d"),
        OP(char, GroupNonUniformShuffle, "%sub_group %c %i3", "sub_group_shuffle(c, 3)"),
        OP(int, GroupNonUniformBroadcastFirst, "%sub_group %a", "sub_group_broadcast(a, 0)"),
        OP(int, GroupNonUniformRotateKHR, "%sub_group %a %i1 %i4", "in[(id & ~3) + (id + 1) % 4].a"),
        OP(int, SubgroupShuffleDownINTEL, "%a %b %i1",
           "(" LANE " + 1 < get_max_sub_group_size() ? in[id + 1].a : in[id - " LANE "].b)"),
        OP(int, SubgroupShuffleUpINTEL, "%a %b %i1",
           "(" LANE " ? in[id - 1].b : in[id + get_max_sub_group_size() - 1].a)"),
        STEPS(int2, "$p = OpBitcast %global_int %in  $ = OpSubgroupBlockReadINTEL %int2 $p",
              "(int2)(((global int *)in)[" LANE "], ((global int *)in)[" LANE " + get_max_sub_group_size()])"),
        OP(bool, GroupNonUniformElect, "%sub_group", "!" LANE),
        OP(bool, GroupNonUniformAny, "%sub_group %less", "sub_group_any(a < b)"),
        OP(bool, GroupNonUniformAllEqual, "%sub_group %odder", "sub_group_non_uniform_all_equal(odder)"),
        OP(int4, GroupNonUniformBallot, "%sub_group %less", "as_int4(sub_group_ballot(a < b))"),
        STEPS(int, BALLOT "$ = OpGroupNonUniformBallotBitCount %int %sub_group ExclusiveScan $b",
              "sub_group_scan_exclusive_add((int)(a < b))"),
        STEPS(bool, BALLOT "$ = OpGroupNonUniformBallotBitExtract %bool %sub_group $b %i1",
              "sub_group_broadcast((int)(a < b), 1)"),
        STEPS(
            bool,
            BALLOT
            "OpControlBarrier %sub_group %sub_group %in_order  $ = OpGroupNonUniformInverseBallot %bool %sub_group $b",
            "a < b"),
    };
    compare(work_group, COUNT_OF(work_group));
    compare(sub_group, COUNT_OF(sub_group));
}

/* The reader has them under the names that the assembler has, so it is enough that each finds its overload. */
DEVICE_TEST_ON(ON_CPU, every_math_instruction_is_in_the_kernel_library)
{
    static const struct {
        const char *operands, *names;
    } groups[] = {
        {"%p",
         "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 exp10 expm1 "
         "fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc "
         "half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin "
         "half_sqrt "
         "half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_recip "
         "native_rsqrt native_sin native_sqrt native_tan degrees radians sign normalize fast_normalize"},
        {"%p %q",
         "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder half_divide "
         "half_powr native_divide native_powr step fmin_common"},
        {"%p %q %p", "fma mad mix smoothstep fclamp bitselect"},
        {"%p %v", "pown rootn shuffle"},
        {"%v", "nan"},
        {"%p $char", "modf sincos lgamma_r"},
        {"%p %q $char", "remquo"},
    };
    struct twin twins[128];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const char *name = groups[i].names; *name; name += strcspn(name, " "), name += *name == ' ')
            twins[count++] = (struct twin){.type = "float4",
                                           .spirv = formatted("$ = OpExtInst %%float4 %%std %.*s %s",
                                                              (int)strcspn(name, " "), name, groups[i].operands)};
    OK(clReleaseProgram(built(program_of(make_module(twins, count)), NULL)));
}
