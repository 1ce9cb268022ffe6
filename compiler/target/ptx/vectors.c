#include "compiler/target/ptx/vectors.h"

#include "compiler/target/ptx/opaque.h"

/* LLVM 19 makes one aligned access of any load of sixteen chars. Other types it splits as their alignment demands. */
static void respect_alignment(LLVMValueRef load)
{
    if (!LLVMIsALoadInst(load) || LLVMTypeOf(load) != LLVMVectorType(I8, 16) || LLVMGetAlignment(load) >= 16)
        return;
    LLVMPositionBuilderBefore(builder, load);
    LLVMValueRef words = build_load(LLVMVectorType(I32, 4), LLVMGetOperand(load, 0), access_alignment(load));
    LLVMSetVolatile(words, LLVMGetVolatile(load));
    replace_instruction(load, LLVMBuildBitCast(builder, words, LLVMTypeOf(load), ""));
}

/* The back end would access just that element of a vector in memory, and forget which address space it lies in. */
static void select_element(LLVMValueRef instruction)
{
    bool inserts = LLVMIsAInsertElementInst(instruction);
    LLVMValueRef index =
        inserts || LLVMIsAExtractElementInst(instruction) ? LLVMGetOperand(instruction, 1 + inserts) : NULL;
    if (!index || LLVMIsAConstantInt(index))
        return;
    LLVMValueRef vector = LLVMGetOperand(instruction, 0), result = inserts ? vector : NULL;
    LLVMPositionBuilderBefore(builder, instruction);
    index = LLVMBuildIntCast2(builder, index, I32, false, "");
    for (unsigned i = 0; i < element_count(LLVMTypeOf(vector)); i++) {
        LLVMValueRef at = number(I32, i), element = LLVMBuildExtractElement(builder, vector, at, "");
        LLVMValueRef chosen = LLVMBuildICmp(builder, LLVMIntEQ, index, at, "");
        if (inserts)
            result = LLVMBuildInsertElement(
                builder, result, LLVMBuildSelect(builder, chosen, LLVMGetOperand(instruction, 1), element, ""), at, "");
        else
            result = result ? LLVMBuildSelect(builder, chosen, element, result, "") : element;
    }
    replace_instruction(instruction, result);
}

/* The back end makes one operation of a load and the widening of its eight or sixteen reals, and then forgets to
 * convert them. The GPU converts one at a time in any case. */
static void widen_by_elements(LLVMValueRef cast)
{
    LLVMTypeRef type = LLVMTypeOf(cast);
    if (!LLVMIsAFPExtInst(cast) || element_count(type) <= 4)
        return;
    LLVMPositionBuilderBefore(builder, cast);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < element_count(type); i++) {
        LLVMValueRef at = number(I32, i), narrow = LLVMBuildExtractElement(builder, LLVMGetOperand(cast, 0), at, "");
        result =
            LLVMBuildInsertElement(builder, result, LLVMBuildFPExt(builder, narrow, element_type(type), ""), at, "");
    }
    replace_instruction(cast, result);
}

static bool is_packed(LLVMTypeRef type)
{
    return is_vector_type(type) && (element_type(type) == I8 || element_type(type) == LLVMInt16Type());
}

static bool concerns_packed(LLVMValueRef instruction)
{
    return is_packed(LLVMTypeOf(instruction)) ||
           (LLVMGetNumOperands(instruction) && is_packed(LLVMTypeOf(LLVMGetOperand(instruction, 0))));
}

static bool has_packed_vectors(LLVMValueRef function)
{
    for (LLVMValueRef at = first_instruction(function); at; at = next_instruction(at))
        if (concerns_packed(at))
            return true;
    return false;
}

/* LLVM's scalarizer takes whole functions. So an instruction that is to stay as it is leaves its function meanwhile,
 * and a volatile load holds its place. Adds both to the list. */
static void set_aside(LLVMValueRef instruction, struct list *pairs)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMPositionBuilderBefore(builder, LLVMIsAPHINode(instruction) ? first_after_phis(block) : instruction);
    LLVMValueRef holder = build_load(LLVMTypeOf(instruction), LLVMConstNull(pointer_type(SPACE_GLOBAL)), 1);
    LLVMSetVolatile(holder, true);
    LLVMReplaceAllUsesWith(instruction, holder);
    LLVMInstructionRemoveFromParent(instruction);
    list_add(pairs, instruction);
    list_add(pairs, holder);
}

static void put_back(LLVMValueRef instruction, LLVMValueRef holder)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(holder);
    LLVMPositionBuilderBefore(builder, LLVMIsAPHINode(instruction) ? LLVMGetFirstInstruction(block) : holder);
    LLVMInsertIntoBuilder(builder, instruction);
    replace_instruction(holder, instruction);
}

static void set_aside_other_vectors(LLVMValueRef function, struct list *pairs)
{
    struct list code = instructions_of(function);
    for (size_t i = 0; i < code.count; i++) {
        LLVMValueRef at = code.items[i];
        /* Those that only move elements are split, so that no vector is built just to be taken apart again. */
        bool computes = !LLVMIsALoadInst(at) && !LLVMIsAInsertElementInst(at) && !LLVMIsAShuffleVectorInst(at);
        if (computes && is_vector_type(LLVMTypeOf(at)) && !LLVMIsATerminatorInst(at) && !concerns_packed(at))
            set_aside(at, pairs);
    }
}

/* The back end packs two shorts or four chars into a register, and then lacks some of the operations on them. From
 * other vectors it makes better code if they stay whole. */
static void split_packed_vectors(LLVMTargetMachineRef machine)
{
    struct list functions = defined_functions(), chosen = {0}, pairs = {0};
    for (size_t i = 0; i < functions.count; i++)
        if (has_packed_vectors(functions.items[i]))
            list_add(&chosen, functions.items[i]);
    for (size_t i = 0; i < chosen.count; i++)
        set_aside_other_vectors(chosen.items[i], &pairs);
    run_passes_on(&chosen, "scalarizer", machine);
    for (size_t i = 0; i < pairs.count; i += 2)
        put_back(pairs.items[i], pairs.items[i + 1]);
}

static LLVMValueRef build_pair(LLVMValueRef halves, unsigned word)
{
    LLVMValueRef indices = LLVMConstVector(VALUES(number(I32, 2 * word), number(I32, 2 * word + 1)));
    return LLVMBuildShuffleVector(builder, halves, LLVMGetPoison(LLVMTypeOf(halves)), indices, "");
}

static void store_as_words(LLVMValueRef store, LLVMTypeRef type)
{
    LLVMValueRef words = LLVMGetPoison(type);
    for (unsigned i = 0; i < element_count(type); i++) {
        LLVMValueRef word = LLVMBuildBitCast(builder, build_pair(LLVMGetOperand(store, 0), i), I32, "");
        words = LLVMBuildInsertElement(builder, words, build_opaque(word, I32), number(I32, i), "");
    }
    LLVMSetOperand(store, 0, words);
}

static void load_as_words(LLVMValueRef load, LLVMTypeRef type)
{
    LLVMValueRef words = build_load(type, LLVMGetOperand(load, 0), access_alignment(load)), pairs[2], indices[4];
    for (unsigned i = 0; i < COUNT_OF(pairs); i++) {
        LLVMValueRef word = LLVMBuildExtractElement(builder, words, number(I32, i), "");
        pairs[i] = LLVMBuildBitCast(builder, word, LLVMVectorType(LLVMHalfType(), 2), "");
    }
    for (unsigned i = 0; i < COUNT_OF(indices); i++)
        indices[i] = number(I32, i);
    if (LLVMGetMetadata(load, metadata_kind("invariant.load")))
        set_metadata(words, "invariant.load", NULL, 0);
    replace_instruction(
        load, LLVMBuildShuffleVector(builder, pairs[0], pairs[1], LLVMConstVector(indices, COUNT_OF(indices)), ""));
}

/* The back end moves four halves in a register each, though it computes on pairs. It would undo a plain cast. */
static void keep_halves_paired(LLVMValueRef access)
{
    LLVMValueRef value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : LLVMIsALoadInst(access);
    if (!value || LLVMTypeOf(value) != LLVMVectorType(LLVMHalfType(), 4) || LLVMGetVolatile(access) ||
        access_alignment(access) < sizeof(uint32_t))
        return;
    LLVMPositionBuilderBefore(builder, access);
    (value == access ? load_as_words : store_as_words)(access, LLVMVectorType(I32, 2));
}

void legalize_vectors(LLVMTargetMachineRef machine)
{
    PASS(for_each_instruction(respect_alignment));
    PASS(for_each_instruction(select_element));
    PASS(for_each_instruction(widen_by_elements));
    PASS(split_packed_vectors(machine));
    PASS(for_each_instruction(keep_halves_paired));
}
