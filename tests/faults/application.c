/* The process is the application's. */
#include "support/command.h"

#include <dlfcn.h>
#include <fenv.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

static void start_long_work(void)
{
    cl_mem buffer = make_buffer(0, 16 * MEGA, NULL);
    cl_kernel kernel = make_increment(buffer);
    uint8_t *host = test_memory(16 * MEGA);
    launch(kernel, 16 * MEGA);
    OK(clFinish(queue));
    for (int i = 0; i < 30; i++) {
        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 16 * MEGA, host, NO_EVENTS));
        launch(kernel, 16 * MEGA);
    }
}

static void expect_a_kernel_to_work(void)
{
    uint8_t *host = test_memory(MEGA);
    cl_mem buffer = make_buffer(CL_MEM_COPY_HOST_PTR, MEGA, host);
    launch(make_increment(buffer), MEGA);
    read_buffer(buffer, 0, MEGA, host);
    EXPECT(host[0] == 1 && host[MEGA - 1] == 1);
}

static void expect_clean_end(pid_t child)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child);
    EXPECT_EQUAL(status, 0);
}

DEVICE_TEST(the_application_may_exit_with_work_in_flight)
{
    start_long_work();
    exit(0);
}

DEVICE_TEST(the_application_may_fork_with_work_in_flight)
{
    start_long_work();
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (!child)
            _exit(execlp("true", "true", NULL));
        expect_clean_end(child);
    }
    expect_a_kernel_to_work();
}

/* True in the child, which is ended if it hangs. The parent waits for it. */
static bool in_child(void)
{
    pid_t child = fork();
    if (child)
        expect_clean_end(child);
    else
        alarm(30);
    return !child;
}

DEVICE_TEST_ON(ON_CPU | ON_EMULATED, a_child_of_an_idle_process_may_go_on_using_the_host)
{
    expect_a_kernel_to_work();
    OK(clFinish(queue));
    if (in_child()) {
        expect_a_kernel_to_work();
        _exit(0);
    }
}

/* A write is over for the application while the device is still copying. */
SETTINGS_TEST_ON(ON_EMULATED, a_child_sees_the_write_that_ended_just_before_the_fork)
{
    setenv("FERRY_JITTER", "3", 1);
    open_devices(device_kind);
    uint8_t written[4096] = {0}, read[sizeof written];
    cl_mem buffer = make_buffer(0, sizeof written, NULL);
    for (uint8_t round = 1; round <= 40; round++) {
        memset(written, round, sizeof written);
        write_buffer(buffer, 0, sizeof written, written);
        if (in_child()) {
            read_buffer(buffer, 0, sizeof read, read);
            _exit(memcmp(read, written, sizeof read) != 0);
        }
    }
}

static void post(cl_event event, cl_int status, void *semaphore)
{
    (void)event;
    (void)status;
    sem_post(semaphore);
}

/* The thread that noticed the end is still tidying up when the application hears of it. */
DEVICE_TEST_ON(ON_CPU | ON_EMULATED, a_child_may_go_on_after_a_callback_announced_the_end)
{
    sem_t ended;
    OK(sem_init(&ended, 0, 0));
    for (int round = 0; round < 20; round++) {
        cl_mem buffer = MADE(clCreateBuffer(context, 0, MEGA, NULL, &error));
        cl_event event;
        OK(clEnqueueFillBuffer(queue, buffer, &round, sizeof round, 0, MEGA, 0, NULL, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, post, &ended));
        OK(clReleaseMemObject(buffer));
        OK(clReleaseEvent(event));
        OK(sem_wait(&ended));
        if (in_child()) {
            expect_a_kernel_to_work();
            _exit(0);
        }
    }
}

struct handshake {
    sem_t begun, may_end;
};

static void fork_and_linger(cl_event event, cl_int status, void *data)
{
    (void)event;
    (void)status;
    struct handshake *handshake = data;
    if (in_child())
        _exit(0);
    sem_post(&handshake->begun);
    sem_wait(&handshake->may_end);
}

DEVICE_TEST(a_callback_may_fork_and_may_wait_for_a_thread_that_forks)
{
    static struct handshake handshake;
    OK(sem_init(&handshake.begun, 0, 0));
    OK(sem_init(&handshake.may_end, 0, 0));
    cl_event event = keep_event(MADE(clCreateUserEvent(context, &error)));
    OK(clSetEventCallback(event, CL_COMPLETE, fork_and_linger, &handshake));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    OK(sem_wait(&handshake.begun));
    if (in_child())
        _exit(0);
    OK(sem_post(&handshake.may_end));
    expect_a_kernel_to_work();
}

DEVICE_TEST(the_driver_outlives_dlclose)
{
    start_long_work();
    void *driver = dlopen(build_path("lib/libferrycl.so"), RTLD_NOW | RTLD_NOLOAD);
    EXPECT(driver);
    /* The second gives up the loader's reference. */
    OK(dlclose(driver));
    dlclose(driver);
    expect_a_kernel_to_work();
}

static void ignore(int signal)
{
    (void)signal;
}

SETTINGS_TEST_ON(ON_ALL, signal_handlers_and_float_modes_stay_the_applications_and_do_not_reach_kernels)
{
    const int signals[] = {SIGSEGV, SIGFPE, SIGINT, SIGPIPE, SIGUSR1};
    for (size_t i = 0; i < 5; i++)
        signal(signals[i], ignore);
    signal(SIGCHLD, SIG_IGN);
    unsetenv("HOME");
    fesetround(FE_UPWARD);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    unsigned modes = _mm_getcsr() & ~_MM_EXCEPT_MASK;

    open_devices(device_kind);
    float values[] = {1, 0x1p-30F, 0x1p-110F};
    cl_mem buffer = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof values, values);
    cl_kernel kernel = make_kernel("", "kernel void k(global float *a) { a[0] += a[1]; a[2] *= a[1]; }");
    set_buffer(kernel, 0, buffer);
    launch(kernel, 1);
    uint32_t bits[3];
    read_buffer(buffer, 0, sizeof bits, bits);
    EXPECT(bits[0] == 0x3F800000 && bits[2] == 1 << 9);

    EXPECT_EQUAL(_mm_getcsr() & ~_MM_EXCEPT_MASK, modes);
    for (size_t i = 0; i < 5; i++)
        EXPECT(signal(signals[i], SIG_DFL) == ignore);
}

SETTINGS_TEST_ON(ON_CUDA, the_applications_cuda_context_stays_current)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *own = NULL, *current = NULL;
    if (!library || ((int (*)(unsigned))dlsym(library, "cuInit"))(0))
        test_skip("no GPU");
    OK(((int (*)(void **, unsigned, int))dlsym(library, "cuCtxCreate_v2"))(&own, 0, 0));
    open_devices("cuda");
    expect_a_kernel_to_work();
    OK(((int (*)(void **))dlsym(library, "cuCtxGetCurrent"))(&current));
    EXPECT(current == own);
}
