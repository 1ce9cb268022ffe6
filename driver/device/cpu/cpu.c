#include "driver/device/cpu/cpu.h"

#include "common/wait.h"
#include "driver/base/heap.h"
#include "driver/base/machine.h"
#include "driver/base/pages.h"
#include "driver/base/parallel.h"
#include "driver/device/cpu/native.h"

#include <pthread.h>
#include <stdio.h>

#define MAX_SCRATCH (2 * GIB)
/* Enough pieces that a slow core delays little, and few enough that each is a long run through memory. */
#define MOST_PIECES_PER_THREAD 32
#define FEWEST_PIECES_PER_THREAD 2
#define SHORTEST_PIECE (2 * MICROSECONDS)
/* The least work that repays a helper that is still awake from the last launch, and one that has to be woken. */
#define WORK_WHEN_AWAKE (5 * MICROSECONDS)
#define WORK_WHEN_ASLEEP (25 * MICROSECONDS)
/* Threads that run the same kernel all read its estimate, so each writes it once for this much of its brief work. */
#define LEARNING_INTERVAL (250 * MICROSECONDS)
#define LONGEST_INTERRUPTION MILLISECONDS

cl_int cpu_load(struct device *device, const struct code *code, bool any_group, void **loaded, struct text *log)
{
    (void)device, (void)any_group;
    *loaded = native_load(code, log);
    REQUIRE(*loaded, CL_OUT_OF_HOST_MEMORY, "the kernel's code cannot be loaded: %s", text_string(log));
    return CL_SUCCESS;
}

void cpu_unload(struct device *device, void *loaded)
{
    (void)device;
    native_free(loaded);
}

cl_int cpu_find(struct device *device, void *loaded, const struct code_kernel *kernel, struct function *function)
{
    *function = (struct function){
        .handle = (void *)native_find(loaded, kernel->symbol),
        .max_group = device->max_group[0],
        .private_bytes = kernel->item_scratch,
        .group_scratch = kernel->group_scratch,
        .item_scratch = kernel->item_scratch,
    };
    REQUIRE(function->handle, CL_OUT_OF_RESOURCES, "the generated code lacks %s", kernel->symbol);
    return CL_SUCCESS;
}

/* A thread's local and private memory, which it keeps from launch to launch. It starts with its own size. */
static pthread_key_t workspace_key;

static void free_workspace(void *workspace)
{
    pages_unmap(workspace, *(size_t *)workspace);
}

__attribute__((constructor)) static void create_workspace_key(void)
{
    pthread_key_create(&workspace_key, free_workspace);
}

static char *workspace(size_t size)
{
    size_t *space = pthread_getspecific(workspace_key), needed = round_up(size + LOCAL_ALIGNMENT, 64 * KIB);
    if (!space || *space < needed || *space > 16 * (needed + MIB)) {
        if (space)
            free_workspace(space);
        if ((space = pages_map(needed)))
            *space = needed;
        pthread_setspecific(workspace_key, space);
    }
    return space ? (char *)space + LOCAL_ALIGNMENT : NULL;
}

/* All that a helper needs, in one cache line. */
struct run {
    _Alignas(CACHE_LINE) cpu_kernel kernel;
    const void *parameters;
    size_t groups, pieces, local_bytes, scratch_bytes;
    atomic_bool out_of_memory;
};

static void run_piece(void *job, size_t index)
{
    struct run *run = job;
    char *local = workspace(run->local_bytes + run->scratch_bytes);
    if (!local) {
        run->out_of_memory = true;
        return;
    }
    size_t first = even_cut(run->groups, run->pieces, index), end = even_cut(run->groups, run->pieces, index + 1);
    uint64_t modes = arch_enter_kernel();
    run->kernel(run->parameters, first, end - first, local, local + run->local_bytes);
    arch_leave_kernel(modes);
}

/* In nanoseconds on one thread; FOREVER before the first launch. */
static uint64_t expected_work(const struct function *function, size_t items)
{
    size_t picoseconds = 0;
    bool known = function->picoseconds_per_item && add_product(&picoseconds, items, function->picoseconds_per_item);
    return known ? picoseconds / 1000 : FOREVER;
}

/* A helper should work at least as long as it then waits for the next launch, which the `pause` before this one
 * foretells. Powers of two keep the number steady, and so each group on its core. */
static size_t threads_for(uint64_t work, uint64_t pause)
{
    size_t repaid = work / min_size(max_size(pause, WORK_WHEN_AWAKE), WORK_WHEN_ASLEEP), threads = 1;
    if (repaid >= machine()->threads)
        return machine()->threads;
    while (threads * 2 <= repaid)
        threads *= 2;
    return threads;
}

/* Returns the work that it was. */
static uint64_t run_on_threads(struct run *run, size_t threads, uint64_t work, uint64_t pause)
{
    uint64_t share = work / threads;
    size_t pieces = min_size(max_size(share / SHORTEST_PIECE, FEWEST_PIECES_PER_THREAD), MOST_PIECES_PER_THREAD);
    run->pieces = min_size(run->groups, threads * pieces);
    /* After a lone launch, helpers spin no longer than they have worked. */
    uint64_t spin_time = max_size(share, pause < SPIN_TIME ? 2 * SPIN_TIME : 0);
    return parallel_in_shares(run->pieces, threads, min_size(spin_time, HELPER_SPIN_TIME), run_piece, run);
}

/* The estimate rises at once and falls slowly: too many threads cost microseconds, too few far more. */
static void learn(struct function *function, size_t items, size_t threads, uint64_t work, uint64_t elapsed)
{
    static _Thread_local uint64_t unreported;
    uint64_t measured = 1 + work * 1000 / items, before = function->picoseconds_per_item;
    unreported += elapsed;
    if (before && threads == 1 && work < WORK_WHEN_AWAKE && unreported < LEARNING_INTERVAL)
        return;
    function->picoseconds_per_item = max_size(measured, before - before / 4);
    bool may_be_interrupted = before && work < LONGEST_INTERRUPTION;
    function->usual_picoseconds = may_be_interrupted ? min_size(measured, 2 * function->usual_picoseconds) : measured;
    function->nanoseconds_in_all += unreported;
    unreported = 0;
}

static size_t items_in_group(const struct launch_header *header)
{
    return (size_t)header->local_size[0] * header->local_size[1] * header->local_size[2];
}

cl_int cpu_scratch_for(const struct grid *grid, size_t *bytes)
{
    *bytes = grid->function->group_scratch;
    REQUIRE(
        add_product(bytes, grid->function->item_scratch, round_up(items_in_group(grid->parameters), ITEM_ROUNDING)) &&
            *bytes <= MAX_SCRATCH,
        CL_OUT_OF_RESOURCES, "a work-group's private memory is over the limit of 2 GiB");
    return CL_SUCCESS;
}

cl_int cpu_run(const struct grid *grid)
{
    static _Alignas(CACHE_LINE) _Atomic uint64_t last_end; /* of a launch that might have had helpers */
    const struct launch_header *header = grid->parameters;
    struct function *function = grid->function;
    struct run run = {
        .kernel = (cpu_kernel)function->handle,
        .parameters = header,
        .groups = header->part_groups[0] * header->part_groups[1] * header->part_groups[2],
        .pieces = 1,
        .local_bytes = round_up(grid->local_bytes, LOCAL_ALIGNMENT),
    };
    TRY(cpu_scratch_for(grid, &run.scratch_bytes));

    size_t items = run.groups * items_in_group(header);
    uint64_t work = expected_work(function, items), start = now();
    bool may_share = work >= 2 * WORK_WHEN_AWAKE && run.groups > 1;
    uint64_t pause = may_share ? start - min_size(start, last_end) : FOREVER;
    size_t threads = may_share ? min_size(threads_for(work, pause), run.groups) : 1;
    if (threads > 1)
        work = run_on_threads(&run, threads, work, pause);
    else
        run_piece(&run, 0);
    uint64_t end = now();
    if (may_share)
        atomic_store_explicit(&last_end, end, memory_order_relaxed);
    learn(function, items, threads, threads > 1 ? work : end - start, end - start);
    REQUIRE(!run.out_of_memory, CL_OUT_OF_HOST_MEMORY, "no memory for a work-group's local and private data");
    return CL_SUCCESS;
}

static cl_int launch(struct device *device, void *queue, const struct grid *grid)
{
    (void)device, (void)queue;
    return cpu_run(grid);
}

void cpu_describe(struct device *device)
{
    device->target = native_target();
    device->gains_from_sizes = true;
    device->vendor = machine()->processor.vendor;
    device->cache_line = CACHE_LINE;
    device->timer_nanoseconds = 1;
    device->units = machine()->threads;
    device->megahertz = machine()->megahertz;
    device->vector_bytes = machine()->processor.vector_bytes;
    device->half_packing = 1;
    device->group_multiple = device->vector_bytes / sizeof(float);
    device->sub_group_size = HOST_SUB_GROUP_SIZE;
    device->sub_group_sizes = HOST_SUB_GROUP_SIZES;
    device->cache_bytes = machine()->cache;
    device->max_parameter_bytes = MAX_PARAMETER_BYTES;
    for (int i = 0; i < 3; i++)
        device->max_grid[i] = SIZE_MAX;
}

void cpu_discover(struct hardware *found)
{
    static const struct executor executor = {
        .load = cpu_load, .unload = cpu_unload, .find = cpu_find, .launch = launch};
    struct device *device = heap_alloc(sizeof *device);
    if (!device)
        return;
    *device = (struct device){
        .kind = DEVICE_CPU,
        .type = CL_DEVICE_TYPE_CPU,
        .node = &host_node,
        .executor = &executor,
        .link = "the host's own memory",
        .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM |
               CL_DEVICE_SVM_ATOMICS,
        .max_group = {4096, 4096, 4096},
        .local_bytes = 512 * KIB,
    };
    cpu_describe(device);
    snprintf(device->name, sizeof device->name, "Ferry CPU (%s)", machine()->name);
    hardware_add(found, device);
}
