#include "memory/arena.h"

#include "base/heap.h"
#include "base/pages.h"

#include <pthread.h>
#include <string.h>

static struct {
    pthread_mutex_t lock;
    struct address_range range;
    char *taken; /* a byte for each huge page */
} arena = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool reserve(void)
{
    struct node *node = hardware()->pinner;
    size_t size = round_up(4 * host_node.capacity, GIB);
    if (node->operations->open(node) != CL_SUCCESS || !(arena.taken = heap_zeroed(size / HUGE_PAGE, 1)))
        return false;
    for (; size >= 64 * MIB; size = round_up(size / 2, HUGE_PAGE)) {
        arena.range = (struct address_range){node->operations->reserve(node, size), size};
        if (arena.range.base)
            return true;
    }
    free(arena.taken);
    return false;
}

static char *first_fit(size_t units)
{
    char *end = arena.taken + arena.range.size / HUGE_PAGE;
    for (char *at = arena.taken; (at = memchr(at, 0, (size_t)(end - at))) && units <= (size_t)(end - at);) {
        char *obstacle = memchr(at, 1, units);
        if (!obstacle) {
            memset(at, 1, units);
            return arena.range.base + (size_t)(at - arena.taken) * HUGE_PAGE;
        }
        at = obstacle;
    }
    return NULL;
}

char *arena_take(size_t size)
{
    pthread_mutex_lock(&arena.lock);
    char *address = arena.range.base || reserve() ? first_fit(size / HUGE_PAGE) : NULL;
    pthread_mutex_unlock(&arena.lock);
    return address;
}

void arena_give(char *address, size_t size)
{
    pthread_mutex_lock(&arena.lock);
    memset(arena.taken + (size_t)(address - arena.range.base) / HUGE_PAGE, 0, size / HUGE_PAGE);
    pthread_mutex_unlock(&arena.lock);
}

const struct address_range *arena_range(void)
{
    return &arena.range;
}

bool arena_contains(const void *pointer)
{
    pthread_mutex_lock(&arena.lock);
    bool inside = arena.range.base && (uintptr_t)pointer - (uintptr_t)arena.range.base < arena.range.size;
    pthread_mutex_unlock(&arena.lock);
    return inside;
}
