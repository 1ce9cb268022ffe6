#include "compiler/ir/ir.h"

#include "abi/protocol.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

LLVMModuleRef module;
LLVMBuilderRef builder;

void ir_start(void)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    builder = LLVMCreateBuilder();
}

void set_llvm_option(const char *option)
{
    LLVMParseCommandLineOptions(2, (const char *[]){"ferry-compile", option}, NULL);
}

void put_bitcode(struct text *wire)
{
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
    wire_put_bytes(wire, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
}

void verify_module(const char *complaint)
{
    char *reason;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &reason))
        fail("%s: %.2000s", complaint, reason);
}

void verify_after(const char *pass)
{
    if (getenv(VERIFY_SETTING))
        verify_module(format_string("internal compiler error after %s", pass));
}

void verify_function_after(LLVMValueRef function, const char *pass)
{
    if (getenv(VERIFY_SETTING) && LLVMVerifyFunction(function, LLVMReturnStatusAction))
        verify_after(pass);
}

void run_passes(const char *pipeline, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, pipeline, machine, options);
    if (error)
        fail("%s", LLVMGetErrorMessage(error));
}

void run_passes_on(const struct list *functions, const char *pipeline, LLVMTargetMachineRef machine)
{
    if (!functions->count)
        return;
    struct map chosen = {0};
    for (size_t i = 0; i < functions->count; i++)
        map_add(&chosen, functions->items[i]);
    struct list all = defined_functions(), spared = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!map_get(&chosen, all.items[i]) && !get_attribute(all.items[i], LLVMAttributeFunctionIndex, "optnone")) {
            add_attribute(all.items[i], LLVMAttributeFunctionIndex, "optnone", 0);
            list_add(&spared, all.items[i]);
        }
    }
    run_passes(format_string("function(%s)", pipeline), machine);
    for (size_t i = 0; i < spared.count; i++)
        remove_attribute(spared.items[i], LLVMAttributeFunctionIndex, "optnone");
}

LLVMTargetMachineRef make_machine(const char *triple, const char *processor, const char *features,
                                  LLVMCodeGenOptLevel level, LLVMCodeModel model)
{
    LLVMTargetRef target;
    char *reason;
    if (LLVMGetTargetFromTriple(triple, &target, &reason))
        fail("%s", reason);
    return LLVMCreateTargetMachine(target, triple, processor, features, level, LLVMRelocPIC, model);
}

void retarget(LLVMTargetMachineRef machine)
{
    LLVMSetTarget(module, LLVMGetTargetMachineTriple(machine));
    LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
}

struct bytes emit_code(LLVMTargetMachineRef machine, LLVMCodeGenFileType kind)
{
    LLVMMemoryBufferRef buffer;
    char *reason;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &reason, &buffer))
        fail("%s", reason);
    return (struct bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

struct bytes print_module(void)
{
    const char *text = LLVMPrintModuleToString(module);
    return (struct bytes){text, strlen(text)};
}

LLVMTypeRef pointer_type(enum address_space space)
{
    return LLVMPointerTypeInContext(LLVMGetGlobalContext(), space);
}

bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

enum address_space space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

bool is_vector_type(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

bool is_aggregate(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

LLVMTypeRef element_type(LLVMTypeRef type)
{
    return is_vector_type(type) ? LLVMGetElementType(type) : type;
}

unsigned element_count(LLVMTypeRef type)
{
    return is_vector_type(type) ? LLVMGetVectorSize(type) : 1;
}

uint64_t size_of(LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

uint64_t bits_of(LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(module), type);
}

static LLVMTypeRef variable_type(LLVMValueRef variable)
{
    return LLVMIsAAllocaInst(variable) ? LLVMGetAllocatedType(variable) : LLVMGlobalGetValueType(variable);
}

uint64_t variable_size(LLVMValueRef variable)
{
    LLVMValueRef count = LLVMIsAAllocaInst(variable) ? LLVMGetOperand(variable, 0) : NULL;
    if (count && !LLVMIsAConstantInt(count))
        fail("private memory of variable size is not supported");
    return size_of(variable_type(variable)) * (count ? LLVMConstIntGetZExtValue(count) : 1);
}

unsigned variable_alignment(LLVMValueRef variable)
{
    unsigned stated = LLVMGetAlignment(variable);
    return stated ? stated : LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module), variable_type(variable));
}

/* LLVM gives an access through null an alignment of 2^32, which its C API reports as 0. */
unsigned access_alignment(LLVMValueRef access)
{
    return LLVMGetAlignment(access) ? LLVMGetAlignment(access) : 1;
}

unsigned alignment_after(unsigned alignment, uint64_t offset)
{
    uint64_t bits = alignment | offset;
    return (unsigned)(bits & -bits);
}

LLVMValueRef number(LLVMTypeRef type, uint64_t value)
{
    LLVMValueRef scalar = LLVMConstInt(element_type(type), value, true);
    if (!is_vector_type(type))
        return scalar;
    LLVMValueRef *elements = NEW_ARRAY(LLVMValueRef, element_count(type));
    for (unsigned i = 0; i < element_count(type); i++)
        elements[i] = scalar;
    return LLVMConstVector(elements, element_count(type));
}

const char *name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool starts_with(const char *string, const char *prefix)
{
    return !strncmp(string, prefix, strlen(prefix));
}

LLVMValueRef first_instruction(LLVMValueRef function)
{
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef next_instruction(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block = next ? NULL : LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : next;
}

LLVMValueRef first_after_phis(LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    return first;
}

LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

struct list instructions_of(LLVMValueRef function)
{
    struct list list = {0};
    for (LLVMValueRef instruction = first_instruction(function); instruction;
         instruction = next_instruction(instruction))
        list_add(&list, instruction);
    return list;
}

struct list defined_functions(void)
{
    struct list list = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            list_add(&list, function);
    return list;
}

struct list calls_to(const char *name)
{
    struct list list = {0};
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    for (LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL; use; use = LLVMGetNextUse(use))
        if (callee_of(LLVMGetUser(use)) == function)
            list_add(&list, LLVMGetUser(use));
    return list;
}

struct list callers_of(const char *name)
{
    struct list all = calls_to(name), callers = {0};
    struct map seen = {0};
    for (size_t i = 0; i < all.count; i++)
        if (map_add(&seen, function_of(all.items[i])))
            list_add(&callers, function_of(all.items[i]));
    return callers;
}

void for_each_instruction(void (*step)(LLVMValueRef instruction))
{
    struct list functions = defined_functions();
    for (size_t f = 0; f < functions.count; f++) {
        struct list code = instructions_of(functions.items[f]);
        for (size_t i = 0; i < code.count; i++)
            step(code.items[i]);
    }
    LLVMSetCurrentDebugLocation2(builder, NULL);
}

LLVMValueRef callee_of(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

bool calls(LLVMValueRef instruction, const char *name_prefix)
{
    LLVMValueRef callee = callee_of(instruction);
    return callee && starts_with(name_of(callee), name_prefix);
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

unsigned address_operands(LLVMValueRef instruction, unsigned operands[2])
{
    LLVMOpcode opcode = opcode_of(instruction);
    operands[0] = opcode == LLVMStore;
    operands[1] = 1;
    if (opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
        calls(instruction, "llvm.memset"))
        return 1;
    return LLVMIsAMemIntrinsic(instruction) ? 2 : 0;
}

bool only_accesses(LLVMValueRef user, LLVMValueRef pointer)
{
    unsigned operands[2];
    return address_operands(user, operands) && !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer);
}

LLVMValueRef source_address(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction))
        return LLVMGetOperand(instruction, 0);
    return LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction) ? LLVMGetOperand(instruction, 1) : NULL;
}

void set_source_address(LLVMValueRef instruction, LLVMValueRef address)
{
    if (LLVMIsALoadInst(instruction)) {
        LLVMSetOperand(instruction, 0, address);
        return;
    }
    replace_instruction(instruction,
                        LLVMBuildMemCpy(builder, LLVMGetOperand(instruction, 0), argument_alignment(instruction, 0),
                                        address, argument_alignment(instruction, 1), LLVMGetOperand(instruction, 2)));
}

LLVMValueRef strip_offsets(LLVMValueRef pointer)
{
    while (opcode_of(pointer) == LLVMGetElementPtr)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

unsigned attribute_kind(const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (!kind)
        fail("internal compiler error: this LLVM has no attribute '%s'", name);
    return kind;
}

void add_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name, uint64_t value)
{
    LLVMAttributeRef attribute = LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), value);
    if (LLVMIsAFunction(function_or_call))
        LLVMAddAttributeAtIndex(function_or_call, index, attribute);
    else
        LLVMAddCallSiteAttribute(function_or_call, index, attribute);
}

LLVMAttributeRef get_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

bool has_string_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetStringAttributeAtIndex(function, index, name, (unsigned)strlen(name));
}

void remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, index, attribute_kind(name));
}

void limit_parameter(LLVMValueRef function, unsigned index, uint64_t end)
{
    unsigned bits = (unsigned)bits_of(LLVMTypeOf(LLVMGetParam(function, index)));
    LLVMAddAttributeAtIndex(
        function, index + 1,
        LLVMCreateConstantRangeAttribute(LLVMGetGlobalContext(), attribute_kind("range"), bits, (uint64_t[]){0}, &end));
    add_attribute(function, index + 1, "noundef", 0);
}

unsigned argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef stated = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    return stated ? (unsigned)LLVMGetEnumAttributeValue(stated) : 1;
}

LLVMTypeRef accessed_type(LLVMValueRef instruction)
{
    return LLVMTypeOf(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
}

unsigned metadata_kind(const char *name)
{
    return LLVMGetMDKindID(name, (unsigned)strlen(name));
}

void set_metadata(LLVMValueRef instruction, const char *name, LLVMValueRef *operands, unsigned count)
{
    LLVMSetMetadata(instruction, metadata_kind(name), LLVMMDNode(operands, count));
}

LLVMBasicBlockRef new_block(void)
{
    return LLVMAppendBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)), "");
}

LLVMValueRef build_offset(LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(builder, I8, pointer, &bytes, 1, "");
}

LLVMValueRef build_same_offsets(LLVMValueRef pointer, LLVMValueRef base)
{
    if (opcode_of(pointer) != LLVMGetElementPtr)
        return base;
    unsigned count = LLVMGetNumIndices(pointer);
    LLVMValueRef *indices = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = LLVMGetOperand(pointer, i + 1);
    return LLVMBuildGEPWithNoWrapFlags(builder, LLVMGetGEPSourceElementType(pointer),
                                       build_same_offsets(LLVMGetOperand(pointer, 0), base), indices, count, "",
                                       LLVMGEPGetNoWrapFlags(pointer));
}

LLVMValueRef build_load(LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef load = LLVMBuildLoad2(builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

void build_store(LLVMValueRef value, LLVMValueRef pointer, unsigned alignment)
{
    LLVMSetAlignment(LLVMBuildStore(builder, value, pointer), alignment);
}

LLVMValueRef build_variable(LLVMTypeRef type, unsigned alignment)
{
    static LLVMBuilderRef at_entry;
    if (!at_entry)
        at_entry = LLVMCreateBuilder();
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMPositionBuilder(at_entry, entry, LLVMGetFirstInstruction(entry));
    LLVMSetCurrentDebugLocation2(at_entry, NULL);
    LLVMValueRef variable = LLVMBuildAlloca(at_entry, type, "");
    if (alignment > LLVMGetAlignment(variable))
        LLVMSetAlignment(variable, alignment);
    return variable;
}

LLVMValueRef build_call(const char *name, LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    if (starts_with(name, "llvm.")) {
        LLVMValueRef call = build_intrinsic(name, NULL, 0, arguments, count);
        if (LLVMTypeOf(call) != result)
            fail("internal compiler error: in this LLVM, %s has another result", name);
        return call;
    }
    LLVMTypeRef *types = NEW_ARRAY(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    return LLVMBuildCall2(builder, type, function ? function : LLVMAddFunction(module, name, type), arguments, count,
                          "");
}

LLVMValueRef build_intrinsic(const char *name, LLVMTypeRef *overloads, size_t overload_count, LLVMValueRef *arguments,
                             unsigned count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id || !LLVMIntrinsicIsOverloaded(id) != !overload_count)
        fail("internal compiler error: this LLVM has no %s with %zu overloaded types", name, overload_count);
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(module, id, overloads, overload_count);
    bool fits = LLVMCountParams(function) == count;
    for (unsigned i = 0; fits && i < count; i++)
        fits = LLVMTypeOf(LLVMGetParam(function, i)) == LLVMTypeOf(arguments[i]);
    if (!fits)
        fail("internal compiler error: in this LLVM, %s has other operands", name_of(function));
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef build_phi(LLVMValueRef a, LLVMBasicBlockRef from_a, LLVMValueRef b, LLVMBasicBlockRef from_b)
{
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(a), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){a, b}, (LLVMBasicBlockRef[]){from_a, from_b}, b ? 2 : 1);
    return phi;
}

void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}
