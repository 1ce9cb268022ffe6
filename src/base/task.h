/* The driver's threads. A task may block for as long as it likes: it gets an idle thread or a new one. */
#pragma once

#include <stdbool.h>

struct task {
    void (*run)(struct task *task);
    struct task *next; /* for its owner, to collect tasks under a lock and start them after it */
};

/* If no thread can be had, the caller runs the task itself, so it must hold no lock that the task takes. */
void task_start(struct task *task);
void task_start_all(struct task *first);

/* A detached thread with a stack for kernels, which takes none of the application's signals. It counts as busy until it
 * says that it rests, and so does one that has been given a task. */
bool thread_start(void *(*run)(void *), void *argument);
void thread_rests(void);
bool other_threads_are_busy(void);
/* Whether the calling thread has a fair share of such a stack left. An application's may be small, or a fiber's. */
bool thread_has_room_for_kernels(void);
