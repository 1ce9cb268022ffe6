#include "transfer/pinned.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/pages.h"
#include "device/device.h"

#include <pthread.h>
#include <string.h>

struct range {
    uintptr_t start, end;
    bool trusted;
};

static struct {
    pthread_rwlock_t lock;
    struct range *ranges; /* sorted and disjoint */
    size_t count, capacity;
    _Atomic size_t bytes;
} table = {.lock = PTHREAD_RWLOCK_INITIALIZER};

/* The first range that ends after the address. */
static size_t find(uintptr_t address)
{
    size_t low = 0, high = table.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table.ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(void)
{
    if (table.count < table.capacity)
        return true;
    struct range *grown = heap_resize(table.ranges, 2 * table.capacity + 16, sizeof *grown);
    if (grown) {
        table.ranges = grown;
        table.capacity = 2 * table.capacity + 16;
    }
    return grown;
}

static bool enter(void *address, size_t size)
{
    struct range range = {(uintptr_t)address, (uintptr_t)address + size, false};
    pthread_rwlock_wrlock(&table.lock);
    size_t at = find(range.start);
    bool entered = (at == table.count || table.ranges[at].start >= range.end) && make_room();
    if (entered) {
        memmove(table.ranges + at + 1, table.ranges + at, (table.count++ - at) * sizeof range);
        table.ranges[at] = range;
        table.bytes += size;
    }
    pthread_rwlock_unlock(&table.lock);
    return entered;
}

static void leave(void *address)
{
    pthread_rwlock_wrlock(&table.lock);
    size_t at = find((uintptr_t)address);
    table.bytes -= table.ranges[at].end - table.ranges[at].start;
    memmove(table.ranges + at, table.ranges + at + 1, (--table.count - at) * sizeof *table.ranges);
    pthread_rwlock_unlock(&table.lock);
}

static void set_trust(void *address, bool trusted)
{
    pthread_rwlock_wrlock(&table.lock);
    table.ranges[find((uintptr_t)address)].trusted = trusted;
    pthread_rwlock_unlock(&table.lock);
}

/* The node to pin this much more with, or NULL. Half of the host's memory stays free to be paged. */
static struct node *pinner_for(size_t size)
{
    struct node *node = hardware()->pinner;
    if (node && !fault_injected(FAULT_PINNED) && fits_within(table.bytes, size, machine()->memory / 2) &&
        node->operations->open(node) == CL_SUCCESS)
        return node;
    failure_pending()->code = CL_SUCCESS;
    log_note("%zu bytes cannot be pinned, so their transfers will be slower", size);
    return NULL;
}

bool pin(void *address, size_t size)
{
    struct node *node = pinner_for(size);
    if (!node || !enter(address, size))
        return false;
    bool pinned = node->operations->pin(node, address, size);
    if (pinned) {
        set_trust(address, true);
    } else {
        leave(address);
        log_note("the GPU's driver refuses to pin %zu bytes, so their transfers will be slower", size);
    }
    return pinned;
}

void unpin(void *address)
{
    struct node *node = hardware()->pinner;
    set_trust(address, false);
    node->operations->unpin(node, address);
    leave(address);
}

void pinned_distrust(void *address)
{
    set_trust(address, false);
}

void *pinned_allocate(size_t size)
{
    void *address = fits_within(table.bytes, size, machine()->memory / 2) ? pages_map(size) : NULL;
    if (!address)
        return NULL;
    pages_touch(address, size);
    if (pin(address, size))
        return address;
    pages_unmap(address, size);
    return NULL;
}

void pinned_release(void *address, size_t size)
{
    unpin(address);
    pages_unmap(address, size);
}

void *combined_allocate(size_t size)
{
    struct node *node = pinner_for(size);
    void *address = node ? node->operations->allocate_combined(node, size) : NULL;
    if (!address)
        return NULL;
    if (enter(address, size)) {
        set_trust(address, true);
        return address;
    }
    node->operations->release_combined(node, address, size);
    return NULL;
}

void combined_release(void *address, size_t size)
{
    struct node *node = hardware()->pinner;
    leave(address);
    node->operations->release_combined(node, address, size);
}

bool is_pinned(const void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;
    pthread_rwlock_rdlock(&table.lock);
    size_t at = find(start);
    bool pinned = at < table.count && table.ranges[at].trusted && table.ranges[at].start <= start &&
                  size <= table.ranges[at].end - start;
    pthread_rwlock_unlock(&table.lock);
    return pinned;
}

size_t pinned_total(void)
{
    return table.bytes;
}
