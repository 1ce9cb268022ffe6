/* Runs of short launches go to the GPU as graphs. The results show their order, and the stand-in counts the calls. */
#include "cuda.h"
#include "support/command_buffer.h"

#include <sys/wait.h>
#include <unistd.h>

/* A run that is interrupted for long is cut in two, so a test may need several to see a whole one. */
enum { PRELUDE = 8, BATCH = 60, RUN = PRELUDE + 4 * BATCH, TRIES = 100 };

static cl_kernel step;
static cl_mem words[2];
static cl_uint want, steps_done, factor;

static void build_step(cl_uint its_factor)
{
    const char *source = "kernel void k(global const uint *in, global uint *out, uint x) { *out = *in * FACTOR + x; }";
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    OK(clBuildProgram(program, 0, NULL, formatted("-DFACTOR=%u", factor = its_factor), NULL, NULL));
    if (step)
        OK(clReleaseKernel(step));
    step = MADE(clCreateKernel(program, "k", &error));
    OK(clReleaseProgram(program));
}

static cl_int try_step(cl_uint x, cl_event *event)
{
    set_buffer(step, 0, words[steps_done % 2]);
    set_buffer(step, 1, words[++steps_done % 2]);
    OK(clSetKernelArg(step, 2, sizeof x, &x));
    want = want * factor + x;
    return clEnqueueTask(queue, step, 0, NULL, event);
}

static void take_steps(int count)
{
    while (count--)
        OK(try_step(1, NULL));
}

static void expect_result(void)
{
    cl_uint got;
    read_buffer(words[steps_done % 2], 0, sizeof got, &got);
    EXPECT_EQUAL(got, want);
}

static void start(const char *settings)
{
    use_stand_in(formatted("gpus=1,%s", settings));
    open_devices("cuda");
    for (int i = 0; i < 2; i++)
        words[i] = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof want, &want);
    build_step(3);
    take_steps(2);
    expect_result();
}

static void keep_the_queue_busy(void)
{
    cl_event holder = hold_the_gpu();
    OK(clEnqueueBarrierWithWaitList(queue, 1, &holder, NULL));
}

static struct census calls_since(struct census before)
{
    struct census after = take_census();
    return (struct census){.launches = after.launches - before.launches,
                           .instantiations = after.instantiations - before.instantiations,
                           .node_updates = after.node_updates - before.node_updates,
                           .graph_launches = after.graph_launches - before.graph_launches,
                           .graph_kernels = after.graph_kernels - before.graph_kernels};
}

/* Gives the calls that it took. Each `stride`th launch has an argument that none has had before. */
static struct census run(int count, int stride)
{
    keep_the_queue_busy();
    struct census before = take_census();
    for (int i = 0; i < count; i++)
        OK(try_step(stride && i % stride == 0 ? steps_done : 1, NULL));
    let_go();
    expect_result();
    return calls_since(before);
}

static void expect_to_settle(int count, int stride, size_t graph_launches, size_t node_updates)
{
    for (int i = 0; i < TRIES; i++) {
        struct census calls = run(count, stride);
        EXPECT_EQUAL(calls.launches + calls.graph_kernels, count);
        if (calls.launches == PRELUDE && calls.graph_launches == graph_launches && !calls.instantiations &&
            calls.node_updates == node_updates)
            return;
    }
    test_fail(__FILE__, __LINE__, "no run took as few calls as it should");
}

TEST(a_run_that_swaps_two_buffers_launches_one_graph_again_and_again)
{
    start("");
    expect_to_settle(RUN, 0, 4, 0);
}

TEST(a_graph_is_changed_only_where_the_launches_differ)
{
    start("");
    expect_to_settle(RUN, 10, 4, 4 * BATCH / 10);
    expect_to_settle(RUN, 1, 4, (size_t)4 * BATCH);
}

TEST(a_short_run_that_recurs_gets_a_graph_of_its_length)
{
    start("");
    EXPECT_EQUAL(run(30, 0).instantiations, 0);
    expect_to_settle(30, 0, 1, 0);
}

TEST(a_lone_launch_and_one_with_an_event_reach_cuda_before_their_calls_return)
{
    start("");
    size_t launches = take_census().launches;
    for (int i = 0; i < 3 * PRELUDE; i++) {
        take_steps(1);
        EXPECT_EQUAL(take_census().launches, ++launches);
        OK(clFinish(queue));
    }
    keep_the_queue_busy();
    launches = take_census().launches;
    for (int i = 0; i < 3 * PRELUDE; i++) {
        cl_event event;
        OK(try_step(1, &event));
        EXPECT_EQUAL(take_census().launches, ++launches);
        OK(clReleaseEvent(event));
    }
    let_go();
    expect_result();
}

TEST(held_launches_start_without_another_call)
{
    start("");
    keep_the_queue_busy();
    size_t launches = take_census().launches + PRELUDE + 5;
    take_steps(PRELUDE + 5);
    while (take_census().launches != launches)
        usleep(1000);
    let_go();
    expect_result();
}

TEST(another_queue_sees_what_held_launches_write)
{
    start("");
    cl_command_queue first = queue, second = make_queue(device, 0);
    cl_mem copy = make_buffer(0, sizeof want, NULL);
    cl_event marker;
    keep_the_queue_busy();
    take_steps(PRELUDE + 6);
    OK(clEnqueueMarkerWithWaitList(first, 0, NULL, &marker));
    OK(clEnqueueCopyBuffer(second, words[0], copy, 0, 0, sizeof want, 1, &marker, NULL));
    let_go();
    words[0] = copy;
    queue = second;
    expect_result();
    queue = first;
    OK(clReleaseEvent(marker));
}

TEST(graphs_end_with_the_code_that_they_name)
{
    start("");
    expect_to_settle(RUN, 0, 4, 0);
    build_step(5);
    while (take_census().graphs)
        usleep(1000);
    expect_to_settle(RUN, 0, 4, 0);
}

TEST(without_memory_for_graphs_launches_go_one_by_one)
{
    start("graphs=0");
    for (int i = 0; i < 2; i++)
        EXPECT_EQUAL(run(RUN, 0).launches, RUN);
}

TEST(a_held_launch_that_cuda_refuses_is_reported_and_the_queue_goes_on)
{
    /* Two steps at the start, and the kernel that keeps the queue busy. */
    start(formatted("refuse=%d", 3 + PRELUDE + 3));
    keep_the_queue_busy();
    take_steps(PRELUDE + 2);
    cl_uint last_good = want;
    cl_int status = try_step(1, NULL);
    let_go();
    cl_int finished = clFinish(queue);
    EXPECT_EQUAL(status ? status : finished, CL_OUT_OF_RESOURCES);
    want = last_good;
    steps_done--;
    expect_result();
    expect_to_settle(RUN, 0, 4, 0);
}

TEST(a_kernel_that_faults_within_a_run_is_reported)
{
    start("");
    expect_to_settle(RUN, 0, 4, 0);
    take_steps(PRELUDE + 10);
    set_buffer(step, 1, NULL);
    cl_int status = clEnqueueTask(queue, step, NO_EVENTS);
    for (int i = 0; i < BATCH && !status; i++)
        status = try_step(1, NULL);
    OK(clReleaseKernel(step));
    cl_int finished = clFinish(queue);
    EXPECT_EQUAL(status ? status : finished, CL_OUT_OF_RESOURCES);
}

TEST(held_launches_run_once_across_a_fork)
{
    start("");
    keep_the_queue_busy();
    take_steps(PRELUDE + 10);
    int status;
    pid_t child = fork();
    if (!child)
        _exit(clFinish(queue) != CL_OUT_OF_RESOURCES);
    EXPECT(waitpid(child, &status, 0) == child && !status);
    take_steps(10);
    let_go();
    expect_result();
}

/* Goes on in the other queue, behind an event. */
static void change_queue(cl_command_queue *other)
{
    cl_event marker;
    cl_command_queue before = queue;
    OK(clEnqueueMarkerWithWaitList(before, 0, NULL, &marker));
    queue = *other;
    *other = before;
    OK(clEnqueueBarrierWithWaitList(queue, 1, &marker, NULL));
    OK(clReleaseEvent(marker));
}

static void interrupt(uint32_t how, cl_command_queue *other)
{
    if (how % 5 == 0) {
        expect_result();
    } else if (how % 5 == 1) {
        want = how;
        OK(clEnqueueFillBuffer(queue, words[steps_done % 2], &want, sizeof want, 0, sizeof want, NO_EVENTS));
    } else if (how % 5 == 2) {
        usleep(how % 300);
    } else if (how % 5 == 3) {
        change_queue(other);
    }
}

TEST(runs_of_random_lengths_keep_their_order_among_other_commands)
{
    start("");
    cl_command_queue other = make_queue(device, 0);
    for (struct seeds seeds = chosen_seeds(60); seeds.next < seeds.end; seeds.next++) {
        uint64_t state = seeds.next;
        uint32_t length = next_random(&state) % 12 * 15, period = 1 + next_random(&state) % 9;
        for (uint32_t i = 0; i < length; i++)
            OK(try_step(i % period, NULL));
        interrupt(next_random(&state), &other);
    }
    expect_result();
}

enum { RECORDED = 2 * BATCH + 10 };

static struct census replay_steps(struct command_buffer *commands, const cl_uint *x)
{
    struct census before = take_census();
    replay(commands);
    for (int i = 0; i < RECORDED; i++)
        want = want * factor + x[i];
    expect_result();
    return calls_since(before);
}

TEST(a_command_buffer_is_replayed_as_graphs_and_an_update_changes_one_node)
{
    start("");
    cl_uint x[RECORDED];
    struct command_buffer *commands = make_commands(FLAG_MUTABLE);
    struct mutable_command *last = NULL;
    for (cl_uint i = 0; i < RECORDED; i++) {
        set_buffer(step, 0, words[i % 2]);
        set_buffer(step, 1, words[!(i % 2)]);
        x[i] = i;
        OK(clSetKernelArg(step, 2, sizeof i, &i));
        last = record_launch(commands, step, 1);
    }
    OK(KHR(FinalizeCommandBuffer)(commands));
    for (int i = 0; i < 6; i++)
        replay_steps(commands, x);
    for (size_t updates = 0; updates < 2; updates++) {
        struct census calls = replay_steps(commands, x);
        EXPECT_EQUAL(calls.graph_launches, 3);
        EXPECT_EQUAL(calls.node_updates, updates);
        EXPECT_EQUAL(calls.launches + calls.instantiations, 0);
        x[RECORDED - 1] = 77;
        OK(update_argument(commands, last, (struct kernel_setting){2, sizeof *x, &x[RECORDED - 1]}));
    }
    OK(KHR(ReleaseCommandBuffer)(commands));
}
