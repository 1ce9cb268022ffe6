#include "driver/schedule/pipeline.h"

#include "driver/base/heap.h"
#include "driver/ops/pieces.h"
#include "driver/schedule/queue.h"
#include "driver/transfer/transfer.h"

enum {
    /* So many commands after a bulk transfer get plans: a few small ones, the launch, and its download. */
    WARMTH = 5,
    /* A command overlaps with at most so many before it: two rounds of upload, launch and download. */
    LOOK_BACK = 6,
};

struct plan {
    struct submission *submission; /* until it has ended */
    struct runner *runner;
    struct division division;
    /* Under the lock, though anybody may read what is atomic. */
    size_t references;
    struct list in_runner;
    _Atomic enum { WAITING, RUNNING, ENDED } state;
    struct plan *earlier[LOOK_BACK]; /* the newest first; held until it has ended */
    size_t earlier_count;
    bool is_first;    /* it comes after everything before it */
    bool runs_ahead;  /* some of the earlier ones are other traffic, so it takes its runner's stream */
    bool has_partner; /* a neighbour, earlier or later, is other traffic, so pieces are of use */
    bool is_reached;  /* by the engine, which has set `before` */
    /* It took many pieces as one, and the bytes that are planned for those may be more than the sum of theirs. */
    _Atomic bool is_coarse;
    _Atomic bool failed;
    struct fence before; /* stands for all earlier commands */
    /* Written by whoever runs it. `issued` publishes the fences, and `is_listed` the touches. */
    struct failure failure;
    struct fence end;
    _Atomic size_t issued;
    _Atomic bool is_listed;
    struct fence fences[MAX_PIECES];
    struct touch touches[];
};

static const struct operation *operation_of(const struct plan *plan)
{
    return plan->submission->operation;
}

/* Which pieces wait for which */

static bool clash(const struct touch *a, const struct touch *b)
{
    return a->allocation == b->allocation && (a->writes || b->writes) && overlap(a->range, b->range);
}

static bool pieces_clash(const struct plan *a, size_t piece_a, const struct plan *b, size_t piece_b)
{
    for (size_t i = 0; i < a->division.touches; i++)
        for (size_t k = 0; k < b->division.touches; k++)
            if (clash(&a->touches[piece_a * a->division.touches + i], &b->touches[piece_b * b->division.touches + k]))
                return true;
    return false;
}

/* Not before it is known to go in pieces: for a launch this evaluates a footprint for each, at some 2 microseconds. */
static void list_touches(struct plan *plan)
{
    const struct operation *operation = operation_of(plan);
    struct division division = plan->division;
    for (size_t piece = 0; piece < division.pieces; piece++)
        operation->kind->divisible->list_touches(operation, (struct share){piece, piece + 1, division.pieces},
                                                 plan->touches + piece * division.touches);
    plan->is_listed = true;
    eventcount_notify(&plan->runner->pipeline->progress);
}

/* How many of the earlier command's pieces come before this one. */
static size_t pieces_needed(const struct plan *earlier, const struct plan *plan, size_t piece)
{
    size_t needed = earlier->division.pieces;
    /* Kernels also share the program's variables, and transfers of one direction the link. */
    if (earlier->runner == plan->runner)
        return needed;
    WAIT_UNTIL(&plan->runner->pipeline->progress, earlier->is_listed || earlier->issued || earlier->state != RUNNING);
    while (needed && earlier->is_listed && !earlier->is_coarse && !pieces_clash(earlier, needed - 1, plan, piece))
        needed--;
    return needed;
}

/* Work on the host, which any transfer may be, cannot wait in a stream. */
static enum step come_after(const struct plan *plan, struct encoder *encoder, struct fence fence)
{
    if (encoder->fetcher)
        return encoder_wait(encoder, fence);
    if (fence.stream == encoder->stream)
        return STEP_DONE;
    return operation_of(plan)->traffic == TRAFFIC_OTHER ? encoder_await(encoder, fence) : encoder_wait(encoder, fence);
}

/* For a runner, STEP_WAITS means that an earlier command is in trouble, and the rest is left to the engine. */
static enum step await_earlier(const struct plan *plan, struct encoder *encoder, size_t piece, bool is_runner)
{
    for (size_t i = 0; i < plan->earlier_count; i++) {
        const struct plan *earlier = plan->earlier[i];
        size_t needed = pieces_needed(earlier, plan, piece);
        WAIT_UNTIL(&plan->runner->pipeline->progress, earlier->issued >= needed || earlier->state != RUNNING);
        if (is_runner && (earlier->issued < needed || earlier->failed))
            return STEP_WAITS;
        if (needed)
            STEP(come_after(plan, encoder, earlier->fences[needed - 1]));
    }
    return STEP_DONE;
}

/* Running a plan */

/* Pieces cost time, so a command with nothing to overlap is taken whole. An upload's launch may not be enqueued yet,
 * and gets the time of one piece to arrive. */
static struct share next_share(struct plan *plan)
{
    const struct operation *operation = operation_of(plan);
    struct share share = {plan->issued, plan->issued + 1, plan->division.pieces};
    bool expects_partner = operation->traffic == TRAFFIC_UP && plan->is_first && !share.from;
    mutex_lock(plan->runner->pipeline->lock);
    if (!plan->has_partner && !expects_partner && share.to < share.of) {
        share.to = share.of;
        plan->is_coarse = true;
    }
    mutex_unlock(plan->runner->pipeline->lock);
    return share;
}

static enum step encode_share(const struct plan *plan, struct encoder *encoder, struct share share)
{
    const struct operation *operation = operation_of(plan);
    struct progress *progress = &plan->submission->progress;
    encoder->is_continued = share.from;
    if (encoder->fetcher)
        encoder->fetcher->is_continued = share.from;
    if (share.from || share.to < share.of)
        return operation->kind->divisible->encode(operation, progress, encoder, share);
    if (operation->kind->prepare)
        STEP(operation->kind->prepare(operation, progress, encoder));
    return operation->kind->encode(operation, progress, encoder);
}

static enum step issue_pieces(struct plan *plan, struct encoder *encoder, bool is_runner)
{
    const struct plan *oldest = plan->earlier_count ? plan->earlier[plan->earlier_count - 1] : plan;
    STEP(come_after(plan, encoder, oldest->before));
    while (plan->issued < plan->division.pieces) {
        struct share share = next_share(plan);
        if (!plan->is_listed && !plan->is_coarse)
            list_touches(plan);
        STEP(await_earlier(plan, encoder, share.from, is_runner));
        STEP(encode_share(plan, encoder, share));
        struct fence fence = stream_sharp_end(encoder->stream);
        for (size_t piece = share.from; piece < share.to; piece++)
            plan->fences[piece] = fence;
        plan->issued = share.to;
        eventcount_notify(&plan->runner->pipeline->progress);
    }
    return STEP_DONE;
}

static bool has_stream(struct node *node, struct stream **stream)
{
    bool has = (*stream && !(*stream)->broken) || stream_create(node, stream) == CL_SUCCESS;
    failure_pending()->code = CL_SUCCESS;
    return has;
}

/* `in_turn` is the engine's stream, and NULL for a runner. */
static enum step run(struct plan *plan, struct stream *in_turn)
{
    struct pipeline *pipeline = plan->runner->pipeline;
    const struct operation *operation = operation_of(plan);
    struct encoder encoder = {.node = pipeline->node,
                              .stream = plan->end.stream,
                              .counters = &plan->submission->event.object.context->counters,
                              .may_block = true};
    if (!encoder.stream)
        encoder.stream =
            plan->runs_ahead && has_stream(pipeline->node, &plan->runner->stream) ? plan->runner->stream : in_turn;
    if (!encoder.stream)
        return STEP_WAITS;
    struct encoder fetcher = encoder;
    if (operation->traffic == TRAFFIC_OTHER && operation->is_bulk) {
        STEP(transfer_service_stream(pipeline->node, UPLOAD, &fetcher.stream));
        encoder.fetcher = &fetcher;
    }
    enum step step = issue_pieces(plan, &encoder, !in_turn);
    plan->end = stream_sharp_end(encoder.stream);
    return step;
}

/* Without the lock. What it has issued is over when this returns, so that later commands have nothing to wait for. */
static void note_failure(struct plan *plan)
{
    plan->failure = *failure_pending();
    plan->failure.code = status_of(STEP_FAILED);
    fence_wait(plan->end);
    failure_pending()->code = CL_SUCCESS;
    plan->failed = true;
    plan->issued = plan->division.pieces;
}

/* Who runs what. All with the lock held. */

static bool has_failed_dependency(const struct submission *submission)
{
    for (size_t i = 0; i < submission->dependency_count; i++) {
        cl_event event = submission->dependencies[i].event;
        if (event->issued && event_known_failure(event))
            return true;
    }
    return submission->event.queue->unseen_count;
}

/* A runner waits only for commands that other threads are at work on, so it cannot wait for ever. */
static struct plan *next_for(const struct runner *runner)
{
    if (list_is_empty(&runner->waiting))
        return NULL;
    struct plan *plan = CONTAINER_OF(runner->waiting.next, struct plan, in_runner);
    for (size_t i = 0; i < plan->earlier_count; i++) {
        const struct plan *earlier = plan->earlier[i];
        if (earlier->failed || earlier->state == WAITING || (earlier->runner == runner && earlier->state != ENDED))
            return NULL;
    }
    return plan->earlier[plan->earlier_count - 1]->is_reached && !has_failed_dependency(plan->submission) ? plan : NULL;
}

static void start_runners(struct pipeline *pipeline)
{
    for (struct runner *runner = pipeline->runners; runner < pipeline->runners + TRAFFICS; runner++)
        if (!runner->has_task && next_for(runner)) {
            runner->has_task = true;
            task_start(&runner->task);
        }
}

/* Lets go of the lock meanwhile. A plan that a runner gives up is the engine's. */
static void take(struct plan *plan, struct stream *in_turn, enum step admitted)
{
    struct pipeline *pipeline = plan->runner->pipeline;
    list_remove(&plan->in_runner);
    if (admitted == STEP_DONE)
        plan->state = RUNNING;
    start_runners(pipeline);
    mutex_unlock(pipeline->lock);
    enum step step = admitted == STEP_DONE ? run(plan, in_turn) : admitted;
    if (step == STEP_FAILED)
        note_failure(plan);
    mutex_lock(pipeline->lock);
    for (; step != STEP_WAITS && plan->earlier_count; plan->earlier_count--)
        plan_release(plan->earlier[plan->earlier_count - 1]);
    plan->state = step == STEP_WAITS ? WAITING : ENDED;
    eventcount_notify(&pipeline->progress);
    start_runners(pipeline);
}

static void run_ahead(struct task *task)
{
    struct runner *runner = CONTAINER_OF(task, struct runner, task);
    mutex_lock(runner->pipeline->lock);
    for (struct plan *plan; (plan = next_for(runner));)
        take(plan, NULL, STEP_DONE);
    runner->has_task = false;
    mutex_unlock(runner->pipeline->lock);
}

enum step pipeline_conclude(struct plan *plan, struct encoder *encoder, enum step admitted)
{
    struct pipeline *pipeline = plan->runner->pipeline;
    struct failure refusal = *failure_pending();
    struct fence before = stream_sharp_end(encoder->stream);
    mutex_lock(pipeline->lock);
    plan->before = before;
    plan->is_reached = true;
    start_runners(pipeline);
    if (plan->state == RUNNING) {
        mutex_unlock(pipeline->lock);
        /* Inside the gate, like all waits here: a forked child would have no thread to go on with the command. */
        WAIT_UNTIL(&pipeline->progress, plan->state != RUNNING);
        mutex_lock(pipeline->lock);
    }
    if (plan->state == WAITING)
        take(plan, encoder->stream, admitted);
    mutex_unlock(pipeline->lock);

    /* On the host, since a stream that waits for another does not fail with it. */
    enum step step = plan->end.stream == encoder->stream ? STEP_DONE : encoder_wait(encoder, plan->end);
    if (admitted == STEP_DONE && !plan->failed)
        return step;
    *failure_pending() = admitted == STEP_DONE ? plan->failure : refusal;
    return STEP_FAILED;
}

/* Making plans */

/* No pieces for a command that keeps to the plain order. */
static struct division divide(struct pipeline *pipeline, const struct submission *submission)
{
    const struct operation *operation = submission->operation;
    unsigned warmth = pipeline->warmth;
    pipeline->warmth = operation->is_bulk ? WARMTH : warmth ? warmth - 1 : 0;
    if (!operation->kind->divisible || (submission->blocking && !operation->is_bulk))
        return (struct division){0};
    return operation->kind->divisible->divide(operation);
}

static bool has_own_fetch(const struct operation *operation)
{
    return operation->is_bulk && operation->traffic == TRAFFIC_OTHER;
}

enum overlap_part pipeline_rehearse(struct pipeline *pipeline, const struct submission *submission)
{
    size_t pieces = divide(pipeline, submission).pieces;
    if (pieces <= 1)
        return pieces ? OVERLAP_WHOLE : OVERLAP_NONE;
    return has_own_fetch(submission->operation) ? OVERLAP_OWN_FETCH : OVERLAP_IN_PIECES;
}

struct plan *plan_create(struct pipeline *pipeline, struct submission *submission)
{
    const struct operation *operation = submission->operation;
    struct division division = divide(pipeline, submission);
    if (!division.pieces)
        return NULL;
    struct plan *plan = heap_zeroed(1, sizeof *plan + division.pieces * division.touches * sizeof *plan->touches);
    if (!plan)
        return NULL;
    plan->submission = submission;
    plan->runner = &pipeline->runners[operation->traffic];
    plan->division = division;
    plan->references = 1;
    plan->has_partner = has_own_fetch(operation);
    list_init(&plan->in_runner);
    return plan;
}

static bool waits_for_others(const struct submission *submission)
{
    for (size_t i = 0; i < submission->dependency_count; i++) {
        cl_event event = submission->dependencies[i].event;
        if (event->queue != submission->event.queue && event->status != CL_COMPLETE)
            return true;
    }
    return false;
}

static void look_back(struct plan *plan)
{
    const struct list *head = &plan->submission->event.queue->unfinished;
    for (struct list *link = plan->submission->in_queue.previous; link != head && plan->earlier_count < LOOK_BACK;
         link = link->previous) {
        struct plan *earlier = CONTAINER_OF(link, struct submission, in_queue)->plan;
        if (!earlier)
            return;
        earlier->references++;
        plan->earlier[plan->earlier_count++] = earlier;
        if (earlier->runner != plan->runner)
            plan->runs_ahead = plan->has_partner = earlier->has_partner = true;
        if (earlier->is_first)
            return;
    }
}

void pipeline_join(struct submission *submission)
{
    struct plan *plan = submission->plan;
    if (!waits_for_others(submission))
        look_back(plan);
    plan->is_first = !plan->earlier_count;
    if (plan->is_first && (submission->blocking || plan->division.pieces == 1)) {
        plan_release(plan);
        submission->plan = NULL;
    } else if (plan->runs_ahead) {
        list_append(&plan->runner->waiting, &plan->in_runner);
        start_runners(plan->runner->pipeline);
    }
}

void plan_release(struct plan *plan)
{
    if (plan && !--plan->references)
        free(plan);
}

void pipeline_init(struct pipeline *pipeline, struct mutex *lock, struct node *node)
{
    *pipeline = (struct pipeline){.lock = lock, .node = node};
    for (struct runner *runner = pipeline->runners; runner < pipeline->runners + TRAFFICS; runner++) {
        *runner = (struct runner){.task.run = run_ahead, .pipeline = pipeline};
        list_init(&runner->waiting);
    }
}
