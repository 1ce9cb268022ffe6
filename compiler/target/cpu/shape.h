/* How a value differs between *lanes*: work-items that are neighbours in x, and run in one SIMD instruction.
 *
 * A shape speaks only of the *valid* lanes, which are active and do not hold poison. LLVM's flags promise nothing for
 * the others, and the first lane may be one of those. So "the first lane's value" is the one that fits the valid lanes,
 * and not always what the first work-item would compute. */
#pragma once

#include "compiler/target/cpu/flow.h"

enum shape_kind {
    SHAPE_UNSET, /* only while the analysis runs */
    SHAPE_UNIFORM,
    SHAPE_LINEAR, /* lane i holds the first lane's value plus i * stride, with wrap-around */
    SHAPE_LIKELY, /* linear if a test at run time says so, as when a narrower number did not wrap between the lanes */
    SHAPE_VARYING,
};

/* What makes a result linear, given that its first operand is. */
enum lane_test {
    /* Of the operand, between the lanes. */
    TEST_NO_SIGNED_WRAP = 1,
    TEST_NO_UNSIGNED_WRAP = 2,
    /* The results of the outer lanes are as far apart as the stride says, which for some operations settles the rest.
     */
    TEST_ENDS = 4,
};

struct shape {
    enum shape_kind kind;
    int64_t stride;
    /* Between the valid lanes. Only the second also holds from the first lane up to them. */
    bool no_signed_wrap, no_unsigned_wrap;
    unsigned tests;
};

/* `shapes` has an element for each value. */
struct shape shape_in(const struct flow *flow, const struct shape *shapes, LLVMValueRef value);
/* The most that can be said of a value that is either. */
struct shape merge_shapes(struct shape a, struct shape b);
/* For anything but a phi. With a `width` of 0, the lanes are all the work-items of a group. */
struct shape shape_of_result(const struct flow *flow, const struct shape *shapes, LLVMValueRef instruction,
                             unsigned width);

/* Whether an extension of a value of this shape can go by its sign alone, and needs no test. */
bool extends_by_sign(LLVMValueRef extension, struct shape operand);

/* Whether it is a load or store that is neither atomic nor volatile. */
bool is_plain_access(LLVMValueRef instruction);
/* Whether it is an atomic or volatile read whose result is used: it learns what other work-items are doing. */
bool is_observing_read(LLVMValueRef instruction);
/* Of a load or store. */
LLVMValueRef address_of(LLVMValueRef instruction);
/* Whether doing it once is the same as doing it for each work-item, given the same operands. */
bool is_repeatable(LLVMValueRef instruction);
/* Whether it only tells the optimizer something. */
bool is_hint(LLVMValueRef instruction);

/* The room that each work-item's copy of a private variable takes. */
uint64_t private_size(LLVMValueRef alloca);
/* From one lane's copy to the next. Less than the size if it is interleaved. */
uint64_t private_stride(LLVMValueRef alloca);
/* Metadata that says so. */
#define ELEMENT_SIZE_NOTE "ferry.element_size"
