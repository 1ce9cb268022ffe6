#include "runtime/lane.h"

#include "base/heap.h"
#include "runtime/queue.h"

#include <stdio.h>

/* When a GPU's queue is full, its driver spins. A lane stops well before that, and sleeps until half is done. */
#define MAX_IN_FLIGHT 512
#define WATCH_INTERVAL MILLISECONDS
#define SHORTEST_WATCH_INTERVAL (20 * MICROSECONDS)
enum { IDLE_WATCHES = 100 };

struct lane {
    struct task task;
    struct node *node;
    struct stream *stream;
    /* Under the scheduler's lock. Whoever sets `issuing` or `retiring` does that job, and clears it. */
    struct list ready, in_flight, watched;
    bool issuing, retiring, poll_again;
    struct lane *next_spare;
    /* The issuer's: the fence of the last command, and how far the stream was after it. */
    struct fence last;
    uint64_t accounted;
    /* The retirer's: when the last timed command ended. */
    uint64_t last_end;
};

static void watch(struct task *task);

static struct {
    struct task task;
    struct bell bell;
    /* Under the scheduler's lock. */
    struct list lanes;
    size_t lane_count;
    bool running;
} watcher = {.task.run = watch, .lanes = LIST_EMPTY(watcher.lanes)};

static struct command *first_of(struct list *commands)
{
    return list_is_empty(commands) ? NULL : CONTAINER_OF(commands->next, struct command, in_lane);
}

static void add_task(struct followup *followup, struct task *task)
{
    task->next = followup->tasks;
    followup->tasks = task;
}

/* Reports the thread's pending failure, and leaves a copy for the queue. */
static void report(const struct command *command, struct failure *copy)
{
    char doing[32];
    snprintf(doing, sizeof doing, "command 0x%X", command->event.type);
    *copy = *failure_pending();
    report_failure(command->event.object.context, doing);
}

/* Retiring */

/* The device's clock is only roughly tied to the host's, so its times are moved to where they can have been. */
static void read_times(struct lane *lane, struct command *command)
{
    uint64_t *times = command->event.times, measured[2];
    if (!stream_read_stopwatch(lane->stream, &command->stopwatch, measured)) {
        times[TIME_ENDED] = now();
        return;
    }
    uint64_t duration = measured[1] - measured[0];
    uint64_t earliest = max_size(times[TIME_STARTED], lane->last_end);
    times[TIME_STARTED] = max_size(earliest, min_size(measured[0], now() - duration));
    lane->last_end = times[TIME_ENDED] = times[TIME_STARTED] + duration;
}

/* Called without the lock, and returns with it. */
static void complete(struct lane *lane, struct command *command, cl_int status, struct followup *followup)
{
    cl_event event = &command->event;
    struct failure failure;
    bool failed_here = status < 0 && !event->outcome;
    if (failed_here)
        report(command, &failure);
    if (command->event.timed && lane->stream)
        read_times(lane, command);
    if (tracing)
        trace_command_ends(command, event->outcome ? event->outcome : status);
    if (command->action->release)
        command->action->release(command);
    scheduler_lock();
    list_remove(&command->in_lane);
    if (failed_here)
        queue_note_failure(command, &failure);
    queue_remove_finished(command);
    event_advance(event, event->outcome ? event->outcome : status, followup);
}

static void retire_and_unlock(struct lane *lane, bool poll, struct followup *followup)
{
    lane->poll_again |= poll;
    if (lane->retiring) {
        scheduler_unlock(followup);
        return;
    }
    lane->retiring = true;
    object_defer_destructors(true);
    struct list done = LIST_EMPTY(done);
    for (struct command *command; (command = first_of(&lane->in_flight));) {
        if (!fence_passed(command->event.fence) && !lane->poll_again)
            break;
        poll = lane->poll_again;
        lane->poll_again = false;
        scheduler_unlock(NULL);
        cl_int status = fence_poll(command->event.fence);
        if (status == CL_RUNNING) {
            scheduler_lock();
            continue;
        }
        complete(lane, command, status, followup);
        lane->poll_again |= poll;
        bell_ring(&command->event.changed);
        list_append(&done, &command->in_lane);
    }
    lane->retiring = lane->poll_again = false;
    scheduler_unlock(followup);
    for (struct list *link = done.next, *next; link != &done; link = next) {
        next = link->next;
        object_drop(CONTAINER_OF(link, struct command, in_lane));
    }
    object_defer_destructors(false);
    failure_pending()->code = CL_SUCCESS;
}

void lane_retire(struct lane *lane, bool poll)
{
    struct followup followup = {0};
    scheduler_lock();
    retire_and_unlock(lane, poll, &followup);
}

/* Goes once round the lanes with work in flight. False if there were none. */
static bool look_at_lanes(void)
{
    scheduler_lock();
    size_t count = watcher.lane_count;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = CONTAINER_OF(watcher.lanes.next, struct lane, watched);
        list_remove(&lane->watched);
        if (list_is_empty(&lane->in_flight)) {
            watcher.lane_count--;
            continue;
        }
        list_append(&watcher.lanes, &lane->watched);
        retire_and_unlock(lane, true, &(struct followup){0});
        scheduler_lock();
    }
    scheduler_unlock(NULL);
    return count;
}

static bool stop_watching(void)
{
    scheduler_lock();
    bool stopped = !watcher.lane_count;
    watcher.running = !stopped;
    scheduler_unlock(NULL);
    return stopped;
}

/* It lingers, so that a busy application does not pay for waking it with every command. */
static void watch(struct task *task)
{
    (void)task;
    uint64_t interval = SHORTEST_WATCH_INTERVAL;
    for (unsigned idle = 0; idle < IDLE_WATCHES || !stop_watching();) {
        unsigned rings = bell_count(&watcher.bell), callbacks = event_callbacks_waiting();
        idle = look_at_lanes() ? 0 : idle + 1;
        bell_wait(&watcher.bell, rings, 0, event_callbacks_waiting() ? interval : WATCH_INTERVAL);
        bool news = rings != bell_count(&watcher.bell) || callbacks != event_callbacks_waiting();
        interval = news ? SHORTEST_WATCH_INTERVAL : min_size(interval + interval / 8, WATCH_INTERVAL);
    }
}

void lanes_look_again(void)
{
    bell_ring(&watcher.bell);
}

static void start_watching(struct lane *lane, struct followup *followup)
{
    if (list_is_empty(&lane->watched)) {
        list_append(&watcher.lanes, &lane->watched);
        watcher.lane_count++;
    }
    if (!watcher.running)
        add_task(followup, &watcher.task);
    watcher.running = true;
}

static void forget_watcher(void)
{
    watcher.running = false;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_watcher);
}

/* Issuing */

static cl_int await_dependencies(const struct command *command, struct attempt *attempt)
{
    for (size_t i = 0; i < command->dependency_count; i++) {
        const struct dependency *dependency = &command->dependencies[i];
        cl_int status =
            dependency->event->outcome ? dependency->event->outcome : attempt_await(attempt, dependency->event->fence);
        if (status == MUST_WAIT)
            return status;
        REQUIRE(!status || !dependency->carries_failure, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "an event in its wait list failed with status %d", status);
        /* A command that failed may still have left work on its stream. */
        if (status)
            TRY(attempt_await(attempt, dependency->event->fence));
    }
    return CL_SUCCESS;
}

/* When a device gets to a command is not known, so there it stays CL_SUBMITTED until it is over. */
static void announce_running(struct command *command)
{
    struct followup followup = {0};
    scheduler_lock();
    event_advance(&command->event, CL_RUNNING, &followup);
    scheduler_unlock(&followup);
}

static cl_int run_action(struct command *command, struct attempt *attempt)
{
    struct stream *stream = attempt->stream;
    if (stream && stream->submitted - stream->completed > MAX_IN_FLIGHT)
        TRY(attempt_wait(attempt, (struct fence){stream, stream->submitted - MAX_IN_FLIGHT / 2}));
    TRY(await_dependencies(command, attempt));
    if (command->action->prepare)
        TRY(command->action->prepare(command, attempt));
    if (!stream && attempt->may_block && command->has_handle)
        announce_running(command);
    if (tracing)
        TRY(trace_command_starts(command, attempt));
    if (command->event.timed && !command->event.times[TIME_STARTED])
        command->event.times[TIME_STARTED] = now();
    if (command->event.timed && stream)
        stream_stamp(stream, &command->stopwatch, 0);
    return command->action->run ? command->action->run(command, attempt) : CL_SUCCESS;
}

/* The checker sees a command begin and end in one attempt, with nothing left on the stream. */
static cl_int run_checked(struct command *command, struct attempt *attempt)
{
    if (!checker->begin(command, attempt->may_block))
        return MUST_WAIT;
    attempt->may_block = true;
    cl_int status = run_action(command, attempt);
    if (status == CL_SUCCESS && attempt->stream)
        status = fence_wait(stream_end(attempt->stream));
    checker->end(command, status);
    return status;
}

static struct fence closing_fence(struct lane *lane, struct command *command, const struct attempt *attempt)
{
    struct stream *stream = lane->stream;
    if (command->event.timed && stream)
        stream_stamp(stream, &command->stopwatch, 1);
    else if (command->event.timed)
        command->event.times[TIME_ENDED] = now();
    /* A captured write is as good as done: its storage knows of the copy, and makes others wait. */
    bool captured = attempt->captured && !command->event.timed;
    if (stream && !captured && stream->submitted != lane->accounted)
        lane->last = command->has_handle && !command->blocking ? stream_sharp_end(stream) : stream_end(stream);
    lane->accounted = stream ? stream->submitted : 0;
    return lane->last;
}

/* So that the queue stays usable, if the device does. */
static void replace_stream(struct lane *lane)
{
    if (stream_create(lane->node, &lane->stream) != CL_SUCCESS)
        return;
    lane->last = (struct fence){0};
    lane->accounted = 0;
}

/* The caller is the lane's issuer and holds the lock, which this lets go of meanwhile. False if the command must wait.
 */
static bool issue(struct lane *lane, struct command *command, bool may_block, struct followup *followup)
{
    cl_event event = &command->event;
    bool drained = list_is_empty(&lane->in_flight);
    event_advance(event, CL_SUBMITTED, followup);
    scheduler_unlock(followup);
    if (drained && lane->stream && lane->stream->broken)
        replace_stream(lane);
    if (command->event.timed && !event->times[TIME_SUBMITTED])
        event->times[TIME_SUBMITTED] = now();

    struct attempt attempt = {.node = lane->node,
                              .stream = lane->stream,
                              .counters = &event->object.context->counters,
                              .may_block = may_block};
    cl_int status = CHECKING ? run_checked(command, &attempt) : run_action(command, &attempt);
    if (status == MUST_WAIT) {
        if (tracing)
            trace_command_postponed();
        scheduler_lock();
        return false;
    }
    struct failure failure;
    if (status != CL_SUCCESS)
        report(command, &failure);
    struct fence fence = closing_fence(lane, command, &attempt);
    if (tracing)
        trace_command_issued(command, &attempt, status);
    for (size_t i = 0; i < command->dependency_count; i++)
        object_drop(command->dependencies[i].event);
    free(command->dependencies);

    scheduler_lock();
    if (status != CL_SUCCESS && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        queue_note_failure(command, &failure);
    event_mark_issued(event, status, fence, followup);
    TELL_CHECKER(issued());
    list_append(&lane->in_flight, &command->in_lane);
    if (!fence_passed(fence))
        start_watching(lane, followup);
    bell_ring(&event->changed);
    return true;
}

static void issue_ready(struct task *task)
{
    struct lane *lane = CONTAINER_OF(task, struct lane, task);
    struct followup followup = {0};
    scheduler_lock();
    for (bool more = true; more;) {
        struct command *command = CONTAINER_OF(lane->ready.next, struct command, in_lane);
        list_remove(&command->in_lane);
        issue(lane, command, true, &followup);
        more = lane->issuing = !list_is_empty(&lane->ready);
        retire_and_unlock(lane, false, &followup);
        if (more)
            scheduler_lock();
    }
}

void lane_add_ready(struct command *command, struct followup *followup)
{
    struct lane *lane = command->event.lane;
    TELL_CHECKER(ready(command));
    list_append(&lane->ready, &command->in_lane);
    if (!lane->issuing)
        add_task(followup, &lane->task);
    lane->issuing = true;
}

void lane_submit_and_unlock(struct command *command)
{
    struct lane *lane = command->event.lane;
    struct followup followup = {0};
    if (command->unissued_dependencies || lane->issuing) {
        if (!command->unissued_dependencies)
            lane_add_ready(command, &followup);
        scheduler_unlock(&followup);
        return;
    }
    lane->issuing = true;
    TELL_CHECKER(ready(command));
    if (!issue(lane, command, command->blocking, &followup))
        list_prepend(&lane->ready, &command->in_lane);
    lane->issuing = !list_is_empty(&lane->ready);
    if (lane->issuing)
        add_task(&followup, &lane->task);
    retire_and_unlock(lane, false, &followup);
}

cl_int lane_take(cl_device_id device, struct lane **lane)
{
    scheduler_lock();
    if ((*lane = device->spare_lanes))
        device->spare_lanes = (*lane)->next_spare;
    scheduler_unlock(NULL);
    if (*lane)
        return CL_SUCCESS;

    struct lane *made = heap_zeroed(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY();
    made->task.run = issue_ready;
    made->node = device->device->node;
    list_init(&made->ready);
    list_init(&made->in_flight);
    list_init(&made->watched);
    cl_int status = made->node == &host_node ? CL_SUCCESS : stream_create(made->node, &made->stream);
    if (status == CL_SUCCESS)
        *lane = made;
    else
        free(made);
    return status;
}

void lane_give_back(cl_device_id device, struct lane *lane)
{
    scheduler_lock();
    lane->next_spare = device->spare_lanes;
    device->spare_lanes = lane;
    scheduler_unlock(NULL);
}
