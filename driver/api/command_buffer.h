/* What the entry points of command buffers share, with each other and with those that enqueue the same commands. A
 * request with a `recording` goes through the same checks, and `enqueue` then records its operation. */
#pragma once

#include "driver/api/api.h"
#include "driver/schedule/command_buffer.h"

/* The headers may have the real names with other signatures. */
#define DECLARE(name, result, parameters) result khr##name parameters; /* NOLINT(bugprone-macro-parentheses) */
COMMAND_BUFFER_FUNCTIONS(DECLARE)
#undef DECLARE

#define ENTER_KHR(name) ENTER_AS("cl" #name "KHR")

cl_int describe_command_buffers(cl_device_info name, struct query query);

/* Checks all that does not depend on the kind of command, and completes the request. */
cl_int check_recording(struct request *request, cl_command_queue queue, cl_uint wait_count, const cl_uint *waits);

/* Reads a list in which each name has a field of bits. The rows end with the name 0. */
struct bits_property {
    cl_properties name;
    cl_bitfield allowed, *value;
};
cl_int read_bits_properties(const cl_properties *list, const struct bits_property *rows, struct properties *copy);
