#include "compiler/target/cpu/emitter.h"

#include "compiler/ir/versions.h"

enum { MAX_INTERLEAVING = 4 };
/* What a core streams in a few times the latency of memory. */
#define PREFETCH_DISTANCE (2 * KIB)
/* With more loads, a kernel reads mostly what its neighbours have read, and prefetches would only take their slots. */
enum { MOST_PREFETCHED_LOADS = 4 };

static bool has_whole_bytes(LLVMTypeRef type)
{
    return bits_of(element_type(type)) == 8 * size_of(element_type(type));
}

enum access_way access_way(LLVMValueRef instruction, struct shape address)
{
    LLVMTypeRef type = accessed_type(instruction);
    int64_t size = (int64_t)bits_of(type) / 8, element = (int64_t)size_of(element_type(type));
    if (address.kind == SHAPE_VARYING || !has_whole_bytes(type))
        return WAY_SCATTERED;
    if (address.stride == size)
        return WAY_CONTIGUOUS;
    if (LLVMIsAStoreInst(instruction))
        return WAY_SCATTERED;
    if (!address.stride)
        return WAY_BROADCAST;
    bool near = address.stride >= -MAX_INTERLEAVING * size && address.stride <= MAX_INTERLEAVING * size;
    return near && address.stride % element == 0 ? WAY_INTERLEAVED : WAY_SCATTERED;
}

/* LLVM's masked intrinsics: loads, stores, gathers and scatters. */
static LLVMValueRef emit_masked(struct emitter *emitter, LLVMValueRef instruction, LLVMValueRef address)
{
    LLVMTypeRef type = wide_type(emitter, accessed_type(instruction));
    LLVMValueRef mask = emitter->mask ? build_stretch(emitter->mask, element_count(accessed_type(instruction)))
                                      : LLVMConstAllOnes(wide_type(emitter, I1));
    if (LLVMIsALoadInst(instruction))
        return build_masked_load(type, address, mask);
    build_masked_store(all_lanes(emitter, LLVMGetOperand(instruction, 0)), address, mask);
    return NULL;
}

/* The next work-items are the next to use the lines that follow. In a loop, this one's next round would be. */
static bool is_streamed(const struct flow *flow, const struct value *value)
{
    return LLVMIsALoadInst(value->ir) && space_of(address_of(value->ir)) == SPACE_GLOBAL &&
           flow->blocks[value->block].loop == NONE;
}

/* The processor's own prefetcher falls behind where a loop keeps it from seeing the next loads. Without one it keeps
 * up, and the prefetches would cost a fifth of the speed on cached data. */
static bool repays_prefetch(const struct emitter *emitter, LLVMValueRef instruction)
{
    const struct flow *flow = emitter->flow;
    const struct plan *plan = emitter->group->plan;
    bool is_whole_kernel = plan->region_count == 1 && !emitter->group->arguments;
    if (!plan->tuned || !is_whole_kernel || !is_streamed(flow, &flow->values[value_number(flow, instruction)]))
        return false;
    size_t loads = 0;
    bool has_loop = false;
    for (const struct value *value = flow->values;
         value < flow->values + flow->value_count && loads <= MOST_PREFETCHED_LOADS; value++) {
        loads += is_streamed(flow, value);
        has_loop |= value->block != NONE && flow->blocks[value->block].loop != NONE;
    }
    return has_loop && loads <= MOST_PREFETCHED_LOADS;
}

static void prefetch_ahead(LLVMValueRef address, uint64_t bytes)
{
    enum { FOR_READING = 0, INTO_ALL_CACHES = 3, DATA = 1 };
    for (uint64_t at = 0; at + CACHE_LINE <= bytes; at += CACHE_LINE)
        build_intrinsic("llvm.prefetch", TYPES(LLVMTypeOf(address)),
                        VALUES(build_offset(address, number(I64, PREFETCH_DISTANCE + at)), number(I32, FOR_READING),
                               number(I32, INTO_ALL_CACHES), number(I32, DATA)));
}

static LLVMValueRef emit_contiguous(struct emitter *emitter, LLVMValueRef instruction, LLVMValueRef address)
{
    if (emitter->mask)
        return emit_masked(emitter, instruction, address);
    if (repays_prefetch(emitter, instruction))
        prefetch_ahead(address, emitter->width * size_of(LLVMTypeOf(instruction)));
    if (LLVMIsALoadInst(instruction))
        return build_load(wide_type(emitter, LLVMTypeOf(instruction)), address, 1);
    build_store(all_lanes(emitter, LLVMGetOperand(instruction, 0)), address, 1);
    return NULL;
}

/* Loads everything from the lowest lane to the highest, gaps included, and picks the lanes out. */
static LLVMValueRef emit_interleaved(const struct emitter *emitter, LLVMTypeRef type, LLVMValueRef address,
                                     int64_t stride)
{
    int count = (int)element_count(type), step = (int)(stride / (int64_t)size_of(element_type(type)));
    int last = (int)emitter->width - 1, lowest = step < 0 ? step * last : 0,
        span = (step < 0 ? -step : step) * last + count;
    if (step < 0)
        address = build_offset(address, number(I64, (uint64_t)(stride * last)));
    int total = count * (last + 1), *indices = NEW_ARRAY(int, (size_t)total);
    for (int i = 0; i < total; i++)
        indices[i] = i / count * step + i % count - lowest;
    return build_shuffle(build_load(LLVMVectorType(element_type(type), (unsigned)span), address, 1), NULL, indices,
                         (unsigned)total);
}

static LLVMValueRef emit_scattered(struct emitter *emitter, LLVMValueRef instruction)
{
    LLVMTypeRef type = accessed_type(instruction);
    bool loads = LLVMIsALoadInst(instruction);
    LLVMValueRef address = address_of(instruction);
    enum shape_kind kind = shape_of(emitter, address).kind;
    if (loads && !is_vector_type(type) && has_whole_bytes(type) && (emitter->mask || kind == SHAPE_VARYING))
        return emit_masked(emitter, instruction, all_lanes(emitter, address));
    if (emitter->mask)
        return emit_lane_by_lane(emitter, instruction);
    LLVMValueRef *parts = NEW_ARRAY(LLVMValueRef, emitter->width);
    /* Of stores to one place, only the last shows. */
    for (unsigned i = !loads && kind == SHAPE_UNIFORM ? emitter->width - 1 : 0; i < emitter->width; i++)
        parts[i] = copy_instruction(emitter, instruction, number(I32, i));
    return loads ? build_concatenation(parts, emitter->width) : NULL;
}

static LLVMValueRef emit_regular(struct emitter *emitter, LLVMValueRef instruction, enum access_way way)
{
    LLVMValueRef address = first_lane(emitter, address_of(instruction));
    if (way == WAY_CONTIGUOUS)
        return emit_contiguous(emitter, instruction, address);
    if (way == WAY_BROADCAST)
        return build_linear(emitter, build_load(LLVMTypeOf(instruction), address, 1), 0);
    return emit_interleaved(emitter, LLVMTypeOf(instruction), address,
                            shape_of(emitter, address_of(instruction)).stride);
}

LLVMValueRef emit_access(struct emitter *emitter, LLVMValueRef instruction)
{
    enum access_way way = access_way(instruction, shape_of(emitter, address_of(instruction)));
    if (way == WAY_SCATTERED || (way == WAY_INTERLEAVED && emitter->mask))
        return emit_scattered(emitter, instruction);
    LLVMValueRef linear = lanes_of(emitter, address_of(instruction)).linear;
    if (!linear)
        return emit_regular(emitter, instruction, way);

    LLVMBasicBlockRef quick = new_block(), slow = new_block(), after = new_block();
    build_likely_branch(linear, quick, slow);
    LLVMPositionBuilderAtEnd(builder, quick);
    LLVMValueRef quick_result = emit_regular(emitter, instruction, way);
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, slow);
    LLVMValueRef slow_result = emit_lane_by_lane(emitter, instruction);
    slow = LLVMGetInsertBlock(builder);
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
    return quick_result ? build_phi(quick_result, quick, slow_result, slow) : NULL;
}
