#include "runtime/fork.h"

#include "base/task.h"
#include "base/wait.h"
#include "runtime/queue.h"
#include "runtime/retire.h"

#include <pthread.h>

/* A callback may be waiting for the very thread that forks. */
#define LONGEST_WAIT (500 * MILLISECONDS)

static void let_threads_rest(void)
{
    for (uint64_t start = now(); other_threads_are_busy() && queues_are_empty() && now() - start < LONGEST_WAIT;) {
        lanes_stop_lingering();
        sleep_for(SPIN_TIME);
    }
}

static void register_handler(void)
{
    pthread_atfork(let_threads_rest, NULL, NULL);
}

void prepare_for_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handler);
}
