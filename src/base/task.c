#include "base/task.h"

#include "base/checker.h"
#include "base/fault.h"
#include "base/util.h"
#include "base/wait.h"

#include <pthread.h>
#include <signal.h>

#define STACK_SIZE (8 * MIB)

/* Lives on the stack of its thread, which never ends. */
struct worker {
    struct worker *next;
    struct task *_Atomic task;
    struct bell bell;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The most recently idle first: it may still be spinning, and then takes a task without a system call. */
static struct worker *idle;
static atomic_uint busy_threads;
static _Thread_local bool runs_task;

bool thread_start(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    if (fault_injected(FAULT_THREAD) || pthread_attr_init(&attributes))
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    /* A blocked fault would kill the process without running the application's handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    busy_threads++;
    bool started = !pthread_create(&thread, &attributes, run, argument);
    busy_threads -= !started;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void thread_rests(void)
{
    /* The first use of thread-local storage allocates it, which must not be left for later. */
    runs_task = false;
    busy_threads--;
}

bool other_threads_are_busy(void)
{
    return busy_threads > runs_task;
}

bool thread_has_room_for_kernels(void)
{
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return room >= STACK_SIZE / 2 && room < size;
}

static void *serve(void *first)
{
    struct worker self = {.task = first};
    pthread_setname_np(pthread_self(), "ferry-task");
    TELL_CHECKER(act_for_driver(true));
    for (;;) {
        struct task *task = atomic_exchange(&self.task, NULL);
        runs_task = true;
        task->run(task);
        pthread_mutex_lock(&lock);
        self.next = idle;
        idle = &self;
        pthread_mutex_unlock(&lock);
        thread_rests();
        WAIT_UNTIL(&self.bell, self.task);
    }
    return NULL;
}

static void forget_threads(void)
{
    idle = NULL;
    busy_threads = runs_task;
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}

void task_start(struct task *task)
{
    pthread_mutex_lock(&lock);
    struct worker *worker = idle;
    if (worker)
        idle = worker->next;
    pthread_mutex_unlock(&lock);
    if (worker) {
        busy_threads++;
        worker->task = task;
        bell_ring(&worker->bell);
    } else if (!thread_start(serve, task)) {
        task->run(task);
    }
}

void task_start_all(struct task *first)
{
    while (first) {
        struct task *task = first;
        first = task->next;
        task_start(task);
    }
}
