#include "driver/ops/launch_run.h"

#include "driver/base/heap.h"
#include "driver/base/task.h"
#include "driver/memory/observed.h"
#include "driver/ops/pointers.h"
#include "driver/program/variant.h"

/* What a run needs beyond this comes from the heap. */
#define SCRATCH_ON_STACK (4 * KIB)

/* Whether a call that must not block may run the kernel on the host, if that is brief. The application's thread must be
 * free to talk to a kernel through SVM. */
static bool may_run_in_call(const struct launch *launch)
{
    return !launch->info->groups_may_talk && !launch->info->may_poll && !launch->has_devices && !OBSERVED(ON_END) &&
           thread_has_room_for_kernels();
}

enum step launch_choose_code(const struct launch *launch, struct progress *progress, const struct encoder *encoder,
                             bool in_pieces)
{
    bool in_call = !encoder->may_block && !encoder->stream;
    if ((!encoder->may_block && launch->info->prints) || (in_call && !may_run_in_call(launch)))
        return STEP_WAITS;
    struct variant known = launch->known;
    known.flags &= in_pieces ? ~(unsigned)VARIANT_SMALL_RANGE : ~0U;
    if (DEMANDED(DEMAND_CHECKED_CODE)) {
        struct observed_launch record = {.event = progress->handle};
        observe(ON_LAUNCH, &record);
        known.flags |= record.finds_races ? variant_checks() : VARIANT_CHECK;
        known.flags |= record.tracks_reads ? VARIANT_TRACK_READS : 0;
    }
    STEP(executable_choose(launch->executable, &known, product_of(launch->range.global), encoder->may_block,
                           &progress->for_whole_groups));
    if (in_call && !function_is_brief(progress->for_whole_groups, product_of(launch->range.global)))
        return STEP_WAITS;
    progress->for_other_groups = progress->for_whole_groups;
    if (!launch->executable->device->gains_from_sizes || ndrange_is_uniform(&launch->range))
        return STEP_DONE;
    memset(known.local_size, 0, sizeof known.local_size);
    return executable_choose(launch->executable, &known, 0, encoder->may_block, &progress->for_other_groups);
}

/* What a piece touches */

static struct range hull_of_boxes(struct range hull, const struct boxes *boxes)
{
    for (size_t i = 0; i < boxes->count; i++)
        hull = hull_of(hull, box_span(&boxes->items[i]));
    return hull;
}

static void set_span(struct access *access, struct range span)
{
    access->view.offset = span.from;
    access->extent = line_of(size_of(span));
}

static void clip(const struct launch *launch, const struct groups *piece, const struct use *use, struct access *access)
{
    struct footprint footprint;
    const struct kernel_call call = call_of(launch);
    footprint_of(&call, piece, use->arg, use->view.offset, access_span(access), &footprint);
    struct range hull = hull_of_boxes(hull_of_boxes((struct range){0}, &footprint.may_read), &footprint.may_write);
    set_span(access, is_empty(hull) ? range_at(use->view.offset, 1) : hull);
    if (!footprint.may_write.count)
        access->mode = ACCESS_READ;
}

void launch_list_accesses(const struct launch *launch, const struct groups *piece, struct access *accesses)
{
    for (size_t i = 0; i < launch->use_count; i++) {
        const struct use *use = &launch->uses[i];
        accesses[i] = access_to_box(use->view, use->extent, use->mode, use->need);
        accesses[i].keeps_window_small = launch->is_out_of_core;
        if (piece && may_clip(use))
            clip(launch, piece, use, &accesses[i]);
    }
    /* A kernel may compare its pointers, so one object has one window. */
    for (size_t i = 0; piece && i < launch->use_count; i++)
        for (size_t k = 0; k < launch->use_count && may_clip(&launch->uses[i]); k++)
            if (launch->uses[k].memory == launch->uses[i].memory)
                set_span(&accesses[i], hull_of(access_span(&accesses[i]), access_span(&accesses[k])));
}

/* Running */

/* Returns whether the kernel may touch host memory. */
static bool bind_addresses(const struct launch *launch, const struct access *accesses, unsigned char *parameters)
{
    /* An indirect launch may reach a block that was allocated after its enqueue. */
    bool touches_host = launch->touches_host || (launch->indirect && launch->heap->has_fine_grain);
    for (size_t i = 0; i < launch->memory_count; i++) {
        const struct use *use = &launch->uses[i];
        /* A piece's window need not have the start of the object. */
        const char *address = (const char *)((uintptr_t)access_kernel_address(&accesses[i], launch->node) -
                                             (accesses[i].view.offset - use->view.offset));
        touches_host |= accesses[i].node == &host_node;
        if (!use->arg)
            continue;
        if (use->arg->kind == ARG_IMAGE) {
            struct image_argument image = image_argument_of(use->memory, address);
            memcpy(parameters + use->arg->offset, &image, sizeof image);
        } else {
            put_address(parameters, use->arg, address);
        }
    }
    return touches_host;
}

static cl_int run_parts(const struct launch *launch, const struct progress *progress, struct encoder *encoder,
                        const struct groups *piece, struct launch_header *header)
{
    struct device *device = launch->executable->device;
    struct grid grid = {.parameters = header,
                        .parameter_bytes = launch->info->parameter_bytes,
                        .local_bytes = header->argument_local_bytes};
    ndrange_first_part(&launch->range, piece, device, header);
    do {
        bool whole = !memcmp(header->local_size, header->enqueued_local_size, sizeof header->local_size);
        grid.function = whole ? progress->for_whole_groups : progress->for_other_groups;
        TRY(encoder->stream ? stream_launch(encoder->stream, device, &grid)
                            : device->executor->launch(device, NULL, &grid));
    } while (ndrange_next_part(&launch->range, piece, device, header));
    return CL_SUCCESS;
}

/* There is room for one access more than the launch has uses. */
static enum step run_with(const struct launch *launch, const struct progress *progress, struct encoder *encoder,
                          const struct groups *piece, struct allocation *printf_buffer, struct access *accesses,
                          void *parameters)
{
    struct launch_header *header = memcpy(parameters, launch->parameters, launch->info->parameter_bytes);
    size_t count = launch->use_count;
    launch_list_accesses(launch, piece, accesses);
    if (printf_buffer)
        accesses[count++] = access_to_range(printf_buffer, 0, PRINTF_STORAGE, ACCESS_WRITE, NEED_DEVICE);
    const struct kernel_call call = call_of(launch);
    for (size_t i = 0; launch->has_devices && i < launch->use_count; i++) {
        const struct use *use = &launch->uses[i];
        if (!use->has_neighbours)
            footprint_narrow(&call, piece, use->arg, use->view.offset, encoder->node, &accesses[i]);
    }
    STEP(accesses_begin(encoder, accesses, count));
    bool touches_host = bind_addresses(launch, accesses, parameters);
    if (printf_buffer)
        header->printf_buffer = (uintptr_t)access_kernel_address(&accesses[count - 1], launch->node);
    OBSERVE(ON_LAUNCH, launch, progress->handle, .parameters = parameters);
    cl_int status = run_parts(launch, progress, encoder, piece, header);
    if (encoder->stream && touches_host)
        stream_touches_host(encoder->stream);
    if (OBSERVED(ON_ACCESS) && launch->indirect >> BLOCK_DEVICE & 1 && launch->info->writes_untraced)
        svm_observe_writes(launch->heap, encoder->node);
    STEP(accesses_end(encoder, accesses, count, status == CL_SUCCESS));
    return step_of(status);
}

/* The planner writes to accesses and a device to parameters, so each run has its own. */
enum step launch_run(const struct launch *launch, const struct progress *progress, struct encoder *encoder,
                     const struct groups *piece, struct allocation *printf_buffer)
{
    _Alignas(struct access) char on_stack[SCRATCH_ON_STACK];
    size_t count = launch->use_count + 1;
    size_t size = count * sizeof(struct access) + PARAMETER_ALIGNMENT + launch->info->parameter_bytes;
    struct access *accesses = size <= sizeof on_stack ? (void *)on_stack : heap_alloc(size);
    if (!accesses)
        return step_of(OUT_OF_MEMORY());
    void *parameters = (void *)round_up((uintptr_t)(accesses + count), PARAMETER_ALIGNMENT);
    enum step step = run_with(launch, progress, encoder, piece, printf_buffer, accesses, parameters);
    for (size_t i = 0; launch->has_devices && i < launch->use_count; i++)
        free(accesses[i].narrowed);
    if (size > sizeof on_stack)
        free(accesses);
    return step;
}
