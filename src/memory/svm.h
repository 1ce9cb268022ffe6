/* A context's shared virtual memory. Small *blocks* are carved from *slabs*, a large one has a slab to itself, and each
 * slab is an allocation. Thread-safe. */
#pragma once

#include "base/pages.h"
#include "memory/access.h"
#include "memory/slots.h"

#define MAX_SVM_ALIGNMENT HUGE_PAGE

struct svm_heap {
    bool has_devices;
    _Atomic bool has_fine_grain;
    pthread_mutex_t lock;
    struct slab **slabs; /* sorted by address */
    _Atomic size_t count;
    size_t capacity;
    struct list partial[2][SIZE_CLASSES]; /* by grain */
};

struct svm_block {
    struct allocation *allocation;
    size_t offset, size; /* of the block, in the allocation */
    size_t slot_size;    /* with the unused bytes up to the next block */
    size_t inside;       /* how far into the block the pointer is */
};

void svm_heap_init(struct svm_heap *heap, bool has_devices);
/* Frees the blocks that are left. */
void svm_heap_free(struct svm_heap *heap);

cl_int svm_allocate(struct svm_heap *heap, size_t size, size_t alignment, bool fine_grain, void **pointer);
/* Refuses anything but the start of a live block. */
cl_int svm_free(struct svm_heap *heap, void *pointer);
/* The live block that the pointer is in. The caller releases the allocation. */
bool svm_find(struct svm_heap *heap, const void *pointer, struct svm_block *block);

/* Adds a kernel's access to the block to a list that is sorted by address, in which it joins its neighbour. Rising
 * order is the quick one. The list takes over the reference. */
void svm_add_access(struct access *accesses, size_t *count, const struct svm_block *block, enum access_mode mode);
