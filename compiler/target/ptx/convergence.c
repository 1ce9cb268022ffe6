#include "compiler/target/ptx/convergence.h"

#include "abi/sub_groups.h"
#include "compiler/ir/ir.h"

struct node {
    LLVMBasicBlockRef block; /* NULL for the end of the function */
    struct list successors, predecessors;
    struct node *join; /* the nearest that all ways from here lead through; NULL if none leads to the end */
    size_t rank;       /* it rises toward the end */
    bool seen, asks;
    const struct node *visitor;
    LLVMValueRef rejoining; /* a variable with the lanes that meet here */
};

static void connect(struct node *from, struct node *to)
{
    list_add(&from->successors, to);
    list_add(&to->predecessors, from);
}

static void rank_backward(struct node *node, struct list *order)
{
    if (node->seen)
        return;
    node->seen = true;
    for (size_t i = 0; i < node->predecessors.count; i++)
        rank_backward(node->predecessors.items[i], order);
    node->rank = order->count;
    list_add(order, node);
}

static struct node *common_join(struct node *a, struct node *b)
{
    while (a && a != b) {
        if (a->rank < b->rank)
            a = a->join;
        else
            b = b->join;
    }
    return b;
}

/* The immediate post-dominators, by iteration. */
static void find_joins(struct node *end)
{
    struct list order = {0};
    rank_backward(end, &order);
    end->join = end;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 1; i < order.count; i++) {
            struct node *node = order.items[order.count - 1 - i], *join = NULL;
            for (size_t k = 0; k < node->successors.count; k++) {
                struct node *next = node->successors.items[k];
                join = next->join ? common_join(join, next) : join;
            }
            changed |= join != node->join;
            node->join = join;
        }
    }
}

/* A node for each block, and then the end. */
static struct node *read_graph(LLVMValueRef function)
{
    size_t count = 0;
    struct node *nodes = NEW_ARRAY(struct node, LLVMCountBasicBlocks(function) + 1);
    struct map numbers = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        map_set(&numbers, block, count);
        nodes[count++].block = block;
    }
    for (struct node *node = nodes; node->block; node++) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(node->block); at; at = LLVMGetNextInstruction(at))
            node->asks |= calls(at, SUB_GROUP_ACTIVE);
        LLVMValueRef last = LLVMGetBasicBlockTerminator(node->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
            connect(node, &nodes[map_get(&numbers, LLVMGetSuccessor(last, i))]);
        if (!node->successors.count)
            connect(node, &nodes[count]);
    }
    find_joins(&nodes[count]);
    return nodes;
}

static bool is_asked_before_join(const struct node *branch, const struct node *from)
{
    for (size_t i = 0; i < from->successors.count; i++) {
        struct node *next = from->successors.items[i];
        if (next == branch->join || next->visitor == branch)
            continue;
        next->visitor = branch;
        if (next->asks || is_asked_before_join(branch, next))
            return true;
    }
    return false;
}

/* Other branches cost nothing. */
static struct list branches_that_matter(LLVMValueRef function)
{
    struct list branches = {0};
    for (struct node *node = read_graph(function); node->block; node++)
        if (node->successors.count > 1 && is_asked_before_join(node, node))
            list_add(&branches, node);
    return branches;
}

static LLVMValueRef build_ballot(LLVMValueRef mask, LLVMValueRef predicate)
{
    return build_call("llvm.nvvm.vote.ballot.sync", I32, VALUES(mask, predicate));
}

static void build_union(LLVMValueRef variable, LLVMValueRef lanes)
{
    build_store(LLVMBuildOr(builder, build_load(I32, variable, 4), lanes, ""), variable, 4);
}

static void rejoin(struct node *join, LLVMValueRef mask)
{
    join->rejoining = build_variable(I32, 4);
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(join->rejoining));
    build_store(number(I32, 0), join->rejoining, 4);

    LLVMPositionBuilderBefore(builder, first_after_phis(join->block));
    build_union(mask, build_load(I32, join->rejoining, 4));
    build_store(number(I32, 0), join->rejoining, 4);
}

static void split(const struct node *node, LLVMValueRef mask)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
    if (!LLVMIsABranchInst(branch))
        fail("assembly that jumps cannot lead to a sub-group function");
    bool meets_again = node->join && node->join->block;
    if (meets_again && !node->join->rejoining)
        rejoin(node->join, mask);
    LLVMPositionBuilderBefore(builder, branch);
    LLVMValueRef lanes = build_load(I32, mask, 4), condition = LLVMGetCondition(branch);
    if (meets_again)
        build_union(node->join->rejoining, lanes);
    LLVMValueRef taken = build_ballot(lanes, condition);
    build_store(LLVMBuildSelect(builder, condition, taken, LLVMBuildXor(builder, lanes, taken, ""), ""), mask, 4);
}

static void track(LLVMValueRef function)
{
    struct list branches = branches_that_matter(function), code = instructions_of(function);
    LLVMPositionBuilderBefore(builder, first_instruction(function));
    LLVMValueRef mask = build_variable(I32, 4);
    build_store(build_ballot(LLVMConstAllOnes(I32), number(I1, 1)), mask, 4);
    for (size_t i = 0; i < branches.count; i++)
        split(branches.items[i], mask);
    for (size_t i = 0; i < code.count; i++) {
        if (calls(code.items[i], SUB_GROUP_ACTIVE)) {
            LLVMPositionBuilderBefore(builder, code.items[i]);
            replace_instruction(code.items[i], build_load(I32, mask, 4));
        }
    }
}

/* LLVM gives structure only to code with a single way out. */
static void return_from_dead_ends(LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        if (LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(block))) {
            LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
            LLVMPositionBuilderAtEnd(builder, block);
            LLVMBuildRetVoid(builder);
        }
    }
}

void track_active_lanes(LLVMTargetMachineRef machine)
{
    struct list entries = callers_of(SUB_GROUP_ACTIVE), branching = {0};
    for (size_t i = 0; i < entries.count; i++) {
        LLVMValueRef entry = entries.items[i];
        if (branches_that_matter(entry).count) {
            return_from_dead_ends(entry);
            list_add(&branching, entry);
        }
    }
    /* Without it, the ways of `a || b` would not join before the end of the whole statement. */
    run_passes_on(&branching, "lower-switch,mergereturn,fix-irreducible,unify-loop-exits,structurizecfg", machine);
    for (size_t i = 0; i < entries.count; i++)
        track(entries.items[i]);
    run_passes_on(&entries, "mem2reg,early-cse,instcombine<no-verify-fixpoint>,simplifycfg", machine);
}
