/* Short forms of what LLVM's C API makes long. A worker has one module, in the global context, and one builder. */
#pragma once

#include "compiler/base/job.h"
#include "compiler/ir/containers.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

enum address_space { SPACE_GENERIC = 0, SPACE_GLOBAL = 1, SPACE_LOCAL = 3, SPACE_CONSTANT = 4 };

extern LLVMModuleRef module;
extern LLVMBuilderRef builder;

/* Once, before workers are forked. */
void ir_start(void);
/* One of opt's options, for the rest of this worker's job. */
void set_llvm_option(const char *option);

void put_bitcode(struct text *wire);
void verify_module(const char *complaint);
/* Follows each of our own passes. It verifies the module under VERIFY_SETTING, and otherwise costs nothing. */
void verify_after(const char *pass);
#define PASS(call) ((call), verify_after(#call))
/* For a pass over one of many functions. */
void verify_function_after(LLVMValueRef function, const char *pass);
/* `machine` may be NULL. The pipeline is written as for opt -passes. */
void run_passes(const char *pipeline, LLVMTargetMachineRef machine);
/* The same for passes over functions, which leave all but these alone. */
void run_passes_on(const struct list *functions, const char *pipeline, LLVMTargetMachineRef machine);
LLVMTargetMachineRef make_machine(const char *triple, const char *processor, const char *features,
                                  LLVMCodeGenOptLevel level, LLVMCodeModel model);
/* Gives the module the machine's triple and data layout. */
void retarget(LLVMTargetMachineRef machine);
struct bytes emit_code(LLVMTargetMachineRef machine, LLVMCodeGenFileType kind);
struct bytes print_module(void);

/* Types and constants */

#define I1 LLVMInt1Type()
#define I8 LLVMInt8Type()
#define I32 LLVMInt32Type()
#define I64 LLVMInt64Type()

LLVMTypeRef pointer_type(enum address_space space);
bool is_pointer(LLVMValueRef value);
enum address_space space_of(LLVMValueRef pointer);
bool is_vector_type(LLVMTypeRef type);
bool is_aggregate(LLVMTypeRef type); /* a struct or an array */
/* A scalar is its own one element. */
LLVMTypeRef element_type(LLVMTypeRef type);
unsigned element_count(LLVMTypeRef type);
uint64_t size_of(LLVMTypeRef type); /* with padding, as in an array */
uint64_t bits_of(LLVMTypeRef type);
uint64_t variable_size(LLVMValueRef variable); /* an alloca or a global */
unsigned variable_alignment(LLVMValueRef variable);
unsigned access_alignment(LLVMValueRef access); /* a load or a store */
/* What is left of an alignment at an offset. */
unsigned alignment_after(unsigned alignment, uint64_t offset);
/* For a vector type, the number is in every element. */
LLVMValueRef number(LLVMTypeRef type, uint64_t value);

/* Looking at code */

const char *name_of(LLVMValueRef value);
bool starts_with(const char *string, const char *prefix);
LLVMValueRef first_instruction(LLVMValueRef function);
LLVMValueRef next_instruction(LLVMValueRef instruction);
LLVMValueRef first_after_phis(LLVMBasicBlockRef block);
LLVMValueRef function_of(LLVMValueRef instruction);
/* Copies, so that the code may change meanwhile. */
struct list instructions_of(LLVMValueRef function);
struct list defined_functions(void);
struct list calls_to(const char *name);
/* The functions that have such a call, each once. */
struct list callers_of(const char *name);
/* Over all functions. A step may delete the instruction that it is given. */
void for_each_instruction(void (*step)(LLVMValueRef instruction));
/* NULL for anything but a direct call. */
LLVMValueRef callee_of(LLVMValueRef instruction);
bool calls(LLVMValueRef instruction, const char *name_prefix);
/* 0 for anything but an instruction or a constant expression. */
LLVMOpcode opcode_of(LLVMValueRef value);
/* Writes the numbers of the operands through which the instruction itself reaches memory, and returns how many. */
unsigned address_operands(LLVMValueRef instruction, unsigned operands[2]);
/* Whether a user of a pointer reads or writes through it, and does not pass it on. */
bool only_accesses(LLVMValueRef user, LLVMValueRef pointer);
/* Where a load or a copy reads, or NULL for other instructions. */
LLVMValueRef source_address(LLVMValueRef instruction);
/* The address may be in another space. This replaces a copy by a new one, at the builder's position. */
void set_source_address(LLVMValueRef instruction, LLVMValueRef address);
/* The pointer at the start of a chain of getelementptrs. */
LLVMValueRef strip_offsets(LLVMValueRef pointer);

/* Attributes and metadata. `index` is LLVMAttributeFunctionIndex, or a parameter's number plus one. */

unsigned attribute_kind(const char *name);
void add_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name, uint64_t value);
LLVMAttributeRef get_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/* One that LLVM knows by no kind, such as Ferry's own marks. */
bool has_string_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/* Says that an integer parameter is below `end`. `index` is its own number. */
void limit_parameter(LLVMValueRef function, unsigned index, uint64_t end);
/* What a call promises of a pointer that it passes. `index` is the argument's own number. */
unsigned argument_alignment(LLVMValueRef call, unsigned index);
/* Of a load or a store. */
LLVMTypeRef accessed_type(LLVMValueRef instruction);
unsigned metadata_kind(const char *name);
void set_metadata(LLVMValueRef instruction, const char *name, LLVMValueRef *operands, unsigned count);

/* Building, at the builder's position */

LLVMBasicBlockRef new_block(void);
LLVMValueRef build_offset(LLVMValueRef pointer, LLVMValueRef bytes);
/* Repeats the chain of getelementptrs that gives `pointer`, from another base. */
LLVMValueRef build_same_offsets(LLVMValueRef pointer, LLVMValueRef base);
LLVMValueRef build_load(LLVMTypeRef type, LLVMValueRef pointer, unsigned alignment);
void build_store(LLVMValueRef value, LLVMValueRef pointer, unsigned alignment);
/* In the entry block, wherever the builder is. */
LLVMValueRef build_variable(LLVMTypeRef type, unsigned alignment);
/* Declares the function if need be, with the types of these arguments. */
LLVMValueRef build_call(const char *name, LLVMTypeRef result, LLVMValueRef *arguments, unsigned count);
/* Fails the job unless this LLVM has it, with just these operands. So does `build_call`, for an intrinsic. */
LLVMValueRef build_intrinsic(const char *name, LLVMTypeRef *overloads, size_t overload_count, LLVMValueRef *arguments,
                             unsigned count);
/* `b` may be NULL, and be added later. */
LLVMValueRef build_phi(LLVMValueRef a, LLVMBasicBlockRef from_a, LLVMValueRef b, LLVMBasicBlockRef from_b);
void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement);

/* Two arguments: an array of the given values or types, and its length. */
#define VALUES(...) (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)
#define TYPES(...) (LLVMTypeRef[]){__VA_ARGS__}, sizeof((LLVMTypeRef[]){__VA_ARGS__}) / sizeof(LLVMTypeRef)
