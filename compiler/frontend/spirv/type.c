#include "compiler/frontend/spirv/families.h"

#include "compiler/frontend/spirv/alignment.h"

/* So that no size overflows. */
#define MAX_PARTS UINT32_MAX
enum { MAX_MEMBERS = 16383 };

static LLVMValueRef declare(struct instruction *in, struct type type)
{
    if (type.depth > MAX_NESTING)
        refuse("types are nested deeper than the limit of %d", MAX_NESTING);
    if (type.parts > MAX_PARTS)
        refuse("the type has more parts than the limit of %u", MAX_PARTS);
    type.stored = type.stored ? type.stored : type.ir;
    type.parts = max_size(type.parts, 1);
    struct type *kept = NEW_ARRAY(struct type, 1);
    *kept = type;
    in->result->type = kept;
    return NULL;
}

static LLVMValueRef read_void(struct instruction *in)
{
    return declare(in, (struct type){.kind = VOID, .ir = LLVMVoidType(), .name = "void"});
}

static LLVMValueRef read_bool(struct instruction *in)
{
    return declare(in, (struct type){.kind = BOOLEAN, .ir = I1, .stored = I8, .name = "bool"});
}

/* LLVM's optimizer makes up widths of its own, and DPC++ passes them on. */
static LLVMValueRef read_integer(struct instruction *in)
{
    static const char *const names[] = {"char", "short", "int", "long"};
    uint32_t bits = next_word(in);
    if (bits < 2 || bits > 64)
        refuse("integers of %u bits are not supported", bits);
    return declare(in, (struct type){.kind = INTEGER,
                                     .ir = LLVMIntType(bits),
                                     .stored = bits < 8 ? I8 : NULL,
                                     .name = names[(bits > 8) + (bits > 16) + (bits > 32)]});
}

static LLVMValueRef read_float(struct instruction *in)
{
    uint32_t bits = next_word(in);
    if ((bits != 16 && bits != 32 && bits != 64) || has_more(in))
        refuse("this floating-point format of %u bits is not supported", bits);
    LLVMTypeRef types[] = {LLVMHalfType(), LLVMFloatType(), LLVMDoubleType()};
    static const char *const names[] = {"half", "float", "double"};
    return declare(in, (struct type){.kind = FLOATING, .ir = types[bits / 32], .name = names[bits / 32]});
}

static LLVMValueRef read_vector(struct instruction *in)
{
    const struct type *component = next_type(in, BOOLEAN | NUMBER);
    uint32_t count = next_word(in);
    if (component->count || count < 2 || count > 16 || (count != 3 && !is_power_of_two(count)))
        refuse("a vector has 2, 3, 4, 8 or 16 scalars");
    return declare(in, (struct type){.kind = component->kind,
                                     .ir = LLVMVectorType(component->ir, count),
                                     .stored = LLVMVectorType(component->stored, count),
                                     .count = count,
                                     .element = component,
                                     .name = format_string("%s%u", component->name, count)});
}

static LLVMValueRef read_array(struct instruction *in)
{
    const struct type *element = next_type(in, DATA);
    uint64_t count = min_size(next_constant(in), (uint64_t)MAX_PARTS + 1);
    return declare(in, (struct type){.kind = ARRAY,
                                     .ir = LLVMArrayType2(element->stored, count),
                                     .count = count,
                                     .parts = count * element->parts,
                                     .depth = element->depth + 1,
                                     .element = element,
                                     .name = element->name});
}

/* Takes the remaining operands as the members of `type`. */
static void next_members(struct instruction *in, struct type *type)
{
    type->count = (uint64_t)(in->end - in->next);
    if (type->count > MAX_MEMBERS)
        refuse("there are more members or parameters than the limit of %d", MAX_MEMBERS);
    type->members = NEW_ARRAY(const struct type *, type->count);
    for (size_t i = 0; i < type->count; i++) {
        type->members[i] = next_type(in, DATA);
        type->parts += type->members[i]->parts;
        type->depth = (unsigned)max_size(type->depth, type->members[i]->depth + 1);
    }
}

static LLVMValueRef read_struct(struct instruction *in)
{
    struct type type = {.kind = STRUCT, .name = in->result->name ? in->result->name : "struct"};
    next_members(in, &type);
    LLVMTypeRef *members = NEW_ARRAY(LLVMTypeRef, type.count);
    for (size_t i = 0; i < type.count; i++)
        members[i] = type.members[i]->stored;
    type.ir = LLVMStructCreateNamed(LLVMGetGlobalContext(), "");
    LLVMStructSetBody(type.ir, members, (unsigned)type.count, in->result->has[IS_PACKED]);
    if (in->result->has[IS_PACKED])
        note_packed_struct();
    return declare(in, type);
}

static LLVMValueRef read_opaque(struct instruction *in)
{
    return declare(in, (struct type){.kind = OPAQUE, .ir = LLVMVoidType(), .name = next_string(in)});
}

static enum address_space space_for(uint32_t storage)
{
    switch (storage) {
    case SpvStorageClassCrossWorkgroup:
    case SpvStorageClassDeviceOnlyINTEL:
    case SpvStorageClassHostOnlyINTEL:
        return SPACE_GLOBAL;
    case SpvStorageClassWorkgroup:
        return SPACE_LOCAL;
    case SpvStorageClassUniformConstant:
        return SPACE_CONSTANT;
    case SpvStorageClassFunction:
    case SpvStorageClassGeneric:
    case SpvStorageClassInput:
        return SPACE_GENERIC;
    default:
        refuse("the storage class %u is not supported", storage);
    }
}

static LLVMValueRef read_pointer(struct instruction *in)
{
    uint32_t storage = next_word(in);
    LLVMTypeRef ir = pointer_type(space_for(storage));
    return declare(
        in, (struct type){.kind = POINTER, .ir = ir, .pointee = next_word(in), .storage = storage, .name = "void*"});
}

/* Its LLVM type depends on each function's decorations. */
static LLVMValueRef read_function_type(struct instruction *in)
{
    struct type type = {.kind = FUNCTION, .ir = LLVMVoidType(), .element = next_type(in, DATA | VOID), .name = "void"};
    check_value_size(type.element);
    next_members(in, &type);
    for (size_t i = 0; i < type.count; i++)
        check_value_size(type.members[i]);
    return declare(in, type);
}

static LLVMValueRef read_image(struct instruction *in)
{
    static const char *const names[][2] = {
        [SpvDim1D] = {"image1d", "image1d_array"},
        [SpvDim2D] = {"image2d", "image2d_array"},
        [SpvDim3D] = {"image3d"},
        [SpvDimBuffer] = {"image1d_buffer"},
    };
    next_type(in, VOID | NUMBER);
    uint32_t dimensions = next_word(in), depth = next_word(in), arrayed = next_word(in), multisampled = next_word(in);
    if (dimensions >= COUNT_OF(names) || arrayed > 1 || !names[dimensions][arrayed] || depth == 1 || multisampled)
        refuse("this kind of image is not supported");
    next_word(in); /* whether it is sampled, */
    next_word(in); /* and its format: neither is known in OpenCL */
    uint32_t access = next_word(in);
    if (access > SpvAccessQualifierReadWrite)
        refuse("%u is not an access qualifier", access);
    return declare(
        in, (struct type){
                .kind = IMAGE, .ir = pointer_type(SPACE_GLOBAL), .access = access, .name = names[dimensions][arrayed]});
}

static LLVMValueRef read_sampler(struct instruction *in)
{
    return declare(in, (struct type){.kind = SAMPLER, .ir = pointer_type(SPACE_CONSTANT), .name = "sampler_t"});
}

static LLVMValueRef read_sampled_image(struct instruction *in)
{
    const struct type *image = next_type(in, IMAGE);
    LLVMTypeRef pair = LLVMStructType(TYPES(image->ir, pointer_type(SPACE_CONSTANT)), false);
    return declare(in, (struct type){.kind = SAMPLED_IMAGE, .ir = pair, .element = image, .name = "void"});
}

static LLVMValueRef read_event(struct instruction *in)
{
    return declare(in, (struct type){.kind = EVENT, .ir = pointer_type(SPACE_GENERIC), .name = "event_t"});
}

const struct opcode type_opcodes[] = {
    ROW(TypeVoid, DECLARATION, 0, read_void),
    ROW(TypeBool, DECLARATION, 0, read_bool),
    ROW(TypeInt, DECLARATION, 0, read_integer),
    ROW(TypeFloat, DECLARATION, 0, read_float),
    ROW(TypeVector, DECLARATION, 0, read_vector),
    ROW(TypeArray, DECLARATION, 0, read_array),
    ROW(TypeStruct, DECLARATION, 0, read_struct),
    ROW(TypeOpaque, DECLARATION, 0, read_opaque),
    ROW(TypePointer, DECLARATION, 0, read_pointer),
    ROW(TypeForwardPointer, NOTE, 0, NULL),
    ROW(TypeFunction, DECLARATION, 0, read_function_type),
    ROW(TypeImage, DECLARATION, 0, read_image),
    ROW(TypeSampler, DECLARATION, 0, read_sampler),
    ROW(TypeSampledImage, DECLARATION, 0, read_sampled_image),
    ROW(TypeEvent, DECLARATION, 0, read_event),
    {0},
};
