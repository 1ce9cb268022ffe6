/* The back end for NVIDIA GPUs. */
#include "compiler/passes/back_end.h"

#include "compiler/ir/debug_info.h"
#include "compiler/ir/versions.h"
#include "compiler/passes/assembly.h"
#include "compiler/passes/extrema.h"
#include "compiler/passes/halves.h"
#include "compiler/passes/tables.h"
#include "compiler/target/ptx/approximations.h"
#include "compiler/target/ptx/convergence.h"
#include "compiler/target/ptx/indices.h"
#include "compiler/target/ptx/lockstep.h"
#include "compiler/target/ptx/loops.h"
#include "compiler/target/ptx/nested_loops.h"
#include "compiler/target/ptx/parameters.h"
#include "compiler/target/ptx/pointers.h"
#include "compiler/target/ptx/read_only.h"
#include "compiler/target/ptx/signs.h"
#include "compiler/target/ptx/unpacking.h"
#include "compiler/target/ptx/variables.h"
#include "compiler/target/ptx/vectors.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PRIVATE_BYTES (512 * KIB)
#define MAX_STATIC_LOCAL_BYTES (48 * KIB)
#define CLASSIC_PARAMETER_BYTES 4352

enum { SM_WITH_HALVES = 53 };
enum { SM_WITH_LOCAL_ADDRESS_ZERO_VACANT = 90, SM_WITH_LARGE_PARAMETERS = 70, PTX_WITH_LARGE_PARAMETERS = 81 };

static LLVMValueRef dynamic_shared_memory(void)
{
    static const char name[] = "argument_local_memory";
    LLVMValueRef memory = LLVMGetNamedGlobal(module, name);
    if (!memory) {
        memory = LLVMAddGlobalInAddressSpace(module, LLVMArrayType2(I8, 0), name, SPACE_LOCAL);
        LLVMSetAlignment(memory, LOCAL_ALIGNMENT);
    }
    return memory;
}

static void begin_entry(struct launch *launch)
{
    struct kernel *kernel = launch->kernel;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidType(), TYPES(pointer_type(SPACE_GENERIC)), false);
    LLVMValueRef entry = kernel->entry = LLVMAddFunction(module, kernel->code.symbol, type);
    LLVMTypeRef buffer = LLVMArrayType2(I8, kernel->info.parameter_bytes);
    LLVMAddAttributeAtIndex(entry, 1, LLVMCreateTypeAttribute(LLVMGetGlobalContext(), attribute_kind("byval"), buffer));
    add_attribute(entry, 1, "align", 16);
    mark_ptx_entry(entry, kernel->info.required_size);

    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(entry, ""));
    launch->parameter_buffer = LLVMGetParam(entry, 0);
    launch->argument_local_memory = dynamic_shared_memory();
    for (int d = 0; d < 3; d++) {
        uint32_t required = kernel->info.required_size[d];
        launch->local_id[d] = build_call(format_string("llvm.nvvm.read.ptx.sreg.tid.%c", "xyz"[d]), I32, NULL, 0);
        launch->group_id[d] = build_call(format_string("llvm.nvvm.read.ptx.sreg.ctaid.%c", "xyz"[d]), I32, NULL, 0);
        if (required)
            set_metadata(launch->local_id[d], "range", VALUES(number(I32, 0), number(I32, required)));
    }
}

static LLVMValueRef build_is_in(const struct launch *launch, LLVMValueRef pointer, enum address_space space)
{
    (void)launch;
    return build_call(space == SPACE_LOCAL ? "llvm.nvvm.isspacep.shared" : "llvm.nvvm.isspacep.local", I1,
                      VALUES(pointer));
}

static uint64_t local_variable_bytes(LLVMValueRef entry)
{
    uint64_t total = 0;
    struct list variables = reach_of(entry).local_variables;
    for (size_t i = 0; i < variables.count; i++)
        total += variable_size(variables.items[i]);
    return total;
}

/* Only the code shows it, because variables that are not alive together share their memory. */
static void check_private_memory(const struct kernel *kernel, const char *ptx)
{
    const char *entry = strstr(ptx, format_string(".entry %s(", kernel->code.symbol));
    const char *frame = strstr(entry, "__local_depot");
    if (frame && frame < strstr(entry, "\n}") && strtoull(strchr(frame, '[') + 1, NULL, 10) > MAX_PRIVATE_BYTES)
        fail("kernel '%s' needs more than the GPU's limit of %zu KiB of private memory", kernel->info.name,
             MAX_PRIVATE_BYTES / KIB);
}

static void check_limits(const struct launch *launch, uint32_t sm)
{
    const char *name = launch->kernel->info.name;
    if (local_variable_bytes(launch->kernel->entry) > MAX_STATIC_LOCAL_BYTES)
        fail("kernel '%s' has more than the GPU's limit of %zu KiB of local variables", name,
             MAX_STATIC_LOCAL_BYTES / KIB);
    if (launch->kernel->info.parameter_bytes > CLASSIC_PARAMETER_BYTES && sm < SM_WITH_LARGE_PARAMETERS)
        fail("the arguments of kernel '%s' take more than this GPU's limit of %zu bytes", name,
             CLASSIC_PARAMETER_BYTES - sizeof(struct launch_header));
}

/* The CUDA driver compiles PTX for any later GPU, but refuses a PTX version that is newer than itself. */
static LLVMTargetMachineRef choose_machine(const struct generation *generation, uint32_t least_ptx)
{
    static const struct {
        uint32_t sm, ptx;
    } known[] = {{90, 78}, {89, 78}, {86, 71}, {80, 70}, {75, 65}, {70, 65},
                 {61, 65}, {60, 65}, {53, 65}, {52, 65}, {50, 65}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(known) && known[i].sm > generation->target->sm)
        i++;
    uint32_t ptx = (uint32_t)max_size(known[i].ptx, least_ptx);
    for (size_t k = 0; k < generation->launch_count; k++)
        if (generation->launches[k].kernel->info.parameter_bytes > CLASSIC_PARAMETER_BYTES)
            ptx = PTX_WITH_LARGE_PARAMETERS;
    /* In a smaller code model, the optimizer would fill tables with differences of addresses, which PTX cannot hold. */
    return make_machine("nvptx64-nvidia-cuda", format_string("sm_%u", known[i].sm), format_string("+ptx%u", ptx),
                        LLVMCodeGenLevelAggressive, LLVMCodeModelLarge);
}

/* Whether each kernel may meet a null pointer to local memory. Optimization would blur that. */
static bool *find_null_local_pointers(const struct generation *generation)
{
    bool *found = NEW_ARRAY(bool, generation->launch_count), in_called_function = false;
    struct list functions = defined_functions();
    for (size_t i = 0; i < functions.count; i++)
        in_called_function |= LLVMGetFirstUse(functions.items[i]) && compares_local_pointers(functions.items[i]);
    for (size_t i = 0; i < generation->launch_count; i++)
        found[i] = in_called_function || compares_local_pointers(generation->launches[i].kernel->entry);
    return found;
}

static void prepare(const struct generation *generation)
{
    check_assembly_operands();
    limit_unrolling();
    PASS(approximate_powers_of_two());
    if (generation->target->in_lockstep)
        PASS(mark_local_exchanges());
}

static struct bytes finish(const struct generation *generation)
{
    LLVMTargetMachineRef machine = choose_machine(generation, 0);
    retarget(machine);
    PASS(pass_structs_by_address());
    run_passes("function(sroa)", machine);
    for (size_t i = 0; generation->target->in_lockstep && i < generation->launch_count; i++)
        keep_warps_in_step(generation->launches[i].kernel->entry);
    PASS(keep_nested_loops_apart());
    PASS(limit_alignments());
    PASS(preserve_null_pointers());
    const bool *meets_null = find_null_local_pointers(generation);
    PASS(separate_address_spaces());
    PASS(flag_loose_divisions());
    PASS(veil_signs_of_nans());
    run_passes("default<O3>", machine);
    PASS(unveil_signs_of_nans());
    PASS(keep_nans_from_extrema());
    PASS(track_active_lanes(machine));
    for (size_t i = 0; i < generation->launch_count; i++)
        mark_read_only_loads(&generation->launches[i]);
    PASS(approximate_divisions());

    PASS(privatize_local_addresses());
    PASS(flatten_local_variables());
    for (size_t i = 0; i < generation->launch_count; i++)
        if (meets_null[i] && generation->target->sm < SM_WITH_LOCAL_ADDRESS_ZERO_VACANT)
            vacate_local_address_zero(generation->launches[i].kernel->entry);
    verify_after("vacate_local_address_zero");
    for (size_t i = 0; i < generation->launch_count; i++)
        check_limits(&generation->launches[i], generation->target->sm);
    PASS(machine = choose_machine(generation, define_global_variables()));
    PASS(widen_vector_parameters());
    if (generation->target->sm < SM_WITH_HALVES)
        PASS(round_halves_once());
    PASS(preserve_signs());
    PASS(make_private_memory_divergent());
    PASS(legalize_address_spaces());
    legalize_vectors(machine);
    PASS(hide_generic_nulls());
    /* The steps above have built an address for each use. */
    run_passes("function(early-cse,loop-mssa(licm),dce)", machine);
    PASS(hide_counters_from_arithmetic());
    PASS(protect_wrapping_indices());
    /* With more than lines, NVIDIA's assembler would not optimize. */
    if (generation->has_debug_info)
        reduce_to_lines();
    struct bytes ir = generation->variant->flags & VARIANT_AS_IR ? print_module() : (struct bytes){0};
    struct bytes ptx = unpack_by_shifts(emit_code(machine, LLVMAssemblyFile));
    for (size_t i = 0; i < generation->launch_count; i++) {
        check_private_memory(generation->launches[i].kernel, ptx.data);
        generation->launches[i].kernel->code.report = "not vectorized: the GPU itself runs work-items in warps\n";
    }
    return ir.data ? ir : ptx;
}

const struct back_end ptx_back_end = {
    .library = LIBRARY_PTX,
    .quick_budget = 20000,
    .tuned_budget = 20000,
    .begin_entry = begin_entry,
    .prepare = prepare,
    .build_barrier = build_ptx_barrier,
    .build_is_in = build_is_in,
    .finish = finish,
};
