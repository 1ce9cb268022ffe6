/* What the families of instructions share: the table of ids, and taking operands with their checks. */
#pragma once

#include "common/spirv.h"
#include "compiler/ir/ir.h"

/* Of types within types, and of declarations that refer to later ones. */
enum { MAX_NESTING = 255 };
/* The scalars and vectors in a value that is computed. LLVM takes minutes over larger ones. */
enum { MAX_VALUE_PARTS = 16384 };

/* A vector has the kind of its components. */
enum kind {
    VOID = 1 << 0,
    BOOLEAN = 1 << 1,
    INTEGER = 1 << 2,
    FLOATING = 1 << 3,
    POINTER = 1 << 4,
    ARRAY = 1 << 5,
    STRUCT = 1 << 6,
    IMAGE = 1 << 7,
    SAMPLER = 1 << 8,
    SAMPLED_IMAGE = 1 << 9,
    EVENT = 1 << 10,
    OPAQUE = 1 << 11,
    FUNCTION = 1 << 12,

    NUMBER = INTEGER | FLOATING,
    PLAIN = BOOLEAN | NUMBER | POINTER,
    DATA = PLAIN | ARRAY | STRUCT | IMAGE | SAMPLER | SAMPLED_IMAGE | EVENT,
    ANY_KIND = DATA | VOID | OPAQUE | FUNCTION,
};

struct type {
    enum kind kind;
    LLVMTypeRef ir;
    LLVMTypeRef stored; /* in memory and within aggregates, where a bool takes a byte */
    uint64_t count;     /* of components, elements, members or parameters */
    uint64_t parts;     /* all the scalars and vectors in it */
    unsigned depth;
    const struct type *element;  /* also a function's result, and a sampled image's image */
    const struct type **members; /* also a function's parameters */
    uint32_t pointee;            /* an id, since it may be declared later */
    SpvStorageClass storage;
    SpvAccessQualifier access;
    const char *name; /* as OpenCL C has it, but an image's lacks its "_t" */
};

/* The decorations that matter. */
enum fact {
    BUILT_IN,
    ROUNDING,
    FAST_MATH,
    ALIGNMENT,
    ATTRIBUTES, /* a bit for each SpvFunctionParameterAttribute */
    LINKAGE,
    IS_CONSTANT,
    IS_PACKED,
    IS_VOLATILE,
    IS_RESTRICT,
    SATURATES,
    NO_CONTRACTION,
    NO_SIGNED_WRAP,
    NO_UNSIGNED_WRAP,
    FACTS
};

/* What an id stands for. */
struct entity {
    uint32_t id;
    struct instruction *definition;
    const char *name; /* from OpName, or the text of a string or of an imported set's name */
    const char *linkage_name;
    bool has[FACTS];
    uint32_t operand[FACTS];
    const struct type *type; /* the one that it declares, or that of its value */
    LLVMValueRef ir;
    bool is_undefined;                                         /* a constant that is OpUndef throughout */
    LLVMValueRef (*build_at_use)(const struct entity *entity); /* in place of `ir` */
    struct list parameters;                                    /* a function's entities */
    struct list kernels;                                       /* what its entry points have become */
};

/* A *body* runs from a function's first label to its end. */
enum form {
    HAS_ID = 1,
    HAS_TYPE = 2,
    OUTSIDE_BODY = 4,
    INSIDE_BODY = 8,
    CONVERTS = 16,

    NOTE = OUTSIDE_BODY,
    DECLARATION = HAS_ID | OUTSIDE_BODY,
    GLOBAL = HAS_TYPE | DECLARATION,
    STATEMENT = INSIDE_BODY,
    OPERATION = HAS_TYPE | HAS_ID | STATEMENT,
};

/* A row of a family's table, which ends with an empty one. */
struct opcode {
    const char *name;
    SpvOp number;
    unsigned form, result_kinds;
    int code; /* with `text`, it tells rows with the same `read` apart */
    const char *text;
    /* Takes the operands after the result, and returns its value if it has one. NULL for what has no effect. */
    LLVMValueRef (*read)(struct instruction *in);
};

#define ROW(op, how, kinds, ...) \
    {.name = "Op" #op, .number = SpvOp##op, .form = (how), .result_kinds = (kinds), .read = __VA_ARGS__}

struct instruction {
    const struct opcode *opcode;
    const uint32_t *start, *next, *end;
    struct entity *result, *function;
    const struct type *type; /* the result's */
    bool in_body;
    enum { UNREAD, BEING_READ, READ } state;
};

/* All that is known of the module so far. */
extern struct reading {
    const uint32_t *words;
    uint32_t bound;
    struct entity **entities;
    struct map opcodes;
    struct map own_functions; /* those that it defines, even before they have a body */
    const struct instruction *current;
    unsigned depth;
    LLVMFastMathFlags fast_math; /* what the options allow everywhere */
    bool flushes_denormals, divides_exactly, uniform_groups, debugs, unoptimized;
} reading;

/* Fails, and names the current instruction. */
_Noreturn void refuse(const char *format, ...) PRINTF_LIKE(1, 2);

void add_opcodes(const struct opcode *table);
const struct opcode *find_opcode(uint32_t number);
/* Does nothing the second time. */
void read_instruction(struct instruction *in);

/* It need not be defined yet. */
struct entity *entity_of(uint32_t id);
/* Reads the declaration first if it comes later. */
struct entity *defined_entity(uint32_t id);
bool is_defined_by(const struct entity *entity, SpvOp opcode);
const struct type *type_of(uint32_t id, unsigned kinds);
/* The entity's value where the builder is. */
LLVMValueRef value_of(const struct entity *entity);

/* Operands. Each of these refuses one that is missing or does not fit. */

bool has_more(const struct instruction *in);
uint32_t next_word(struct instruction *in);
/* One word, or two for an integer type of over 32 bits. */
uint64_t next_literal(struct instruction *in, LLVMTypeRef type);
const char *next_string(struct instruction *in);
const struct type *next_type(struct instruction *in, unsigned kinds);
const struct entity *next_entity(struct instruction *in, unsigned kinds); /* one with a value */
LLVMValueRef next_value(struct instruction *in, unsigned kinds);
LLVMValueRef next_like(struct instruction *in, LLVMTypeRef type);
/* With as many components as the result has. */
LLVMValueRef next_components(struct instruction *in, unsigned kinds);
LLVMValueRef next_scalar(struct instruction *in, unsigned kinds);
/* A scalar integer of any width, as an unsigned one of this type. */
LLVMValueRef next_unsigned(struct instruction *in, LLVMTypeRef type);
/* The id of an integer constant. */
uint64_t next_constant(struct instruction *in);

/* Types */

const struct type *pointee_of(const struct type *pointer, unsigned kinds);
const struct type *member_of(const struct type *composite, uint64_t index);
void check_value_size(const struct type *type);
/* The scalar, in as many components as `shape` has. */
LLVMTypeRef shaped_like(LLVMTypeRef scalar, LLVMTypeRef shape);
LLVMTypeRef integers_like(LLVMTypeRef type);
LLVMValueRef to_stored(LLVMValueRef value, const struct type *type);
LLVMValueRef from_stored(LLVMValueRef stored, const struct type *type);
/* These two take a scalar for its own one component. */
LLVMValueRef component_of(LLVMValueRef value, unsigned index);
LLVMValueRef with_component(LLVMValueRef value, unsigned index, LLVMValueRef component);
