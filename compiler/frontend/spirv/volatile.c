#include "compiler/frontend/spirv/volatile.h"

#include "compiler/ir/debug_info.h"

#include <string.h>

#define MARK "ferry.volatile"

struct spread {
    struct list values; /* that may hold such an address, or are functions that may return one */
    struct map seen;
    bool is_in_memory;
};

static void reach(struct spread *spread, LLVMValueRef value)
{
    if (map_add(&spread->seen, value))
        list_add(&spread->values, value);
}

static void make_volatile(LLVMValueRef access)
{
    enum { FLAG_OF_COPY = 3 };
    if (LLVMIsAMemIntrinsic(access))
        LLVMSetOperand(access, FLAG_OF_COPY, number(I1, true));
    else
        LLVMSetVolatile(access, true);
}

/* Once an address has been stored, any that is loaded may be the same. */
static void reach_loaded_addresses(struct spread *spread)
{
    spread->is_in_memory = true;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        for (LLVMValueRef at = first_instruction(function); at; at = next_instruction(at))
            if ((LLVMIsALoadInst(at) && (is_pointer(at) || is_aggregate(LLVMTypeOf(at)))) || LLVMIsAIntToPtrInst(at))
                reach(spread, at);
}

static void follow(struct spread *spread, LLVMValueRef value, LLVMValueRef user)
{
    unsigned operands[2], addresses = address_operands(user, operands);
    for (unsigned i = 0; i < addresses; i++)
        if (LLVMGetOperand(user, operands[i]) == value)
            make_volatile(user);
    LLVMValueRef callee = callee_of(user);
    bool is_stored = LLVMIsAGlobalVariable(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value);
    if (is_stored && !spread->is_in_memory) {
        reach_loaded_addresses(spread);
    } else if (callee && callee != value && !LLVMIsDeclaration(callee)) {
        for (unsigned i = 0; i < min_size(LLVMCountParams(callee), LLVMGetNumArgOperands(user)); i++)
            if (LLVMGetOperand(user, i) == value)
                reach(spread, LLVMGetParam(callee, i));
    } else if (LLVMIsAReturnInst(user)) {
        reach(spread, function_of(user));
    } else if (!is_stored && !addresses && !LLVMIsACmpInst(user) && (!callee || callee == value || is_pointer(user))) {
        reach(spread, user);
    }
}

static void spread_from(const struct list *pointers)
{
    struct spread spread = {0};
    for (size_t i = 0; i < pointers->count; i++)
        reach(&spread, pointers->items[i]);
    for (size_t i = 0; i < spread.values.count; i++)
        for (LLVMUseRef use = LLVMGetFirstUse(spread.values.items[i]); use; use = LLVMGetNextUse(use))
            follow(&spread, spread.values.items[i], LLVMGetUser(use));
}

/* The linker drops what a declaration says of itself, so variables at program scope are in a list of the module's. */
static void mark(LLVMValueRef pointer)
{
    if (LLVMIsAInstruction(pointer)) {
        set_metadata(pointer, MARK, NULL, 0);
    } else if (LLVMIsAArgument(pointer)) {
        LLVMValueRef function = LLVMGetParamParent(pointer);
        unsigned position = 0;
        while (LLVMGetParam(function, position) != pointer)
            position++;
        LLVMAddAttributeAtIndex(function, position + 1,
                                LLVMCreateStringAttribute(LLVMGetGlobalContext(), MARK, strlen(MARK), "", 0));
    } else {
        LLVMAddNamedMetadataOperand(module, MARK, LLVMMDNode(&pointer, 1));
    }
}

static void add_marked_variables(struct list *pointers)
{
    struct list nodes = named_metadata(MARK);
    for (size_t i = 0; i < nodes.count; i++) {
        LLVMValueRef variable = NULL; /* where it has been deleted */
        if (LLVMGetMDNodeNumOperands(nodes.items[i]) == 1)
            LLVMGetMDNodeOperands(nodes.items[i], &variable);
        if (variable)
            list_add(pointers, variable);
    }
}

void spread_volatile_after_link(void)
{
    struct list pointers = {0};
    add_marked_variables(&pointers);
    unsigned kind = metadata_kind(MARK);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            if (has_string_attribute(function, i + 1, MARK))
                list_add(&pointers, LLVMGetParam(function, i));
        for (LLVMValueRef at = first_instruction(function); at; at = next_instruction(at))
            if (LLVMGetMetadata(at, kind))
                list_add(&pointers, at);
    }
    spread_from(&pointers);
}

/* Unoptimized code keeps every pointer in a variable. Those go first, or all accesses would become volatile, but only
 * after the variables that must stay have been marked. */
void spread_volatile(const struct list *pointers)
{
    struct list in_bodies = {0}, lasting = {0};
    for (size_t i = 0; i < pointers->count; i++) {
        mark(pointers->items[i]);
        list_add(LLVMIsAInstruction(pointers->items[i]) ? &in_bodies : &lasting, pointers->items[i]);
    }
    spread_from(&in_bodies);
    if (lasting.count)
        run_passes("function(sroa)", NULL);
    spread_from(&lasting);
}
