#include "driver/program/executable.h"

#include "common/wait.h"
#include "driver/base/gate.h"
#include "driver/base/heap.h"
#include "driver/base/log.h"
#include "driver/device/chores.h"
#include "driver/observe/observe.h"
#include "driver/program/background.h"
#include "driver/program/code.h"
#include "driver/program/variant.h"

#include <string.h>

/* A launch on the host up to this long takes about as long to hand to another thread. */
#define BRIEF_LAUNCH (3 * MICROSECONDS)
/* Work after which its estimate is trusted, so that a few launches to warm up do not speak for a long one. */
#define ENOUGH_TO_JUDGE (500 * MICROSECONDS)

struct loaded_code {
    struct loaded_code *next;
    struct variant variant;
    bool any_group;
    uint64_t cost;                /* nanoseconds that it took to make */
    struct code *_Atomic pending; /* where loading it has been put off; `functions` is then empty */
    void *loaded;                 /* NULL for a variant that could not be made */
    struct function functions[];  /* one, or one for each kernel */
};

/* Code is only ever added, so launches read the list without the lock. */
struct kernel_code {
    struct mutex lock; /* held to add to the list, and to use the job */
    struct loaded_code *_Atomic list;
    struct background_job *_Atomic job;
    /* What that makes, and the time that it was given. */
    struct variant ordered;
    size_t seconds;
    /* On a GPU, of the launches with images that no variant served: their work-items since the last variant was made,
     * and whether one has looked for its variant in the cache. */
    _Atomic size_t generic_items;
    _Atomic bool has_looked;
    const struct function *_Atomic latest; /* that a launch has chosen */
};

static void unload(const struct executable *executable, struct loaded_code *list)
{
    for (struct loaded_code *next; list; list = next) {
        next = list->next;
        if (list->loaded)
            executable->device->executor->unload(executable->device, list->loaded);
        code_free(list->pending);
        free(list);
    }
}

static cl_int load_code(const struct executable *executable, const struct code *code, struct loaded_code *into,
                        struct text *log)
{
    struct device *device = executable->device;
    if (!into->loaded)
        TRY(device->executor->load(device, code, into->any_group, &into->loaded, log));
    if (into->variant.kernel != VARIANT_ALL_KERNELS)
        return device->executor->find(device, into->loaded, &code->kernels[into->variant.kernel], into->functions);
    for (uint32_t i = 0; i < executable->module->kernel_count; i++)
        TRY(device->executor->find(device, into->loaded, &code->kernels[i], &into->functions[i]));
    return CL_SUCCESS;
}

/* Loads the code, or puts that off, and adds it to the list. Takes it over. Its making began at `start`. */
static cl_int install(const struct executable *executable, struct code *code, const struct variant *variant,
                      bool any_group, uint64_t start, struct loaded_code *_Atomic *list, struct text *log)
{
    size_t count = variant->kernel == VARIANT_ALL_KERNELS ? executable->module->kernel_count : 1;
    struct loaded_code *made = heap_zeroed(1, sizeof *made + count * sizeof *made->functions);
    if (!made) {
        code_free(code);
        return OUT_OF_MEMORY();
    }
    made->variant = *variant;
    made->any_group = any_group;
    cl_int status;
    if (list == &executable->whole && node_is_occupied(executable->device->node)) {
        made->pending = code;
        status = executable->device->executor->check(executable->device, code, any_group, log);
    } else {
        status = load_code(executable, code, made, log);
        code_free(code);
    }
    if (status != CL_SUCCESS) {
        unload(executable, made);
        return status;
    }
    made->cost = now() - start;
    made->next = *list;
    *list = made;
    return CL_SUCCESS;
}

static cl_int no_code(cl_int status, const struct text *log)
{
    return FAIL(status, "no code can be made for the device: %s", text_string(log));
}

static cl_int generate(const struct executable *executable, const struct variant *variant, bool any_group,
                       size_t seconds, struct loaded_code *_Atomic *list, struct text *log)
{
    struct code *code;
    uint64_t start = now();
    cl_int status = code_generate_within(executable->module, &executable->device->target, variant, seconds, &code, log);
    return status ? no_code(status, log) : install(executable, code, variant, any_group, start, list, log);
}

static uint32_t debugger_duty(const struct executable *executable)
{
    return executable->module->is_debugged && executable->device->gains_from_sizes ? VARIANT_DEBUGGED : 0U;
}

/* Program-scope variables live in the loaded code, so a program that has them gets one copy, fit for every launch. */
static cl_int generate_whole(struct executable *executable, struct text *log)
{
    bool only_copy = executable->module->variable_bytes;
    struct variant variant = {.kernel = VARIANT_ALL_KERNELS,
                              .flags = only_copy && executable->device->shifts_svm ? VARIANT_SHIFT_SVM : 0};
    variant.flags |= debugger_duty(executable);
    if (DEMANDED(DEMAND_CHECKED_CODE))
        variant.flags |= variant_checks() | VARIANT_TRACK_READS;
    return generate(executable, &variant, only_copy, SIZE_MAX, &executable->whole, log);
}

static enum step load_pending(struct executable *executable, bool may_block)
{
    struct loaded_code *whole = executable->whole;
    if (!whole || !whole->pending)
        return STEP_DONE;
    if (!may_block)
        return STEP_WAITS;
    struct text log = {0};
    mutex_lock(&executable->lock);
    cl_int status = whole->pending ? load_code(executable, whole->pending, whole, &log) : CL_SUCCESS;
    if (status == CL_SUCCESS && whole->pending)
        code_free(atomic_exchange(&whole->pending, NULL));
    mutex_unlock(&executable->lock);
    text_free(&log);
    return step_of(status);
}

static cl_int check_parameters(const struct device *device, const struct module *module, struct text *log)
{
    for (const struct kernel_info *kernel = module->kernels; kernel < module->kernels + module->kernel_count;
         kernel++) {
        if (kernel->parameter_bytes <= device->max_parameter_bytes)
            continue;
        text_printf(log,
                    "error: the arguments of kernel '%s' take more than this device's limit of %zu bytes; more needs "
                    "compute capability 7.0 and a driver for CUDA 12.1\n",
                    kernel->name, device_argument_bytes(device));
        return FAIL(CL_BUILD_PROGRAM_FAILURE, "the arguments of kernel '%s' are too large", kernel->name);
    }
    return CL_SUCCESS;
}

static cl_int check_sub_groups(const struct device *device, const struct module *module, struct text *log)
{
    for (const struct kernel_info *kernel = module->kernels; kernel < module->kernels + module->kernel_count;
         kernel++) {
        uint32_t size = kernel->required_sub_group_size;
        if (size && !(is_power_of_two(size) && size & device->sub_group_sizes)) {
            text_printf(log, "error: kernel '%s' requires sub-groups of %u, which this device does not have\n",
                        kernel->name, size);
            return FAIL(CL_BUILD_PROGRAM_FAILURE, "the device lacks the sub-groups of kernel '%s'", kernel->name);
        }
    }
    return CL_SUCCESS;
}

cl_int executable_create(struct device *device, struct module *module, struct executable **executable, struct text *log)
{
    struct executable *made = heap_zeroed(1, sizeof *made);
    if (!made) {
        module_free(module);
        return OUT_OF_MEMORY();
    }
    *made = (struct executable){.references = 1, .device = device, .module = module, .lock = MUTEX(LOCK_EXECUTABLE)};
    made->by_kernel = heap_zeroed(module->kernel_count, sizeof *made->by_kernel);
    for (uint32_t i = 0; made->by_kernel && i < module->kernel_count; i++)
        mutex_init(&made->by_kernel[i].lock, LOCK_CODE);
    cl_int status = made->by_kernel ? check_parameters(device, module, log) : OUT_OF_MEMORY();
    if (status == CL_SUCCESS)
        status = check_sub_groups(device, module, log);
    /* A build that has to hold variables, or may have to fail, cannot wait for the first launch. */
    bool at_once = device->builds_at_once || module->variable_bytes || module->needs_gpu;
    if (status == CL_SUCCESS && module->kernel_count && at_once)
        status = generate_whole(made, log);
    if (status == CL_SUCCESS)
        *executable = made;
    else
        executable_release(made);
    return status;
}

struct executable *executable_retain(struct executable *executable)
{
    executable->references++;
    return executable;
}

void executable_release(struct executable *executable)
{
    if (!executable || --executable->references)
        return;
    for (uint32_t i = 0; executable->by_kernel && i < executable->module->kernel_count; i++) {
        background_release(executable->by_kernel[i].job);
        unload(executable, executable->by_kernel[i].list);
    }
    unload(executable, executable->whole);
    module_free(executable->module);
    free(executable->by_kernel);
    free(executable);
}

int executable_find_kernel(const struct executable *executable, const char *name)
{
    for (uint32_t i = 0; i < executable->module->kernel_count; i++)
        if (!strcmp(executable->module->kernels[i].name, name))
            return (int)i;
    return -1;
}

size_t executable_group_limit(struct executable *executable, uint32_t kernel, bool may_block)
{
    const struct loaded_code *whole = executable->whole;
    if (load_pending(executable, may_block) == STEP_FAILED)
        failure_pending()->code = CL_SUCCESS; /* the launch will report it */
    return whole && !whole->pending ? whole->functions[kernel].max_group : executable->device->max_group[0];
}

/* One launch's search for its code. */
struct search {
    struct executable *executable;
    struct kernel_code *kernel;
    struct variant known;
    size_t group;
    struct situation situation;
    struct function *function; /* of the code at hand */
};

/* Finds the best code at hand, and all else that the situation has. The list has the newest first. */
static void survey(struct search *search)
{
    static const struct variant generic;
    struct situation *situation = &search->situation;
    struct loaded_code *whole = search->executable->whole;
    struct function *best = whole && !whole->pending ? &whole->functions[search->known.kernel] : NULL;
    if (best && search->group > best->max_group)
        best = NULL;
    situation->at_hand = best ? &generic : NULL;
    situation->variants = 0;
    unsigned best_rank = best ? RANK_OF_GENERIC : 0;
    for (struct loaded_code *code = search->kernel->list; code; code = code->next) {
        if (!variant_is_generic(&code->variant) && !situation->variants++) {
            situation->last_cost = code->cost;
            situation->last_failed = !code->loaded;
        }
        bool fits = code->loaded && search->group <= code->functions->max_group;
        unsigned rank = fits ? variant_rank(&code->variant, &search->known) : 0;
        if (rank > best_rank) {
            best_rank = rank;
            best = code->functions;
            situation->at_hand = &code->variant;
        }
    }
    search->function = best;
    situation->time_at_hand = best ? best->nanoseconds_in_all : 0;
    size_t picoseconds = 0;
    if (best && !add_product(&picoseconds, situation->items, best->picoseconds_per_item))
        picoseconds = SIZE_MAX;
    situation->expected_time = picoseconds ? 1 + picoseconds / 1000 / search->executable->device->units : 0;
}

static bool may_add_variant(const struct search *search)
{
    const struct executable *executable = search->executable;
    /* No variant repays waiting for other kernels. */
    return !executable->module->variable_bytes && !debugger_duty(executable) &&
           !(search->function && node_is_occupied(executable->device->node));
}

static bool wants_variant(const struct search *search, struct variant *wanted)
{
    return variant_repays(&search->situation, wanted) && may_add_variant(search);
}

static bool lacks_gpu_variant(const struct search *search)
{
    const struct situation *situation = &search->situation;
    return !situation->on_cpu && search->function && variant_is_generic(situation->at_hand) &&
           !variant_is_generic(&search->known);
}

/* From here on the kernel's lock is held. */

static cl_int add_code(struct search *search, const struct variant *variant, size_t seconds)
{
    struct loaded_code *_Atomic *list = &search->kernel->list;
    struct text log = {0};
    gate_enter(); /* a fork must not pass while the compiler runs under the lock */
    cl_int status = generate(search->executable, variant, false, seconds, list, &log);
    if (status == CL_SUCCESS && search->group > (*list)->functions->max_group)
        status = generate(search->executable, variant, true, seconds, list, &log);
    gate_leave();
    text_free(&log);
    return status;
}

/* A variant only makes launches quicker, so its failure is no error. It is remembered, lest each launch try again. */
static void conclude(struct search *search, const struct variant *variant, size_t seconds, cl_int status)
{
    if (status != CL_SUCCESS) {
        log_note("%s goes without a variant: %s", search->executable->module->kernels[variant->kernel].name,
                 failure_pending()->reason);
        failure_pending()->code = CL_SUCCESS;
    }
    struct loaded_code *failed = status == CL_BUILD_PROGRAM_FAILURE ? heap_zeroed(1, sizeof *failed) : NULL;
    if (failed) {
        *failed = (struct loaded_code){
            .next = search->kernel->list, .variant = *variant, .cost = seconds * (1000 * MILLISECONDS)};
        search->kernel->list = failed;
    }
    if (search->function)
        search->function->nanoseconds_in_all = 0;
    search->kernel->generic_items = 0;
    survey(search);
}

static void add_from_cache(struct search *search, const struct variant *variant)
{
    struct executable *executable = search->executable;
    uint64_t start = now();
    struct code *code = code_from_cache(executable->module, &executable->device->target, variant);
    struct text log = {0};
    if (code)
        conclude(search, variant, 0, install(executable, code, variant, false, start, &search->kernel->list, &log));
    text_free(&log);
}

static void collect_job(struct search *search, uint64_t patience)
{
    struct kernel_code *kernel = search->kernel;
    if (!kernel->job || !background_wait(kernel->job, patience))
        return;
    struct code *code;
    uint64_t cost;
    struct text log = {0};
    cl_int status = background_take(kernel->job, &code, &cost, &log);
    status = status ? no_code(status, &log)
                    : install(search->executable, code, &kernel->ordered, false, now() - cost, &kernel->list, &log);
    text_free(&log);
    background_release(atomic_exchange(&kernel->job, NULL));
    conclude(search, &kernel->ordered, kernel->seconds, status);
}

static void make_now(struct search *search, const struct variant *variant)
{
    size_t seconds = variant_seconds(&search->situation);
    conclude(search, variant, seconds, add_code(search, variant, seconds));
}

static void order(struct search *search, const struct variant *variant)
{
    struct executable *executable = search->executable;
    struct kernel_code *kernel = search->kernel;
    const struct target *target = &executable->device->target;
    uint64_t patience = variant_patience(&search->situation, true);
    if (!patience && background_is_busy())
        return;
    kernel->ordered = *variant;
    kernel->seconds = variant_seconds(&search->situation);
    /* A program that always ends before its variant is made would never get it. */
    if (!variant_is_urgent(&search->situation) || !code_note_try(executable->module, target, variant))
        kernel->job = background_start(executable->module, target, variant, kernel->seconds);
    if (kernel->job)
        collect_job(search, patience);
    else
        make_now(search, variant);
}

static cl_int improve(struct search *search)
{
    bool on_cpu = search->situation.on_cpu;
    survey(search);
    collect_job(search, search->function ? variant_patience(&search->situation, false) : 0);
    /* What an earlier process has earned costs no more than generic code. */
    struct variant wanted = variant_for_any_size(&search->known);
    if (on_cpu && !search->function && search->known.local_size[0])
        add_from_cache(search, &search->known);
    if (on_cpu && !search->function)
        add_from_cache(search, &wanted);
    if (lacks_gpu_variant(search) && !atomic_exchange(&search->kernel->has_looked, true) && may_add_variant(search))
        add_from_cache(search, &search->known);

    if (wants_variant(search, &wanted)) {
        if (!on_cpu || !search->function)
            make_now(search, &wanted);
        else if (!search->kernel->job)
            order(search, &wanted);
    }
    if (search->function)
        return CL_SUCCESS;
    wanted = variant_generic(&search->known);
    cl_int status = add_code(search, &wanted, SIZE_MAX);
    if (status == CL_SUCCESS)
        search->function = search->kernel->list->functions;
    return status == CL_BUILD_PROGRAM_FAILURE ? CL_OUT_OF_RESOURCES : status;
}

static enum step find_or_make(struct executable *executable, const struct variant *known, size_t items, bool may_block,
                              struct function **function)
{
    const struct kernel_info *info = &executable->module->kernels[known->kernel];
    struct search search = {.executable = executable,
                            .kernel = &executable->by_kernel[known->kernel],
                            .known = *known,
                            .group = (size_t)known->local_size[0] * known->local_size[1] * known->local_size[2],
                            .situation = {.known = &search.known,
                                          .items = items,
                                          .on_cpu = executable->device->gains_from_sizes,
                                          .observes_groups = info->observes_groups,
                                          .works_together = info->has_barriers || info->uses_sub_groups}};
    search.known.flags |= debugger_duty(executable);
    if (!search.situation.on_cpu) {
        search.known.flags &= VARIANT_DUTIES;
        memset(search.known.local_size, 0, sizeof search.known.local_size);
    }
    survey(&search);
    if (!search.function && executable->whole) {
        STEP(load_pending(executable, may_block));
        survey(&search);
    }
    *function = search.function;
    /* A GPU's launches are not timed, so small ones earn their variant together. */
    bool lacks = lacks_gpu_variant(&search);
    if (lacks)
        search.situation.items = search.kernel->generic_items += items;
    struct variant wanted;
    if (search.function && !search.kernel->job && (!lacks || search.kernel->has_looked) &&
        !wants_variant(&search, &wanted))
        return STEP_DONE;
    if (!may_block)
        return STEP_WAITS;
    /* Another launch may hold the lock for as long as the compiler takes. */
    if (!search.function || variant_patience(&search.situation, true))
        mutex_lock(&search.kernel->lock);
    else if (!mutex_try_lock(&search.kernel->lock))
        return STEP_DONE;
    uint64_t start = now();
    cl_int status = improve(&search);
    mutex_unlock(&search.kernel->lock);
    /* A mere look at the variant that is being made in the background is no build. */
    if (search.function != *function || now() - start > MILLISECONDS)
        OBSERVE(ON_BUILD, build, .since = start, .kernel = info->name);
    *function = search.function;
    return step_of(status);
}

enum step executable_choose(struct executable *executable, const struct variant *known, size_t items, bool may_block,
                            struct function **function)
{
    enum step step = find_or_make(executable, known, items, may_block, function);
    if (step != STEP_DONE)
        return step;
    /* Written only when it changes, since threads that launch the same kernel all read it. */
    struct kernel_code *kernel = &executable->by_kernel[known->kernel];
    if (items && kernel->latest != *function)
        kernel->latest = *function;
    if (!(*function)->launch_synchronizes)
        return STEP_DONE;
    if (!may_block)
        return STEP_WAITS;
    node_wait_for_kernels(executable->device->node);
    chores_finish(); /* it allocates, too */
    (*function)->launch_synchronizes = false;
    return STEP_DONE;
}

bool function_is_brief(const struct function *function, size_t items)
{
    size_t picoseconds = 0;
    return function->nanoseconds_in_all >= ENOUGH_TO_JUDGE &&
           add_product(&picoseconds, items, function->usual_picoseconds) && picoseconds / 1000 <= BRIEF_LAUNCH;
}

bool executable_is_brief(const struct executable *executable, uint32_t kernel, size_t items)
{
    const struct function *latest = executable->by_kernel[kernel].latest;
    return latest && function_is_brief(latest, items);
}

cl_int executable_private_bytes(struct executable *executable, uint32_t kernel, size_t *bytes)
{
    struct function *function;
    enum step step = find_or_make(executable, &(struct variant){.kernel = kernel}, 0, true, &function);
    if (step == STEP_DONE)
        *bytes = function->private_bytes;
    return status_of(step);
}
