/* cl_intel_unified_shared_memory. Its allocations are blocks of the context's SVM heap, and each has one copy: device
 * memory on its device, and the others in pinned host memory. */
#include "driver/api/pointers.h"
#include "driver/schedule/users.h"

#define PLACEMENTS (CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)

cl_int check_has_pointers(cl_context context)
{
    REQUIRE(context_any(context, device_has_pointers), CL_INVALID_OPERATION,
            "no device of the context has USM or device addresses");
    return CL_SUCCESS;
}

cl_bitfield usm_capabilities(const struct device *device, cl_device_info name)
{
    const cl_bitfield alone = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    cl_device_svm_capabilities needed = name == CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL
                                            ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                                            : CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (!device_has_pointers(device))
        return 0;
    if (name == CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL)
        return alone;
    if (!(device->svm & needed))
        return 0;
    return alone | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
           (device->svm & CL_DEVICE_SVM_ATOMICS ? CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL : 0);
}

/* Allocating and freeing */

static cl_int read_flags(const cl_mem_properties_intel *list, struct block_type *type)
{
    struct properties properties;
    TRY(copy_properties(list, CL_INVALID_PROPERTY, &properties));
    for (const cl_properties *pair = properties.words; *pair; pair += 2) {
        REQUIRE(*pair == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "0x%llX is not a property of an allocation",
                (unsigned long long)*pair);
        type->flags = pair[1];
    }
    cl_bitfield allowed = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (type->kind == BLOCK_SHARED ? PLACEMENTS : 0);
    REQUIRE(!(type->flags & ~allowed) && (type->flags & PLACEMENTS) != PLACEMENTS, CL_INVALID_PROPERTY,
            "0x%llX is not a valid set of flags for this kind of allocation", (unsigned long long)type->flags);
    return CL_SUCCESS;
}

/* The least of the limits of the devices that the allocation is for, or SIZE_MAX if none of them has its kind. */
static size_t largest_allocation(cl_context context, const struct block_type *type)
{
    cl_device_info query =
        type->kind == BLOCK_DEVICE ? CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL : CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL;
    size_t largest = SIZE_MAX;
    for (cl_device_id *each = context->devices; each < context->devices + context->device_count; each++)
        if ((!type->device || *each == type->device) && usm_capabilities((*each)->device, query))
            largest = min_size(largest, device_memory(*each));
    return largest;
}

static cl_int allocate(cl_context context, enum block_kind kind, cl_device_id device,
                       const cl_mem_properties_intel *properties, size_t size, size_t alignment, void **pointer)
{
    TRY(check_handle(context, KIND_CONTEXT));
    REQUIRE(device || kind != BLOCK_DEVICE, CL_INVALID_DEVICE, "device memory needs a device");
    if (device)
        TRY(check_context_device(context, device));
    struct block_type type = {kind, kind == BLOCK_DEVICE ? device->device->node : NULL, .device = device};
    size_t largest = largest_allocation(context, &type);
    REQUIRE(largest != SIZE_MAX, CL_INVALID_OPERATION, "no device has this kind of allocation");
    TRY(read_flags(properties, &type));
    REQUIRE(size && size <= largest, CL_INVALID_BUFFER_SIZE, "an allocation must have from 1 to %zu bytes, not %zu",
            largest, size);
    cl_int status = allocate_block(context, type, size, alignment, pointer);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) /* which the extension does not have; the reason stays */
        status = failure_pending()->code = CL_OUT_OF_HOST_MEMORY;
    TRY(status);
    OBSERVE(ON_SVM, svm, SVM_ALLOCATED, context, *pointer, size, .kind = kind, .device = type.node ? device : NULL);
    return CL_SUCCESS;
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *error)
{
    ENTER();
    void *pointer = NULL;
    return created(allocate(context, BLOCK_HOST, NULL, properties, size, alignment, &pointer), error, &pointer);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *error)
{
    ENTER();
    void *pointer = NULL;
    return created(allocate(context, BLOCK_DEVICE, device, properties, size, alignment, &pointer), error, &pointer);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *error)
{
    ENTER();
    void *pointer = NULL;
    return created(allocate(context, BLOCK_SHARED, device, properties, size, alignment, &pointer), error, &pointer);
}

/* Without a type if the pointer is in no allocation of USM. */
static struct block_place place_of(cl_context context, const void *pointer)
{
    struct svm_block block;
    if (!svm_find(&context->svm, pointer, &block))
        return (struct block_place){0};
    allocation_release(block.allocation); /* it is only compared */
    if (!is_usm(block.type->kind))
        return (struct block_place){0};
    return (struct block_place){block.type, block.allocation, range_at(block.offset, block.size),
                                range_at((uintptr_t)pointer - block.inside, block.size)};
}

static cl_int free_block(cl_context context, void *pointer, bool blocking)
{
    TRY(check_handle(context, KIND_CONTEXT));
    if (!pointer)
        return CL_SUCCESS;
    struct block_place block = place_of(context, pointer);
    REQUIRE(block.addresses.from == (uintptr_t)pointer, CL_INVALID_VALUE,
            "%p is not the start of a live USM allocation of this context", pointer);
    if (blocking)
        wait_for_users(context, &block);
    return context_free_svm(context, pointer, blocking);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
    ENTER();
    return free_block(context, pointer, false);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    ENTER();
    return free_block(context, pointer, true);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name, size_t size, void *value,
                              size_t *size_out)
{
    static const cl_uint types[] = {[BLOCK_HOST] = CL_MEM_TYPE_HOST_INTEL,
                                    [BLOCK_SHARED] = CL_MEM_TYPE_SHARED_INTEL,
                                    [BLOCK_DEVICE] = CL_MEM_TYPE_DEVICE_INTEL};
    ENTER();
    TRY(check_handle(context, KIND_CONTEXT));
    struct block_place block = place_of(context, pointer);
    struct query query = QUERY;
    switch (name) {
        INFO(CL_MEM_ALLOC_TYPE_INTEL, cl_uint, block.type ? types[block.type->kind] : CL_MEM_TYPE_UNKNOWN_INTEL);
        INFO(CL_MEM_ALLOC_BASE_PTR_INTEL, void *, (void *)block.addresses.from);
        INFO(CL_MEM_ALLOC_SIZE_INTEL, size_t, size_of(block.addresses));
        INFO(CL_MEM_ALLOC_DEVICE_INTEL, cl_device_id, block.type ? block.type->device : NULL);
        INFO(CL_MEM_ALLOC_FLAGS_INTEL, cl_bitfield, block.type ? block.type->flags : 0);
    default:
        return unknown_query(name);
    }
}

/* Commands */

static cl_int check_usm_request(const struct request *request)
{
    TRY(check_request(request));
    REQUIRE(device_has_pointers(request->queue->device->device), CL_INVALID_OPERATION, "the device has no USM");
    return CL_SUCCESS;
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target, const void *source, size_t size,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    ENTER();
    const struct request *request = REQUEST(CL_COMMAND_MEMCPY_INTEL, blocking);
    TRY(check_usm_request(request));
    return enqueue_pointer_copy(request, target, source, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *pointer, const void *pattern, size_t pattern_size,
                             size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    ENTER();
    const struct request *request = REQUEST(CL_COMMAND_MEMFILL_INTEL, false);
    TRY(check_usm_request(request));
    return enqueue_pointer_fill(request, pointer, pattern, pattern_size, size);
}

/* Early revisions had this in place of the fill, and the headers still declare it. */
cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *pointer, cl_int value, size_t size, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    return clEnqueueMemFillINTEL(queue, pointer, &(unsigned char){(unsigned char)value}, 1, size, wait_count, waits,
                                 event);
}

/* Both hints only keep their place in the queue, since no allocation has anywhere else to go. */
cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size, cl_mem_migration_flags flags,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    ENTER();
    (void)pointer, (void)size;
    const struct request *request = REQUEST(CL_COMMAND_MIGRATEMEM_INTEL, false);
    TRY(check_usm_request(request));
    TRY(check_migration_flags(flags));
    return enqueue(request, nothing_create(ONE_RUN));
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size, cl_mem_advice_intel advice,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    ENTER();
    (void)pointer, (void)size;
    const struct request *request = REQUEST(CL_COMMAND_MEMADVISE_INTEL, false);
    TRY(check_usm_request(request));
    REQUIRE(!advice, CL_INVALID_VALUE, "0x%X is not advice that the extension defines", advice);
    return enqueue(request, nothing_create(ONE_RUN));
}
