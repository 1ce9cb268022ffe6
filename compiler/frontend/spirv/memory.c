/* Loads, stores, copies and addresses. */
#include "compiler/frontend/spirv/memory.h"

#include "compiler/frontend/spirv/alignment.h"
#include "compiler/frontend/spirv/families.h"

/* A constant with more parts is copied from a table. */
enum { MAX_STORED_PARTS = 32 };

/* Takes one set of memory operands, if there is any. Intel's lists of alias scopes only promise something. */
static struct access next_access(struct instruction *in)
{
    enum {
        WITH_ID = SpvMemoryAccessAliasScopeINTELMaskMask | SpvMemoryAccessNoAliasINTELMaskMask,
        KNOWN = SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask | WITH_ID,
    };
    uint32_t mask = has_more(in) ? next_word(in) : 0;
    if (mask & ~KNOWN)
        refuse("the memory operands 0x%X are not supported", mask & ~KNOWN);
    unsigned alignment = 1;
    if (mask & SpvMemoryAccessAlignedMask && !is_power_of_two(alignment = next_word(in)))
        refuse("the alignment is not a power of two");
    for (int left = __builtin_popcount(mask & WITH_ID); left; left--)
        next_word(in);
    return (struct access){.alignment = alignment,
                           .is_unstated = !(mask & SpvMemoryAccessAlignedMask),
                           .is_volatile = mask & SpvMemoryAccessVolatileMask};
}

static LLVMValueRef described(LLVMValueRef load_or_store, struct access access)
{
    LLVMSetAlignment(load_or_store, access.alignment);
    LLVMSetVolatile(load_or_store, access.is_volatile);
    if (access.is_unstated)
        note_unstated_alignment(load_or_store);
    return load_or_store;
}

static LLVMValueRef read_load(struct instruction *in)
{
    LLVMValueRef load = LLVMBuildLoad2(builder, in->type->stored, next_value(in, POINTER), "");
    return from_stored(described(load, next_access(in)), in->type);
}

static void set_volatile(LLVMValueRef copy, bool is_volatile)
{
    LLVMSetOperand(copy, 3, number(I1, is_volatile));
}

static LLVMValueRef table_of(LLVMValueRef constant)
{
    LLVMValueRef table = LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(constant), "", SPACE_CONSTANT);
    LLVMSetLinkage(table, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(table, true);
    LLVMSetInitializer(table, constant);
    return table;
}

void store_value(LLVMValueRef value, const struct type *type, LLVMValueRef pointer, struct access access)
{
    if (type->parts <= MAX_STORED_PARTS || !LLVMIsConstant(value)) {
        described(LLVMBuildStore(builder, to_stored(value, type), pointer), access);
        return;
    }
    LLVMValueRef size = number(I64, size_of(type->stored)), table = LLVMIsNull(value) ? NULL : table_of(value);
    set_volatile(table ? LLVMBuildMemCpy(builder, pointer, access.alignment, table, variable_alignment(table), size)
                       : LLVMBuildMemSet(builder, pointer, number(I8, 0), size, access.alignment),
                 access.is_volatile);
}

static void check_writable(const struct entity *pointer)
{
    if (pointer->type->storage == SpvStorageClassUniformConstant || pointer->type->storage == SpvStorageClassInput)
        refuse("%%%u points to memory that cannot be written", pointer->id);
}

static LLVMValueRef read_store(struct instruction *in)
{
    const struct entity *pointer = next_entity(in, POINTER), *object = next_entity(in, DATA);
    check_writable(pointer);
    store_value(value_of(object), object->type, value_of(pointer), next_access(in));
    return NULL;
}

/* A single set of operands is for both sides. But LLVM's translator gives the target's alignment there, or the lesser
 * one, by its version, so the source's is not taken on trust. */
static LLVMValueRef read_copy(struct instruction *in)
{
    const struct entity *target = next_entity(in, POINTER), *source = next_entity(in, POINTER);
    check_writable(target);
    const struct type *type = in->opcode->number == SpvOpCopyMemory ? pointee_of(target->type, DATA) : NULL;
    LLVMValueRef size = type ? number(I64, size_of(type->stored)) : next_unsigned(in, I64);
    struct access to = next_access(in), from = next_access(in);
    LLVMValueRef to_address = value_of(target), from_address = value_of(source);
    set_volatile(LLVMBuildMemCpy(builder, to_address, to.alignment, from_address, from.alignment, size),
                 to.is_volatile || from.is_volatile);
    return NULL;
}

static LLVMValueRef next_index(struct instruction *in)
{
    return LLVMBuildIntCast2(builder, next_scalar(in, INTEGER), I64, true, "");
}

enum { IN_BOUNDS = 1, WITH_ELEMENT = 2 };

static LLVMValueRef read_access_chain(struct instruction *in)
{
    const struct entity *base = next_entity(in, POINTER);
    const struct type *whole = pointee_of(base->type, DATA), *type = whole;
    LLVMValueRef *indices = NEW_ARRAY(LLVMValueRef, (size_t)(in->end - in->next) + 1);
    unsigned count = 0;
    indices[count++] = in->opcode->code & WITH_ELEMENT ? next_index(in) : number(I64, 0);
    while (has_more(in)) {
        if (type->kind == STRUCT) {
            uint64_t member = next_constant(in);
            type = member_of(type, member);
            indices[count++] = number(I32, member);
        } else {
            type = type->kind == ARRAY ? type->element : member_of(type, 0);
            indices[count++] = next_index(in);
        }
    }
    /* In a constant, LLVM's translator counts in bytes, and leaves out the cast of the base that would say so. */
    const struct type *target = pointee_of(in->type, DATA);
    if (!in->in_body && count == 1 && target->stored == I8)
        whole = type = target;
    if (target->kind != type->kind || size_of(target->stored) != size_of(type->stored))
        refuse("the result does not point to the type that the indices lead to");
    return (in->opcode->code & IN_BOUNDS ? LLVMBuildInBoundsGEP2 : LLVMBuildGEP2)(builder, whole->stored,
                                                                                  value_of(base), indices, count, "");
}

static LLVMValueRef read_pointer_difference(struct instruction *in)
{
    const struct entity *first = next_entity(in, POINTER);
    LLVMValueRef a = value_of(first), b = next_like(in, first->type->ir);
    LLVMValueRef elements = LLVMBuildPtrDiff2(builder, pointee_of(first->type, DATA)->stored, a, b, "");
    return LLVMBuildIntCast2(builder, elements, element_type(in->type->ir), true, "");
}

const struct opcode memory_opcodes[] = {
    ROW(Load, OPERATION, DATA, read_load),
    ROW(Store, STATEMENT, 0, read_store),
    ROW(CopyMemory, STATEMENT, 0, read_copy),
    ROW(CopyMemorySized, STATEMENT, 0, read_copy),
    ROW(AccessChain, OPERATION, POINTER, read_access_chain),
    ROW(InBoundsAccessChain, OPERATION, POINTER, read_access_chain, .code = IN_BOUNDS),
    ROW(PtrAccessChain, OPERATION, POINTER, read_access_chain, .code = WITH_ELEMENT),
    ROW(InBoundsPtrAccessChain, OPERATION, POINTER, read_access_chain, .code = IN_BOUNDS | WITH_ELEMENT),
    ROW(PtrDiff, OPERATION, INTEGER, read_pointer_difference),
    {0},
};
