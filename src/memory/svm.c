#include "memory/svm.h"

#include "base/checker.h"
#include "base/heap.h"
#include "memory/mapping.h"

#include <string.h>

#define SLAB_SIZE HUGE_PAGE /* the unit in which a GPU maps memory */

struct slab {
    char *base;
    struct allocation *allocation;
    struct list link, *partial; /* `partial` is the list for its grain and class; NULL for a large block */
    size_t slot_size, large_size;
    struct slots slots;
};

void svm_heap_init(struct svm_heap *heap, bool has_devices)
{
    heap->has_devices = has_devices;
    pthread_mutex_init(&heap->lock, NULL);
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        list_init(&heap->partial[0][i]);
        list_init(&heap->partial[1][i]);
    }
}

static void free_slab(struct slab *slab)
{
    if (!slab)
        return;
    allocation_release(slab->allocation);
    slots_free(&slab->slots);
    free(slab);
}

void svm_heap_free(struct svm_heap *heap)
{
    for (size_t i = 0; i < heap->count; i++)
        free_slab(heap->slabs[i]);
    free(heap->slabs);
    pthread_mutex_destroy(&heap->lock);
}

/* How many slabs start at the address or before it. */
static size_t slabs_up_to(const struct svm_heap *heap, const void *address)
{
    size_t low = 0, high = heap->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)heap->slabs[middle]->base <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static cl_int add_slab(struct svm_heap *heap, size_t size, size_t slot_size, bool fine_grain, struct slab **added)
{
    if (heap->count == heap->capacity) {
        struct slab **grown = heap_resize(heap->slabs, 2 * heap->capacity + 16, sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY();
        heap->slabs = grown;
        heap->capacity = 2 * heap->capacity + 16;
    }
    enum placement placement = heap->has_devices && !fine_grain ? PLACED_IN_ARENA : PLACED_SHARED;
    struct slab *slab = heap_zeroed(1, sizeof *slab);
    cl_int status = slab && slots_init(&slab->slots, size / slot_size)
                        ? allocation_create(placement, size, NULL, heap->has_devices, &slab->allocation)
                        : OUT_OF_MEMORY();
    if (status != CL_SUCCESS) {
        free_slab(slab);
        return status;
    }
    slab->base = slab->allocation->svm_address;
    slab->slot_size = slot_size;
    list_init(&slab->link);
    size_t at = slabs_up_to(heap, slab->base);
    memmove(heap->slabs + at + 1, heap->slabs + at, (heap->count++ - at) * sizeof slab);
    heap->slabs[at] = *added = slab;
    heap->has_fine_grain |= fine_grain;
    return CL_SUCCESS;
}

static cl_int allocate_locked(struct svm_heap *heap, size_t size, size_t alignment, bool fine_grain, void **pointer)
{
    struct slab *slab;
    size_t aligned = round_up(size, alignment);
    if (aligned > MAX_SLOT_SIZE) {
        size_t whole = round_up(size, alignment > PAGE || (heap->has_devices && !fine_grain) ? SLAB_SIZE : PAGE);
        TRY(add_slab(heap, whole, whole, fine_grain, &slab));
        slab->large_size = size;
        *pointer = slab->base + slots_take(&slab->slots, 1);
        return CL_SUCCESS;
    }
    struct size_class class = size_class(aligned, MAX_CLASS_PRECISION);
    struct list *partial = &heap->partial[fine_grain][class.index];
    if (list_is_empty(partial)) {
        TRY(add_slab(heap, SLAB_SIZE, class.size, fine_grain, &slab));
        slab->partial = partial;
        list_append(partial, &slab->link);
    }
    slab = CONTAINER_OF(partial->next, struct slab, link);
    *pointer = slab->base + slots_take(&slab->slots, (uint32_t)size) * class.size;
    if (slab->slots.used == slab->slots.count)
        list_remove(&slab->link);
    return CL_SUCCESS;
}

cl_int svm_allocate(struct svm_heap *heap, size_t size, size_t alignment, bool fine_grain, void **pointer)
{
    pthread_mutex_lock(&heap->lock);
    cl_int status = allocate_locked(heap, size, alignment, fine_grain, pointer);
    pthread_mutex_unlock(&heap->lock);
    return status;
}

static struct slab *find_locked(const struct svm_heap *heap, const void *pointer, struct svm_block *block)
{
    size_t after = slabs_up_to(heap, pointer);
    if (!after)
        return NULL;
    struct slab *slab = heap->slabs[after - 1];
    size_t offset = (uintptr_t)pointer - (uintptr_t)slab->base, index = offset / slab->slot_size;
    uint32_t tag = slots_tag(&slab->slots, index);
    *block = (struct svm_block){slab->allocation, index * slab->slot_size, slab->partial ? tag : slab->large_size,
                                slab->partial ? slab->slot_size : slab->large_size, offset - index * slab->slot_size};
    return tag && block->inside < block->size ? slab : NULL;
}

/* Returns the slab if it is to be freed. The last of its class stays, so that a loop of allocating and freeing is
 * quick. */
static struct slab *give_locked(struct svm_heap *heap, struct slab *slab, size_t offset)
{
    slots_give(&slab->slots, offset / slab->slot_size);
    if (slab->partial && list_is_empty(&slab->link))
        list_append(slab->partial, &slab->link);
    if (slab->slots.used || (slab->partial && slab->partial->next == slab->partial->previous))
        return NULL;
    list_remove(&slab->link);
    size_t after = slabs_up_to(heap, slab->base);
    memmove(heap->slabs + after - 1, heap->slabs + after, (heap->count-- - after) * sizeof slab);
    return slab;
}

static cl_int free_block(struct svm_heap *heap, void *pointer)
{
    struct svm_block block;
    pthread_mutex_lock(&heap->lock);
    struct slab *slab = find_locked(heap, pointer, &block), *emptied = NULL;
    bool live = slab && !block.inside;
    if (live) {
        mappings_remove_within(block.allocation, NULL, block.offset, block.offset + block.size);
        emptied = give_locked(heap, slab, block.offset);
    }
    pthread_mutex_unlock(&heap->lock);
    free_slab(emptied);
    REQUIRE(live, CL_INVALID_VALUE, "%p is not the start of a live SVM block of this context", pointer);
    return CL_SUCCESS;
}

cl_int svm_free(struct svm_heap *heap, void *pointer)
{
    if (!CHECKING || !checker->svm_hold_back(heap, pointer))
        return free_block(heap, pointer);
    while ((pointer = checker->svm_overdue(heap)))
        TRY(free_block(heap, pointer));
    return CL_SUCCESS;
}

bool svm_find(struct svm_heap *heap, const void *pointer, struct svm_block *block)
{
    if (!heap->count)
        return false;
    pthread_mutex_lock(&heap->lock);
    bool found = find_locked(heap, pointer, block);
    if (found)
        allocation_retain(block->allocation);
    pthread_mutex_unlock(&heap->lock);
    return found;
}

void svm_add_access(struct access *accesses, size_t *count, const struct svm_block *block, enum access_mode mode)
{
    const char *address = block->allocation->svm_address + block->offset;
    size_t at = *count;
    while (at &&
           (uintptr_t)accesses[at - 1].view.allocation->svm_address + accesses[at - 1].view.offset > (uintptr_t)address)
        at--;
    struct access *last = at ? &accesses[at - 1] : NULL;
    if (last && last->view.allocation == block->allocation && last->mode == mode &&
        block->offset <= last->view.offset + last->extent.width) {
        last->extent.width = max_size(last->extent.width, block->offset + block->slot_size - last->view.offset);
        allocation_release(block->allocation);
    } else {
        memmove(accesses + at + 1, accesses + at, ((*count)++ - at) * sizeof *accesses);
        accesses[at] = access_to_range(block->allocation, block->offset, block->slot_size, mode, NEED_DEVICE);
    }
}
