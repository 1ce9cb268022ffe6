/* What all entry points share. Each one validates, describes an operation, and enqueues it. */
#pragma once

#include "driver/ops/commands.h"
#include "driver/schedule/queue.h"

#include <CL/cl_ferry.h>

#define DRIVER_NAME "Ferry"

/* Limits that the queries report and the entry points enforce. */
enum {
    MAX_IMAGE_2D = 32768,
    MAX_IMAGE_3D = 4096,
    MAX_IMAGE_LAYERS = 2048,
    MAX_IMAGE_BUFFER = 1 << 28,
};

/* Opens every entry point, and takes it through the gate. On the way out, a failure is reported under the entry point's
 * name, to the log and to the context of the first handle that was checked. */
#define ENTER() ENTER_AS(__func__)
#define ENTER_AS(name) const struct call call_ __attribute__((cleanup(leave), unused)) = enter(name)

struct call {
    const char *name;
    cl_context outer_context; /* of the call that this one's callback came from */
};

struct call enter(const char *name);
void leave(const struct call *call);

cl_int check_handle(const void *handle, enum object_kind kind);
/* As check_handle, and the object must belong to the context. */
cl_int check_handle_in(cl_context context, const void *handle, enum object_kind kind);
cl_int check_platform(cl_platform_id platform);
cl_int check_context_device(cl_context context, cl_device_id device);
/* Finds the kernel's part for a device, which may be NULL where the program has only one. */
struct kernel_on_device;
cl_int check_kernel_device(cl_kernel kernel, cl_device_id device, const struct kernel_on_device **on);
/* The queue and the wait list. */
cl_int check_request(const struct request *request);

/* For an enqueue whose parameters have the usual names. */
#define REQUEST(type, blocking) (&(struct request){queue, type, wait_count, waits, event, blocking, false, NULL})

cl_int retain(void *handle, enum object_kind kind);
cl_int release(void *handle, enum object_kind kind);

/* The end of an entry point that makes an object: stores the status, and returns what `made` points to by then. */
void *created(cl_int status, cl_int *error, const void *made);

/* Copies a list of name and value pairs that ends with 0. A name that comes twice, or too many, are `code`. */
cl_int copy_properties(const void *list, cl_int code, struct properties *copy);

/* Info queries */

struct query {
    size_t capacity;
    void *value;
    size_t *size;
};

#define QUERY ((struct query){size, value, size_out})

cl_int answer(struct query query, const void *data, size_t size);
cl_int answer_string(struct query query, const char *string);
/* Frees the text. */
cl_int answer_text(struct query query, struct text *text);
cl_int answer_properties(struct query query, const struct properties *properties);
cl_int unknown_query(cl_uint name);

/* Rows of a switch over the query's name. */
#define INFO(name, type, ...)                       \
    case name:                                      \
        return answer(query, (type[]){__VA_ARGS__}, \
                      sizeof((type[]){__VA_ARGS__})) /* NOLINT(bugprone-macro-parentheses) */
#define INFO_STRING(name, string) \
    case name:                    \
        return answer_string(query, string)
#define INFO_EMPTY(name) \
    case name:           \
        return answer(query, NULL, 0)

/* Memory objects */

#define KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

cl_int check_memory_flags(cl_mem_flags flags);
cl_int check_host_pointer(cl_mem_flags flags, const void *host);
/* Checks the flags of a view against its parent's, and fills in what it inherits. */
cl_int inherit_flags(cl_mem parent, cl_mem_flags *flags);
cl_int check_buffer(cl_context context, cl_mem buffer);
cl_int check_range(cl_mem buffer, size_t offset, size_t size);
cl_int check_host_access(cl_mem memory, bool reads, bool writes);
/* `memory` is NULL for SVM. */
cl_int check_map_flags(cl_mem memory, cl_map_flags flags);
cl_int check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size);
cl_int check_migration_flags(cl_mem_migration_flags flags);
cl_int check_no_overlap(struct view a, struct view b, struct extent extent);

/* Before a fill's pattern or colour is read, which happens during the call. enqueue_fill does this itself. */
cl_int fetch_pattern(const struct request *request, const void *pattern, size_t size);
cl_int enqueue_fill(const struct request *request, struct operand to, struct extent extent, const void *pattern,
                    size_t pattern_size);
cl_int enqueue_map(const struct request *request, struct operand what, struct extent extent, cl_map_flags flags,
                   void **address);
/* Refuses an address that is not mapped. */
cl_int enqueue_unmap(const struct request *request, cl_mem memory, struct allocation *allocation, const void *address);
