#include "driver/device/device.h"

#include "driver/base/machine.h"
#include "driver/observe/observe.h"

#include <pthread.h>

struct node host_node = {.reads_pinned = true};
static struct hardware all = {.nodes = {&host_node}, .node_count = 1};

void hardware_add(struct hardware *found, struct device *device)
{
    found->devices[found->device_count++] = device;
    struct node *node = device->node;
    if (node == &host_node)
        return;
    node->index = (unsigned)found->node_count;
    found->nodes[found->node_count++] = node;
    if (settings()->memory_limit)
        node->capacity = min_size(node->capacity, settings()->memory_limit);
}

static void discover(void)
{
    static void (*const back_ends[DEVICE_KINDS])(struct hardware *) = {
        [DEVICE_CUDA] = cuda_discover,
        [DEVICE_CPU] = cpu_discover,
        [DEVICE_EMULATED] = emulated_discover,
    };
    host_node.capacity = machine()->memory;
    const struct device_list *wanted = &settings()->devices;
    for (size_t i = 0; i < wanted->count && all.device_count < MAX_DEVICES; i++) {
        enum device_kind kind = wanted->kinds[i];
        back_ends[DEMANDED(DEMAND_CHECKED_CODE) && kind == DEVICE_CUDA ? DEVICE_EMULATED : kind](&all);
    }
}

const struct hardware *hardware(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return &all;
}

/* A real GPU needs real pinning, and that serves `emulated` too. To open one costs time and its memory. */
static int fitness_to_pin(const struct node *node)
{
    return !node->owns_svm_addresses ? 0 : !node->opened ? 1 : node->lost ? 2 : 3;
}

struct node *pinning_node(void)
{
    struct node *best = NULL;
    for (size_t i = 1; i < hardware()->node_count; i++)
        if (!best || fitness_to_pin(all.nodes[i]) > fitness_to_pin(best))
            best = all.nodes[i];
    return best;
}
