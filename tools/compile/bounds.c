#include "bounds.h"

#include "compiler/checks.h"
#include "provenance.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define SHARED_ATOMIC "ferry.shared_atomic"
enum { SCOPE_ALL_SVM_DEVICES = 3 };

/* An argument's pointer and its struct checked_argument, loaded at the start of the entry. */
struct argument {
    int64_t index;
    LLVMValueRef base, inside, readable, writable, defined, read, written, pages, mark;
};

struct pass {
    const struct back_end *back_end;
    struct launch *launch;
    bool tuned;
    LLVMValueRef checks, variables;
    struct map arguments; /* by base */
};

struct check {
    LLVMValueRef instruction, pointer, size;
    unsigned operand, mode;
    /* One of these, if the pointer can be traced. */
    const struct argument *argument;
    LLVMValueRef variable;
    LLVMValueRef site, at;
};

void mark_shared_atomics(void)
{
    struct list functions = defined_functions();
    for (size_t i = 0; i < functions.count; i++) {
        for (LLVMValueRef call = first_instruction(functions.items[i]); call; call = next_instruction(call)) {
            const char *name = callee_of(call) ? name_of(callee_of(call)) : "";
            if (!strstr(name, "atomic_") || !strstr(name, "_explicit") || !strstr(name, "memory_scope"))
                continue;
            LLVMValueRef scope = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
            if (!LLVMIsAConstantInt(scope) || LLVMConstIntGetZExtValue(scope) != SCOPE_ALL_SVM_DEVICES)
                continue;
            LLVMPositionBuilderBefore(builder, call);
            LLVMValueRef pointer =
                LLVMBuildPointerCast(builder, LLVMGetOperand(call, 0), pointer_type(SPACE_GENERIC), "");
            LLVMInstructionSetDebugLoc(build_call(SHARED_ATOMIC, LLVMVoidType(), VALUES(pointer)),
                                       LLVMInstructionGetDebugLoc(call));
        }
    }
}

/* Arguments */

static LLVMValueRef load_field(LLVMValueRef structure, LLVMTypeRef type, size_t offset)
{
    LLVMValueRef load = build_load(type, build_offset(structure, number(I64, offset)), 8);
    set_metadata(load, "invariant.load", NULL, 0);
    return load;
}

/* The argument's pointer as the kernel gets it, given its load from the block. */
static LLVMValueRef base_from(LLVMValueRef load, enum arg_kind kind)
{
    if (kind == ARG_LOCAL) {
        LLVMUseRef widened = LLVMGetFirstUse(load), added = widened ? LLVMGetFirstUse(LLVMGetUser(widened)) : NULL;
        return added ? LLVMGetUser(added) : NULL;
    }
    if (kind != ARG_IMAGE)
        return load;
    /* The library turns an image's address into a pointer wherever it needs one. */
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(load));
    LLVMValueRef base = LLVMBuildIntToPtr(builder, load, pointer_type(SPACE_GLOBAL), "");
    for (LLVMUseRef use = LLVMGetFirstUse(load); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (user != base && LLVMIsAIntToPtrInst(user) && LLVMTypeOf(user) == LLVMTypeOf(base))
            LLVMReplaceAllUsesWith(user, base);
    }
    return base;
}

static LLVMValueRef find_base(const struct launch *launch, const struct arg_info *arg)
{
    if (arg->kind == ARG_VALUE || arg->kind == ARG_SAMPLER)
        return NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(launch->block); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef field = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(field) && LLVMGetOperand(field, 1) == number(I64, arg->offset) &&
            LLVMGetFirstUse(field))
            return base_from(LLVMGetUser(LLVMGetFirstUse(field)), arg->kind);
    }
    return NULL;
}

static void load_arguments(struct pass *pass)
{
    const struct kernel *kernel = pass->launch->kernel;
    LLVMTypeRef pointer = pointer_type(SPACE_GENERIC);
    LLVMValueRef start = first_instruction(kernel->entry);
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    LLVMPositionBuilderBefore(builder, start);
    pass->checks = HEADER_FIELD(pass->launch, pointer, checks);
    LLVMValueRef table = load_field(pass->checks, pointer, offsetof(struct launch_checks, arguments));
    for (uint32_t i = 0; i < kernel->info.arg_count; i++) {
        LLVMValueRef base = find_base(pass->launch, &kernel->args[i]);
        if (!base)
            continue;
        LLVMPositionBuilderBefore(builder, start);
        struct argument *argument = NEW_ARRAY(struct argument, 1);
#define FIELD(type, name) \
    .name = load_field(table, type, i * sizeof(struct checked_argument) + offsetof(struct checked_argument, name))
        *argument = (struct argument){i,
                                      base,
                                      FIELD(I64, inside),
                                      FIELD(I64, readable),
                                      FIELD(I64, writable),
                                      FIELD(pointer, defined),
                                      FIELD(pointer, read),
                                      FIELD(pointer, written),
                                      FIELD(pointer, pages),
                                      FIELD(I64, mark)};
        map_set(&pass->arguments, base, (size_t)argument);
    }
}

/* Sites */

static LLVMValueRef add_constant(LLVMValueRef value)
{
    LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(value), "ferry.site");
    LLVMSetInitializer(variable, value);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
    return variable;
}

static LLVMValueRef list_variables(void)
{
    struct list words = {0};
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable)) {
        if (space_of(variable) == SPACE_GLOBAL || space_of(variable) == SPACE_CONSTANT) {
            list_add(&words, LLVMConstPtrToInt(variable, I64));
            list_add(&words, number(I64, max_size(variable_size(variable), 1)));
        }
    }
    list_add(&words, number(I64, 0));
    list_add(&words, number(I64, 0));
    return add_constant(LLVMConstArray2(I64, (LLVMValueRef *)words.items, words.count));
}

static LLVMValueRef file_of(LLVMValueRef instruction)
{
    static struct map files;
    unsigned length = 0;
    const char *name = LLVMInstructionGetDebugLoc(instruction) ? LLVMGetDebugLocFilename(instruction, &length) : "";
    LLVMValueRef text = LLVMConstString(name, length, false);
    if (!map_get(&files, text))
        map_set(&files, text, (size_t)add_constant(text));
    return (LLVMValueRef)map_get(&files, text);
}

static LLVMValueRef add_site(const struct pass *pass, const struct check *check)
{
    int64_t origin = check->argument ? check->argument->index : check->variable ? ORIGIN_VARIABLE : ORIGIN_UNKNOWN;
    LLVMValueRef fields[] = {
        number(I64, check->mode),      number(I64, LLVMGetDebugLocLine(check->instruction)),
        number(I64, (uint64_t)origin), number(I64, check->variable ? variable_size(check->variable) : 0),
        file_of(check->instruction),   origin == ORIGIN_UNKNOWN ? pass->variables : number(I64, 0),
    };
    return add_constant(LLVMConstStruct(fields, COUNT_OF(fields), false));
}

static LLVMValueRef build_check_call(const struct pass *pass, const struct check *check)
{
    enum { ONLY_INACCESSIBLE_MEMORY = 3 << 2 };
    LLVMValueRef call = build_call(CHECK_FUNCTION, pointer_type(SPACE_GENERIC),
                                   VALUES(pass->checks, check->site, check->at, check->size));
    add_attribute(callee_of(call), LLVMAttributeFunctionIndex, "memory", ONLY_INACCESSIBLE_MEMORY);
    add_attribute(callee_of(call), LLVMAttributeFunctionIndex, "nounwind", 0);
    add_attribute(callee_of(call), LLVMAttributeFunctionIndex, "willreturn", 0);
    return call;
}

/* Control flow */

static void move_to_builder(LLVMValueRef instruction)
{
    LLVMInstructionRemoveFromParent(instruction);
    LLVMInsertIntoBuilder(builder, instruction);
}

/* Moves what comes before the instruction into a new block, and leaves the builder at that block's open end. */
static void split_before(LLVMValueRef instruction)
{
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(instruction), head = LLVMInsertBasicBlock(rest, "");
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(rest)));) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == rest)
                LLVMSetSuccessor(branch, i, head);
    }
    LLVMPositionBuilderAtEnd(builder, head);
    while (LLVMGetFirstInstruction(rest) != instruction)
        move_to_builder(LLVMGetFirstInstruction(rest));
}

static LLVMBasicBlockRef begin_if(LLVMValueRef condition)
{
    LLVMBasicBlockRef then = new_block(), after = new_block();
    LLVMBuildCondBr(builder, condition, then, after);
    LLVMPositionBuilderAtEnd(builder, then);
    return after;
}

static void end_if(LLVMBasicBlockRef after)
{
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

/* Checks in line */

static LLVMTypeRef shadow_type(const struct check *check)
{
    unsigned size = (unsigned)LLVMConstIntGetZExtValue(check->size);
    return size <= 8 ? LLVMIntType(8 * size) : LLVMVectorType(I64, size / 8);
}

static LLVMValueRef build_mark(const struct check *check)
{
    LLVMTypeRef type = shadow_type(check);
    if (!is_vector_type(type))
        return LLVMBuildTruncOrBitCast(builder, check->argument->mark, type, "");
    LLVMValueRef first =
        LLVMBuildInsertElement(builder, LLVMGetPoison(type), check->argument->mark, number(I32, 0), "");
    return LLVMBuildShuffleVector(builder, first, first, LLVMConstNull(LLVMVectorType(I32, element_count(type))), "");
}

static LLVMValueRef build_shadow_differs(const struct check *check, LLVMValueRef array, LLVMValueRef value)
{
    LLVMValueRef shadow = build_load(shadow_type(check), build_offset(array, check->at), 1);
    LLVMValueRef differs = LLVMBuildICmp(builder, LLVMIntNE, shadow, value, "");
    if (!is_vector_type(LLVMTypeOf(differs)))
        return differs;
    LLVMValueRef any = LLVMBuildExtractElement(builder, differs, number(I32, 0), "");
    for (unsigned i = 1; i < element_count(LLVMTypeOf(differs)); i++)
        any = LLVMBuildOr(builder, any, LLVMBuildExtractElement(builder, differs, number(I32, i), ""), "");
    return any;
}

/* Threads that read the same bytes would fight over the marks' cache lines, so reads look before they mark. */
static void build_marking(const struct check *check, LLVMValueRef array, bool looks_first)
{
    LLVMBasicBlockRef unwanted = begin_if(LLVMBuildIsNotNull(builder, array, ""));
    LLVMValueRef mark = build_mark(check), pages = check->argument->pages;
    LLVMBasicBlockRef marked = looks_first ? begin_if(build_shadow_differs(check, array, mark)) : NULL;
    build_store(mark, build_offset(array, check->at), 1);
    LLVMBasicBlockRef dense = begin_if(LLVMBuildIsNotNull(builder, pages, ""));
    build_store(number(I8, 1), build_offset(pages, LLVMBuildLShr(builder, check->at, number(I64, CHECK_PAGE_BITS), "")),
                1);
    end_if(dense);
    if (marked)
        end_if(marked);
    end_if(unwanted);
}

static void build_tracking(const struct pass *pass, const struct check *check)
{
    const struct argument *argument = check->argument;
    if (!argument || space_of(argument->base) == SPACE_LOCAL)
        return;
    if (check->mode & SITE_READS && pass->launch->variant->flags & VARIANT_TRACK_READS) {
        LLVMBasicBlockRef all_defined = begin_if(LLVMBuildIsNotNull(builder, argument->defined, ""));
        LLVMValueRef some = build_shadow_differs(check, argument->defined, LLVMConstNull(shadow_type(check)));
        LLVMBasicBlockRef defined = begin_if(LLVMBuildNot(builder, some, ""));
        build_check_call(pass, check);
        end_if(defined);
        end_if(all_defined);
        build_marking(check, argument->read, true);
    }
    if (check->mode & SITE_WRITES)
        build_marking(check, argument->written, false);
}

static LLVMValueRef build_fits(const struct check *check)
{
    const struct argument *argument = check->argument;
    LLVMValueRef size = !argument                   ? number(I64, variable_size(check->variable))
                        : check->mode == SITE_READS ? argument->readable
                                                    : argument->writable;
    LLVMValueRef last = number(I64, LLVMConstIntGetZExtValue(check->size) - 1);
    return LLVMBuildICmp(builder, LLVMIntULT, check->at,
                         build_intrinsic("llvm.usub.sat", TYPES(I64), VALUES(size, last)), "");
}

/* The access keeps its address and its value's shape, so that it vectorizes as it would unchecked. */
static void check_in_line(const struct pass *pass, const struct check *check)
{
    LLVMValueRef access = check->instruction, fits = build_fits(check);
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(access);
    split_before(access);
    LLVMBasicBlockRef good = new_block(), bad = new_block();
    LLVMBuildCondBr(builder, fits, good, bad);
    LLVMPositionBuilderAtEnd(builder, bad);
    add_attribute(build_check_call(pass, check), LLVMAttributeFunctionIndex, "cold", 0);
    LLVMBuildBr(builder, rest);

    LLVMPositionBuilderAtEnd(builder, good);
    build_tracking(pass, check);
    move_to_builder(access);
    LLVMBuildBr(builder, rest);
    if (!LLVMGetFirstUse(access))
        return;
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(rest));
    LLVMValueRef value = LLVMBuildPhi(builder, LLVMTypeOf(access), "");
    LLVMReplaceAllUsesWith(access, value);
    LLVMAddIncoming(value, (LLVMValueRef[]){access, LLVMConstNull(LLVMTypeOf(access))},
                    (LLVMBasicBlockRef[]){LLVMGetInstructionParent(access), bad}, 2);
}

/* Checks by a call */

static LLVMValueRef build_verdict(const struct pass *pass, const struct check *check)
{
    if (check->argument || check->variable || space_of(check->pointer) != SPACE_GENERIC)
        return build_check_call(pass, check);
    pass->launch->reach.asks_address_space = true;
    LLVMValueRef own = LLVMBuildOr(builder, pass->back_end->build_is_in(pass->launch, check->pointer, SPACE_LOCAL),
                                   pass->back_end->build_is_in(pass->launch, check->pointer, SPACE_GENERIC), "");
    struct check shared = *check;
    shared.size = LLVMBuildSelect(builder, own, number(I64, 0), check->size, "");
    return build_check_call(pass, &shared);
}

static void check_by_call(const struct pass *pass, const struct check *check)
{
    LLVMValueRef other = build_verdict(pass, check);
    LLVMValueRef cast = LLVMBuildPointerCast(builder, other, LLVMTypeOf(check->pointer), "");
    LLVMSetOperand(check->instruction, check->operand,
                   LLVMBuildSelect(builder, LLVMBuildIsNull(builder, other, ""), check->pointer, cast, ""));
}

/* Finding the accesses */

/* False if there is nothing to check: the pointer is one into the block, or into any of several variables. */
static bool trace(const struct pass *pass, struct check *check)
{
    struct list origins = pointer_origins_up_to(check->pointer, &pass->arguments);
    LLVMValueRef origin = origins.count == 1 ? origins.items[0] : NULL;
    if (origin && (LLVMIsAAllocaInst(origin) || LLVMIsAGlobalVariable(origin)))
        check->variable = origin;
    else if (origin)
        check->argument = (const struct argument *)map_get(&pass->arguments, origin);
    return check->variable || check->argument || (origin != pass->launch->block && may_be_shared(check->pointer));
}

/* To set a part of a vector, clang reads the whole. */
static bool only_keeps_other_elements(LLVMValueRef load)
{
    LLVMUseRef use = LLVMGetFirstUse(load);
    if (!use || !is_vector_type(LLVMTypeOf(load)))
        return false;
    for (bool first = true; use && !LLVMGetNextUse(use); first = false) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user))
            return !first && LLVMGetOperand(user, 1) == LLVMGetOperand(load, 0);
        if (!LLVMIsAInsertElementInst(user) && !LLVMIsAShuffleVectorInst(user))
            break;
        use = LLVMGetFirstUse(user);
    }
    return false;
}

static void describe_access(struct check *check)
{
    LLVMValueRef access = check->instruction;
    if (LLVMIsACallInst(access)) {
        check->mode = check->operand ? SITE_READS : SITE_WRITES;
        check->size = LLVMBuildZExtOrBitCast(builder, LLVMGetOperand(access, 2), I64, "");
        return;
    }
    bool loads = LLVMIsALoadInst(access), stores = LLVMIsAStoreInst(access);
    LLVMValueRef value = loads ? access : LLVMGetOperand(access, stores ? 0 : 1);
    check->size = number(I64, divide_up(bits_of(LLVMTypeOf(value)), 8));
    if (loads)
        check->mode = only_keeps_other_elements(access) ? SITE_WRITES : SITE_READS;
    else
        check->mode = stores ? SITE_WRITES : SITE_READS | SITE_WRITES;
}

static void locate(const struct pass *pass, struct check *check)
{
    check->site = add_site(pass, check);
    check->at = LLVMBuildPtrToInt(builder, check->pointer, I64, "");
    LLVMValueRef base = check->argument ? check->argument->base : check->variable;
    if (!base)
        return;
    base = LLVMBuildPointerCast(builder, base, LLVMTypeOf(check->pointer), "");
    check->at = LLVMBuildSub(builder, check->at, LLVMBuildPtrToInt(builder, base, I64, ""), "");
    if (check->argument)
        check->at = LLVMBuildAdd(builder, check->at, check->argument->inside, "");
}

static bool suits_line(const struct pass *pass, const struct check *check)
{
    size_t size = LLVMIsAConstantInt(check->size) ? LLVMConstIntGetZExtValue(check->size) : 0;
    if (check->variable)
        return size;
    return pass->tuned && check->argument && is_power_of_two(size) && size <= CHECK_LARGEST_IN_LINE;
}

/* Addresses outside an object are what the checks are for, so the optimizer must not assume that there are none. */
static void forget_bounds(const struct list *code)
{
    for (size_t i = 0; i < code->count; i++)
        if (LLVMIsAGetElementPtrInst(code->items[i]))
            LLVMSetIsInBounds(code->items[i], false);
}

static void add_checks(struct list *checks, const struct pass *pass, LLVMValueRef instruction)
{
    unsigned operands[2] = {0}, count = address_operands(instruction, operands);
    bool is_marker = calls(instruction, SHARED_ATOMIC);
    for (unsigned i = 0; i < count + is_marker; i++) {
        struct check *check = NEW_ARRAY(struct check, 1);
        *check = (struct check){instruction, LLVMGetOperand(instruction, operands[i]), .operand = operands[i]};
        LLVMPositionBuilderBefore(builder, instruction);
        if (is_marker)
            check->mode = SITE_SHARED_ATOMIC, check->size = number(I64, 1);
        else
            describe_access(check);
        if (trace(pass, check))
            list_add(checks, check);
    }
}

static void check_entry(struct pass *pass)
{
    struct list code = instructions_of(pass->launch->kernel->entry), checks = {0};
    load_arguments(pass);
    forget_bounds(&code);
    for (size_t i = 0; i < code.count; i++)
        add_checks(&checks, pass, code.items[i]);
    for (size_t i = 0; i < checks.count; i++) {
        struct check *check = checks.items[i];
        /* An earlier check may have put a phi in the place of a load. */
        check->pointer = LLVMGetOperand(check->instruction, check->operand);
        LLVMPositionBuilderBefore(builder, check->instruction);
        locate(pass, check);
        if (check->mode == SITE_SHARED_ATOMIC)
            build_verdict(pass, check);
        else if (suits_line(pass, check))
            check_in_line(pass, check);
        else
            check_by_call(pass, check);
    }
}

void check_accesses(const struct back_end *back_end, const struct generation *generation)
{
    run_passes("function(sroa)", NULL);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef variables = list_variables();
    for (size_t i = 0; i < generation->launch_count; i++)
        check_entry(&(struct pass){back_end, &generation->launches[i], generation->tuned, .variables = variables});
    struct list markers = calls_to(SHARED_ATOMIC);
    for (size_t i = 0; i < markers.count; i++)
        LLVMInstructionEraseFromParent(markers.items[i]);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMStripModuleDebugInfo(module);
}
