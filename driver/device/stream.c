#include "driver/device/stream.h"

#include "common/wait.h"
#include "driver/base/heap.h"
#include "driver/device/marks.h"
#include "driver/device/run.h"

/* Sleeping costs a waiter some 100 microseconds, which is lost in the noise only after a wait of this length. */
#define DEVICE_SPIN_TIME (1500 * MICROSECONDS)
/* A waiter then naps for this part of the time so far. A transfer is worth more wake-ups than a kernel, since it ends
 * within milliseconds, and a core that naps briefly is not put into a deep sleep. */
enum { NAPS_IN_KERNEL = 64, NAPS_IN_TRANSFER = 512 };

_Thread_local bool thread_may_act_as_device;

cl_int stream_create(struct node *node, struct stream **stream)
{
    struct stream *made = heap_zeroed(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY();
    made->node = node;
    made->queue = node->operations->create_queue(node);
    if (!made->queue) {
        free(made);
        return FAIL(CL_OUT_OF_RESOURCES, "the device cannot make another stream");
    }
    mutex_init(&made->lock, LOCK_STREAM);
    for (made->next = node->streams; !atomic_compare_exchange_weak(&node->streams, &made->next, made);)
        continue;
    *stream = made;
    return CL_SUCCESS;
}

static cl_int broken_status(const struct stream *stream)
{
    return FAIL(stream->failure.code, "%s", stream->failure.reason);
}

static cl_int admit_operation(const struct stream *stream)
{
    if (fault_injected(FAULT_STREAM))
        return FAIL(CL_OUT_OF_RESOURCES, "the device refused an operation");
    return stream->broken || stream->refused ? broken_status(stream) : CL_SUCCESS;
}

static cl_int begin_operation(struct stream *stream)
{
    stream_lock(stream);
    run_end(stream);
    return admit_operation(stream);
}

/* A failed operation counts too, since a part of it may be under way. */
static cl_int end_operation(struct stream *stream, cl_int status)
{
    ASSERT(!run_is_held(stream));
    uint64_t serial = ++stream->submitted;
    if (!stream->refused)
        marks_note_sent(stream, serial, status == CL_SUCCESS);
    mutex_unlock(&stream->lock);
    return status;
}

cl_int stream_copy(struct stream *stream, const struct copy *copy)
{
    cl_int status = begin_operation(stream);
    return end_operation(stream, status ? status : stream->node->operations->copy(stream->node, stream->queue, copy));
}

cl_int stream_fill(struct stream *stream, const struct fill *fill)
{
    cl_int status = begin_operation(stream);
    return end_operation(stream, status ? status : stream->node->operations->fill(stream->node, stream->queue, fill));
}

cl_int stream_launch(struct stream *stream, struct device *device, const struct grid *grid)
{
    stream_lock(stream);
    atomic_store_explicit(&stream->kernel_serial, stream->submitted + 1, memory_order_relaxed);
    if (run_hold(stream, device, grid)) {
        mutex_unlock(&stream->lock);
        return CL_SUCCESS;
    }
    cl_int status = admit_operation(stream);
    return end_operation(stream, status ? status : device->executor->launch(device, stream->queue, grid));
}

/* NULL if the serial has passed, or has no mark to be had. */
static struct mark *mark_for_others(struct stream *stream, uint64_t serial)
{
    if (serial > stream->sent || serial == stream->submitted)
        run_end(stream);
    return serial <= stream->completed || serial > stream->sent ? NULL : mark_for(stream, serial);
}

/* Its entry among the awaited fences, or else the one that it may take. */
static struct fence *awaited_of(struct stream *stream, const struct stream *other)
{
    struct fence *vacant = stream->awaited;
    for (struct fence *entry = stream->awaited; entry < stream->awaited + COUNT_OF(stream->awaited); entry++) {
        if (entry->stream == other)
            return entry;
        vacant = fence_passed(*entry) ? entry : vacant;
    }
    return vacant;
}

cl_int stream_await(struct stream *stream, struct fence fence)
{
    if (fence.stream == stream || fence_passed(fence))
        return CL_SUCCESS;
    /* Nobody asks about the upload of a small buffer, so each of its users comes here. */
    stream_lock(stream);
    const struct fence *earlier = awaited_of(stream, fence.stream);
    bool follows = earlier->stream == fence.stream && earlier->serial >= fence.serial;
    if (!follows)
        run_end(stream);
    mutex_unlock(&stream->lock);
    if (follows)
        return CL_SUCCESS;
    /* The other stream's lock keeps its mark from being moved meanwhile. */
    stream_lock(fence.stream);
    struct mark *mark = mark_for_others(fence.stream, fence.serial);
    cl_int status = mark ? stream->node->operations->await(stream->node, stream->queue, mark->handle) : CL_SUCCESS;
    mutex_unlock(&fence.stream->lock);
    if (!mark)
        return fence_wait(fence);
    stream_lock(stream);
    if (status == CL_SUCCESS)
        *awaited_of(stream, fence.stream) = fence;
    end_operation(stream, status);
    stream_touches_host(stream); /* the other stream's work might */
    return status;
}

void stream_touches_host(struct stream *stream)
{
    stream->host_serial = stream->submitted;
}

cl_int stream_check(struct stream *stream)
{
    cl_int status = stream->node->operations->query(stream->node, stream->queue, NULL);
    return status < 0 ? status : CL_SUCCESS;
}

struct fence stream_end(struct stream *stream)
{
    return (struct fence){stream, stream->submitted};
}

struct fence stream_sharp_end(struct stream *stream)
{
    stream_lock(stream);
    struct fence fence = stream_end(stream);
    mark_for_others(stream, fence.serial);
    mutex_unlock(&stream->lock);
    return fence;
}

static void advance_to(struct stream *stream, uint64_t serial)
{
    /* The end of the stream can be asked about without a mark. */
    if (serial < stream->sent)
        mark_for(stream, serial);
    while (stream->completed < serial) {
        struct mark *mark = stream->oldest;
        cl_int status = stream->node->operations->query(stream->node, stream->queue, mark ? mark->handle : NULL);
        if (status < 0) {
            stream->failure = *failure_pending();
            stream->broken = true;
        }
        if (status != CL_COMPLETE)
            return;
        stream->completed = mark ? mark->serial : stream->sent;
        if (mark) {
            stream->oldest = mark->next;
            mark_recycle(stream, mark, false);
        }
    }
}

/* Only a thread that waits cuts a batch short. Where several do, one asks the device for all. */
static cl_int poll(struct fence fence, bool waits)
{
    if (fence_passed(fence))
        return CL_COMPLETE;
    struct stream *stream = fence.stream;
    if (!waits)
        stream_lock(stream);
    if (!waits || stream_lock_if_unwanted(stream)) {
        if (waits && (fence.serial > stream->sent || fence.serial == stream->submitted))
            run_end(stream);
        if (!stream->broken && stream->completed < min_size(fence.serial, stream->sent))
            advance_to(stream, min_size(fence.serial, stream->sent));
        if (stream->refused && stream->completed == stream->sent)
            stream->broken = true;
        mutex_unlock(&stream->lock);
    }
    return fence_passed(fence) ? CL_COMPLETE : stream->broken ? broken_status(stream) : CL_RUNNING;
}

cl_int fence_poll(struct fence fence)
{
    return poll(fence, false);
}

cl_int fence_wait(struct fence fence)
{
    uint64_t start = 0;
    cl_int status;
    while ((status = poll(fence, true)) == CL_RUNNING) {
        start = start ? start : now();
        uint64_t waited = now() - start;
        if (waited < DEVICE_SPIN_TIME)
            relax(waited / 8);
        else
            sleep_for(
                min_size(waited / (fence.serial > fence.stream->kernel_serial ? NAPS_IN_TRANSFER : NAPS_IN_KERNEL),
                         MILLISECONDS));
    }
    return status;
}

/* Whether `ask` says of the last launch of some stream that it still runs. */
static bool ask_about_kernels(struct node *node, cl_int (*ask)(struct fence fence))
{
    /* A broken stream's commands report that themselves. */
    struct failure before = *failure_pending();
    struct stream *stream = node->streams;
    while (stream && ask((struct fence){stream, stream->kernel_serial}) != CL_RUNNING)
        stream = stream->next;
    *failure_pending() = before;
    return stream;
}

bool node_is_occupied(struct node *node)
{
    return node->synchronizes && ask_about_kernels(node, fence_poll);
}

void node_wait_for_kernels(struct node *node)
{
    if (node->synchronizes)
        ask_about_kernels(node, fence_wait);
}

void stream_stamp(struct stream *stream, struct stopwatch *watch, int end)
{
    if (watch->marks[end])
        return;
    stream_lock(stream);
    run_end(stream);
    watch->marks[end] = mark_set(stream, true);
    end_operation(stream, CL_SUCCESS);
}

bool stream_read_stopwatch(struct stream *stream, struct stopwatch *watch, uint64_t times[2])
{
    struct mark **marks = watch->marks;
    bool read =
        marks[0] && marks[1] &&
        stream->node->operations->read_times(stream->node, (void *[]){marks[0]->handle, marks[1]->handle}, times);
    stream_lock(stream);
    for (int i = 0; i < 2; i++)
        if (marks[i])
            mark_recycle(stream, marks[i], true);
    mutex_unlock(&stream->lock);
    *watch = (struct stopwatch){0};
    return read;
}
