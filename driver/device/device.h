/* Devices, and the *nodes* (memories) that they work in. A back end fills in two tables: what its memory can do, and
 * how it runs kernels. Devices, nodes and streams last as long as the process. Every operation is thread-safe. */
#pragma once

#include "abi/code.h"
#include "abi/kernel.h"
#include "abi/sub_groups.h"
#include "common/text.h"
#include "driver/base/box.h"
#include "driver/base/fault.h"
#include "driver/base/status.h"

#define MAX_NODES (MAX_DEVICES + 1)
#define MEMORY_ALIGNMENT 128 /* of all storage; the size of the largest OpenCL type */

struct stream;

/* How much of the host's memory is as near to a device as its own. */
enum sharing {
    SHARES_NOTHING,
    SHARES_PINNED, /* though past the device's caches */
    SHARES_ALL,
};

struct node {
    const struct node_operations *operations; /* NULL for the host */
    unsigned index;                           /* 0 for the host */
    size_t capacity;
    _Atomic size_t settled;  /* bytes of it that cannot be evicted */
    bool reads_pinned;       /* its kernels can use what pinned_allocate gives, at the host's addresses */
    bool owns_svm_addresses; /* an SVM address can have memory on only one node of this kind at a time */
    bool reads_pageable;     /* its kernels can use any host memory */
    bool walks_host_tables;  /* and do so at no cost beyond the link's, so that nothing has to be pinned for it */
    bool allocates_pinned;   /* what `pin` pins, its kernels find at other addresses */
    bool spares_pinned;      /* it has little pinned memory or none, and `pin` is not to be called */
    bool synchronizes;       /* loading code, and all that chores.h names, waits for its running kernels */
    _Atomic bool opened;     /* as far as its back end cares */
    _Atomic bool lost;       /* an error has ended all work on it, for the rest of the process */
    enum sharing sharing;
    struct stream *_Atomic streams;
};

/* The most that eviction can make room for, just now. */
static inline size_t node_room(const struct node *node)
{
    return node->capacity - node->settled;
}

/* The address range in which coarse-grain SVM lives. */
struct address_range {
    char *base;
    size_t size;
};

/* For a memory apart from the host's. A function that returns a pointer returns NULL when it has nothing to give.
 * A *queue* runs its work in order, behind the caller's back; stream.h builds on it. A *mark* is a point in a queue. */
struct node_operations {
    /* The dear part of starting up, put off until a context needs the node. Called again for each context. */
    cl_int (*open)(struct node *node);

    void *(*allocate)(struct node *node, size_t size);
    void (*release)(struct node *node, void *address, size_t size);

    /* Pinned memory serves every node. Memory that fails to be unpinned stays pinned for good. */
    bool (*pin)(struct node *node, void *address, size_t size);
    bool (*unpin)(struct node *node, void *address);
    /* Only with `allocates_pinned`: where kernels find memory that `pin` has pinned. */
    void *(*locate_pinned)(struct node *node, void *address);
    /* Whether the application uses the device's own API too, and so notices what is pinned. NULL: it cannot. */
    bool (*has_other_user)(void);
    /* Pinned from the start, and if asked write-combined. It may have any alignment. */
    void *(*allocate_pinned)(struct node *node, size_t size, bool combined);
    void (*release_pinned)(struct node *node, void *address, size_t size);
    /* Only with `walks_host_tables`: whether a copy can have this memory, which Ferry has not pinned, for a side. */
    bool (*copies_pageable)(struct node *node, const void *address);

    /* Addresses that are free on both sides, and memory for a part of them. `back` returns the address for copies. */
    void *(*reserve)(struct node *node, size_t size);
    void *(*back)(struct node *node, const struct address_range *arena, void *address, size_t size);
    void (*unback)(struct node *node, void *backing, size_t size);

    /* Whether its queues can copy straight from another node of the same kind. */
    bool (*reaches)(struct node *node, struct node *other);

    void *(*create_queue)(struct node *node);
    /* Each side of a copy is in this node, in a node that it reaches, pinned, or passed by `copies_pageable`. */
    cl_int (*copy)(struct node *node, void *queue, const struct copy *copy);
    cl_int (*fill)(struct node *node, void *queue, const struct fill *fill);
    /* Makes a mark if *mark is NULL, and moves it to the queue's end. */
    cl_int (*mark)(struct node *node, void *queue, bool timed, void **mark);
    /* Later work waits for where the mark is now. It may belong to any node of the same kind. */
    cl_int (*await)(struct node *node, void *queue, void *mark);
    /* CL_COMPLETE, CL_RUNNING or an error from which the queue never recovers. Without a mark, for the whole queue. */
    cl_int (*query)(struct node *node, void *queue, void *mark);
    /* When two timed marks were passed, on the clock of now(). */
    bool (*read_times)(struct node *node, void *const marks[2], uint64_t times[2]);
};

/* A kernel of loaded code. */
struct function {
    void *handle;
    size_t max_group, private_bytes;
    size_t group_scratch, item_scratch;
    _Atomic bool launch_synchronizes; /* the first one does */
    bool joins_graphs;
    /* Learnt by the CPU's executor as it runs. */
    _Atomic uint64_t picoseconds_per_item, nanoseconds_in_all;
    _Atomic uint64_t usual_picoseconds; /* for an item too, but hardly moved by one launch that was interrupted */
};

/* One part of an NDRange: see abi/launch.h. */
struct grid {
    struct function *function;
    void *parameters;
    size_t parameter_bytes, local_bytes;
};

struct device;

struct executor {
    /* With `any_group`, every kernel must be able to run at the device's largest group size. */
    cl_int (*load)(struct device *device, const struct code *code, bool any_group, void **loaded, struct text *log);
    void (*unload)(struct device *device, void *loaded);
    cl_int (*find)(struct device *device, void *loaded, const struct code_kernel *kernel, struct function *function);
    /* Puts the grid on the queue; on a device that works in the host's memory, runs it. May change its parameters. */
    cl_int (*launch)(struct device *device, void *queue, const struct grid *grid);
    /* Only where the node synchronizes: the part of `load` that does not, which finds the errors in the code. */
    cl_int (*check)(struct device *device, const struct code *code, bool any_group, struct text *log);

    /* Only for functions that join graphs: see batch.h. A graph runs its grids in order, and belongs to one queue. To
     * change or free it leaves its earlier launches as they were. The first two fail without a reason. */
    void *(*make_graph)(struct device *device, void *queue, const struct grid *grids, size_t count);
    bool (*change_graph)(struct device *device, void *graph, size_t index, const struct grid *grid);
    cl_int (*launch_graph)(struct device *device, void *queue, void *graph);
    void (*free_graph)(struct device *device, void *graph);
};

/* A back end states here what its device can do and what suits it. The layers above go by these facts alone. */
struct device {
    struct node *node;
    const struct executor *executor;
    /* What it is called. */
    enum device_kind kind;
    cl_device_type type;
    unsigned vendor;
    char name[128], link[128];
    struct card {
        bool exists;
        unsigned domain, bus, slot; /* on PCI */
        unsigned char uuid[16];
    } card;
    /* Under FERRY_IDENTITY=nvidia, what it needs to answer as NVIDIA's driver does. */
    struct nvidia_identity {
        bool is_assumed, has_watchdog;
        unsigned cuda_version, registers, copy_engines;
    } nvidia;
    /* Its hardware. */
    unsigned units, megahertz, vector_bytes, cache_line, timer_nanoseconds;
    unsigned half_packing; /* how many halves are computed in the place of one float */
    bool has_dot_products; /* an instruction for the dot product of four bytes */
    size_t local_bytes, cache_bytes;
    bool has_local_memory, corrects_errors;
    bool is_integrated; /* its node's memory is a part of the host's */
    cl_device_svm_capabilities svm;
    /* Its launches. */
    size_t max_group[3], max_grid[3]; /* max_group[0] also limits the product */
    size_t max_parameter_bytes;
    unsigned group_multiple;
    unsigned sub_group_size, sub_group_sizes; /* the usual one, and the sum of all; they are powers of two */
    unsigned ideal_group, ideal_row;          /* 0: they follow from the size of the range */
    /* Its code. */
    struct target target;
    bool builds_at_once;   /* a build makes generic code for all kernels, which otherwise waits for their launches */
    bool gains_from_sizes; /* a variant that knows its local size and VARIANT_SMALL_RANGE is quicker */
    bool shifts_svm;       /* it has coarse-grain SVM at other addresses, so kernels need VARIANT_SHIFT_SVM */
};

/* How many bytes of arguments a kernel may have, even if the first needs the largest alignment. */
static inline size_t device_argument_bytes(const struct device *device)
{
    return device->max_parameter_bytes - round_up(sizeof(struct launch_header), MEMORY_ALIGNMENT);
}

/* Whether it offers USM and buffers with device addresses, which both need addresses that stay. */
static inline bool device_has_pointers(const struct device *device)
{
    return device->svm;
}

/* At most so many work-items run at once. */
static inline size_t device_resident_items(const struct device *device)
{
    return 2 * device->units * device->max_group[0];
}

struct hardware {
    struct device *devices[MAX_DEVICES];
    size_t device_count;
    struct node *nodes[MAX_NODES];
    size_t node_count;
    struct text status; /* why devices are absent, as CL_PLATFORM_STATUS_FERRY has it */
};

extern struct node host_node;

/* What FERRY_DEVICES asks for and the machine has, found at the first call. */
const struct hardware *hardware(void);
/* The node with which to pin memory and reserve addresses for all, now. It may not be open yet. NULL if no device has a
 * memory of its own. */
struct node *pinning_node(void);

/* For back ends: each adds the devices of one entry of FERRY_DEVICES, through hardware_add. */
void cpu_discover(struct hardware *found);
void cuda_discover(struct hardware *found);
void emulated_discover(struct hardware *found);
/* The caller has checked that there is room. */
void hardware_add(struct hardware *found, struct device *device);
