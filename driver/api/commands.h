/* The bodies of entry points that command buffers have too. Each makes all checks of its OpenCL call. */
#pragma once

#include "driver/api/api.h"
#include "driver/program/kernel.h"

/* One side of a rectangle, as the application gave it: in a buffer or, without one, in host memory. */
struct rectangle {
    cl_mem buffer;
    const void *host;
    const size_t *origin;
    struct pitch pitch;
};

cl_int request_buffer_copy(const struct request *request, cl_mem source, cl_mem target, size_t source_offset,
                           size_t target_offset, size_t size);
cl_int request_rectangle_copy(const struct request *request, struct rectangle source, struct rectangle target,
                              const size_t *region);
cl_int request_buffer_fill(const struct request *request, cl_mem buffer, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size);
cl_int request_image_copy(const struct request *request, cl_mem source, cl_mem target, const size_t *source_origin,
                          const size_t *target_origin, const size_t *region);
/* The request's type gives the direction. */
cl_int request_mixed_copy(const struct request *request, cl_mem image, const size_t *origin, const size_t *region,
                          cl_mem buffer, size_t offset);
cl_int request_image_fill(const struct request *request, cl_mem image, const void *colour, const size_t *origin,
                          const size_t *region);
cl_int request_svm_copy(const struct request *request, void *target, const void *source, size_t size);
cl_int request_svm_fill(const struct request *request, void *pointer, const void *pattern, size_t pattern_size,
                        size_t size);

enum launch_use { LAUNCH_ONCE, LAUNCH_RECORDED, LAUNCH_DRAFT /* recorded, and its arguments may come later */ };

/* Gives an operation with the room of ONE_RUN, or NULL for a draft that lacks arguments. */
cl_int make_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                   const size_t *global, const size_t *local, enum launch_use use, struct operation **operation);
cl_int set_kernel_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value);
cl_int set_kernel_pointer(cl_kernel kernel, cl_uint index, struct pointer pointer);
cl_int set_kernel_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value);
