#include "compiler/frontend/spirv/spirv.h"

#include "compiler/frontend/spirv/families.h"
#include "compiler/frontend/spirv/volatile.h"

#include "abi/debugging.h"
#include "abi/protocol.h"

#include <string.h>

/* As clang has them for OpenCL C: see driver/program/language.c. */
#define NEUTRAL_TRIPLE "nvptx64-unknown-unknown"
#define NEUTRAL_LAYOUT "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"

static const struct opcode *const families[] = {
    annotation_opcodes, arithmetic_opcodes, atomic_opcodes,   composite_opcodes, constant_opcodes,
    conversion_opcodes, extended_opcodes,   function_opcodes, group_opcodes,     image_opcodes,
    kernel_opcodes,     line_opcodes,       memory_opcodes,   type_opcodes,      variable_opcodes,
};

static void take_option(const char *option)
{
    enum {
        FINITE = LLVMFastMathNoNaNs | LLVMFastMathNoInfs,
        UNSAFE = LLVMFastMathAll & ~FINITE,
    };
    static const struct {
        const char *option;
        LLVMFastMathFlags flags;
    } loosening[] = {
        {"-cl-mad-enable", LLVMFastMathAllowContract},
        {"-cl-no-signed-zeros", LLVMFastMathNoSignedZeros},
        {"-cl-finite-math-only", FINITE},
        {"-cl-unsafe-math-optimizations", UNSAFE},
        {"-cl-fast-relaxed-math", LLVMFastMathAll},
    };
    for (size_t i = 0; i < COUNT_OF(loosening); i++)
        if (!strcmp(option, loosening[i].option))
            reading.fast_math |= loosening[i].flags;
    reading.flushes_denormals |= !strcmp(option, FLUSH_ATTRIBUTE);
    reading.debugs |= !strcmp(option, DEBUG_ATTRIBUTE);
    reading.unoptimized |= !strcmp(option, UNOPTIMIZED_ATTRIBUTE);
    reading.divides_exactly |= !strcmp(option, "-cl-fp32-correctly-rounded-divide-sqrt");
    reading.uniform_groups |= !strcmp(option, "-cl-uniform-work-group-size");
}

static void note_result(struct instruction *in)
{
    if (in->opcode->form & HAS_TYPE)
        next_word(in);
    in->result = entity_of(next_word(in));
    if (in->result->definition)
        refuse("%%%u is defined twice", in->result->id);
    in->result->definition = in;
}

/* Works out which function and which part of it the instruction is in, from the one before. */
static void note_place(struct instruction *in, const struct instruction *before)
{
    SpvOp number = in->opcode->number;
    if (before && before->opcode->number != SpvOpFunctionEnd) {
        in->function = before->function;
        in->in_body = before->in_body;
    }
    bool needs_function = number == SpvOpFunctionParameter || number == SpvOpLabel || number == SpvOpFunctionEnd;
    if (in->function ? number == SpvOpFunction : needs_function)
        refuse("it is %s a function", in->function ? "inside" : "outside");
    in->in_body |= number == SpvOpLabel;
    if (!(in->opcode->form & (in->in_body ? INSIDE_BODY : OUTSIDE_BODY)))
        refuse("it is %s a function's body", in->in_body ? "inside" : "outside");
    if (number == SpvOpFunction)
        in->function = in->result;
    if (number == SpvOpFunctionParameter)
        list_add(&in->function->parameters, in->result);
}

/* Afterwards any id leads to its definition. */
static struct list split_instructions(const uint32_t *end)
{
    struct list all = {0};
    struct instruction *before = NULL;
    for (const uint32_t *at = reading.words + SPIRV_HEADER_WORDS; at < end; at += spirv_length(at)) {
        struct instruction *in = NEW_ARRAY(struct instruction, 1);
        *in = (struct instruction){.start = at, .next = at + 1, .end = at + spirv_length(at)};
        reading.current = in;
        in->opcode = find_opcode(spirv_opcode(at));
        if (in->opcode->form & HAS_ID)
            note_result(in);
        note_place(in, before);
        list_add(&all, before = in);
    }
    if (before && before->function && before->opcode->number != SpvOpFunctionEnd)
        refuse("the module ends inside a function");
    return all;
}

static bool has_any(const struct list *all, SpvOp number)
{
    for (size_t i = 0; i < all->count; i++)
        if (((const struct instruction *)all->items[i])->opcode->number == number)
            return true;
    return false;
}

static void for_each(const struct list *all, SpvOp number, void (*step)(struct instruction *in))
{
    for (size_t i = 0; i < all->count; i++) {
        struct instruction *in = all->items[i];
        if (in->opcode->number == number) {
            reading.current = in;
            step(in);
        }
    }
}

static void read_all_in(const struct list *all, bool in_body)
{
    for (size_t i = 0; i < all->count; i++)
        if (((const struct instruction *)all->items[i])->in_body == in_body)
            read_instruction(all->items[i]);
}

/* Constants are made by the builder too, which needs some place for what turns out not to be one. */
static void read_declarations(const struct list *all)
{
    LLVMValueRef scratch = LLVMAddFunction(module, "", LLVMFunctionType(LLVMVoidType(), NULL, 0, false));
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(scratch, ""));
    read_all_in(all, false);
    for_each(all, SpvOpVariable, initialize_variable);
    LLVMClearInsertionPosition(builder);
    LLVMDeleteFunction(scratch);
}

static void apply_volatile(const struct list *all)
{
    struct list pointers = {0};
    for (size_t i = 0; i < all->count; i++) {
        const struct entity *result = ((const struct instruction *)all->items[i])->result;
        if (result && result->has[IS_VOLATILE] && result->ir && !LLVMIsNull(result->ir) && is_pointer(result->ir))
            list_add(&pointers, result->ir);
    }
    spread_volatile(&pointers);
}

void read_spirv(struct bytes spirv, const struct list *options)
{
    struct text fault = {0};
    if (!spirv_check_frame(spirv.data, spirv.size, &fault))
        fail("the SPIR-V module cannot be read: %s", text_string(&fault));
    const uint32_t *words = memcpy(allocate(spirv.size, 1), spirv.data, spirv.size);
    reading = (struct reading){.words = words, .bound = words[SPIRV_BOUND_WORD]};
    reading.entities = NEW_ARRAY(struct entity *, reading.bound);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        add_opcodes(families[i]);
    for (size_t i = 0; i < options->count; i++)
        take_option(options->items[i]);

    module = LLVMModuleCreateWithName("spirv");
    LLVMSetTarget(module, NEUTRAL_TRIPLE);
    LLVMSetDataLayout(module, NEUTRAL_LAYOUT);
    struct list all = split_instructions(words + spirv.size / sizeof *words);
    if (!has_any(&all, SpvOpMemoryModel))
        fail("the SPIR-V module has no OpMemoryModel");
    read_declarations(&all);
    begin_lines(has_any(&all, SpvOpLine));
    read_all_in(&all, true);
    end_lines();
    for_each(&all, SpvOpPhi, complete_phi);
    for_each(&all, SpvOpEntryPoint, make_kernel);
    for_each(&all, SpvOpExecutionMode, apply_execution_mode);
    for_each(&all, SpvOpExecutionModeId, apply_execution_mode);
    verify_module("the SPIR-V module is invalid");
    PASS(apply_volatile(&all));
    /* Leaves calls for only those components of the built-in variables that are used. */
    run_passes("function(sroa,instsimplify,simplifycfg),globaldce", NULL);
    for_each_instruction(check_built_in_dissolved);
}
