/* The chores that every example has. Whatever fails ends the program with a message. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_EVENTS 0, NULL, NULL
#define CHECK(status) check_status(status, __FILE__, __LINE__)
void check_status(cl_int status, const char *file, int line);

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t size);

enum { MOST_DEVICES = 16 };

/* The devices of the first platform that has a GPU, or else of the first that has any. GPUs come first. */
cl_uint find_devices(cl_device_id devices[MOST_DEVICES]);
cl_device_id best_device(void);
/* Valid until the next call. */
const char *device_name(cl_device_id device);
cl_device_svm_capabilities svm_capabilities(cl_device_id device);

struct session {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

struct session open_session(cl_device_id device);
void close_session(struct session *session);

cl_command_queue create_queue(cl_context context, cl_device_id device);
cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host);
cl_kernel build_kernel(cl_context context, const char *source, const char *options, const char *name);
void set_memory_argument(cl_kernel kernel, cl_uint index, cl_mem memory);
/* Blocks until the mapping is ready. */
void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size);
/* Releases the event that `slot` holds, if any, and stores the new one. */
void replace_event(cl_event *slot, cl_event event);
