/* Command buffers as objects. */
#include "driver/api/command_buffer.h"

cl_int describe_command_buffers(cl_device_info name, struct query query)
{
    switch (name) {
        INFO(DEVICE_COMMAND_BUFFER_CAPABILITIES, cl_bitfield, RECORDS_PRINTF | ALLOWS_SIMULTANEOUS_USE);
        INFO(DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES, cl_command_queue_properties,
             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
        INFO(DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES, cl_command_queue_properties, 0);
        INFO(DEVICE_MUTABLE_DISPATCH_CAPABILITIES, cl_bitfield, ALL_FIELDS);
    default:
        return unknown_query(name);
    }
}

cl_int read_bits_properties(const cl_properties *list, const struct bits_property *rows, struct properties *copy)
{
    /* Nothing is read beyond a wrong entry: a list that has one may well have no end. */
    for (const cl_properties *pair = list; pair && *pair; pair += 2) {
        const struct bits_property *row = rows;
        while (row->name && row->name != *pair)
            row++;
        REQUIRE(row->name, CL_INVALID_VALUE, "0x%llX is not a property here", (unsigned long long)*pair);
        REQUIRE(!(pair[1] & ~row->allowed), CL_INVALID_VALUE, "0x%llX is not a value for property 0x%llX",
                (unsigned long long)pair[1], (unsigned long long)*pair);
        *row->value = pair[1];
    }
    return copy_properties(list, CL_INVALID_VALUE, copy);
}

static cl_int create(cl_uint count, const cl_command_queue *queues, const cl_properties *list,
                     struct command_buffer **commands)
{
    REQUIRE(count == 1 && queues, CL_INVALID_VALUE, "a command buffer has exactly one queue");
    TRY(check_handle(*queues, KIND_QUEUE));
    struct properties properties;
    cl_bitfield flags = 0, asserts = 0;
    const struct bits_property rows[] = {{COMMAND_BUFFER_FLAGS, FLAG_SIMULTANEOUS_USE | FLAG_MUTABLE, &flags},
                                         {COMMAND_BUFFER_ASSERTS, ASSERT_NO_ADDITIONAL_GROUPS, &asserts},
                                         {0}};
    TRY(read_bits_properties(list, rows, &properties));
    TRY(command_buffer_create(*queues, commands));
    (*commands)->properties = properties;
    (*commands)->flags = flags;
    (*commands)->asserts = asserts;
    return CL_SUCCESS;
}

struct command_buffer *khrCreateCommandBuffer(cl_uint count, const cl_command_queue *queues,
                                              const cl_properties *properties, cl_int *error)
{
    ENTER_KHR(CreateCommandBuffer);
    struct command_buffer *commands = NULL;
    return created(create(count, queues, properties, &commands), error, &commands);
}

cl_int khrRetainCommandBuffer(struct command_buffer *commands)
{
    ENTER_KHR(RetainCommandBuffer);
    return retain(commands, KIND_COMMAND_BUFFER);
}

cl_int khrReleaseCommandBuffer(struct command_buffer *commands)
{
    ENTER_KHR(ReleaseCommandBuffer);
    return release(commands, KIND_COMMAND_BUFFER);
}

cl_int khrFinalizeCommandBuffer(struct command_buffer *commands)
{
    ENTER_KHR(FinalizeCommandBuffer);
    TRY(check_handle(commands, KIND_COMMAND_BUFFER));
    return command_buffer_finalize(commands);
}

cl_int khrEnqueueCommandBuffer(cl_uint count, const cl_command_queue *queues, struct command_buffer *commands,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    ENTER_KHR(EnqueueCommandBuffer);
    TRY(check_handle(commands, KIND_COMMAND_BUFFER));
    REQUIRE(count == (queues != NULL), CL_INVALID_VALUE, "a command buffer runs on its own queue, or on one other");
    cl_command_queue queue = queues ? *queues : commands->queue;
    TRY(check_handle_in(commands->object.context, queue, KIND_QUEUE));
    REQUIRE(queue->device == commands->queue->device, CL_INVALID_DEVICE,
            "the command buffer was recorded for another device");
    const struct request *request = REQUEST(COMMAND_TYPE_COMMAND_BUFFER, false);
    TRY(check_request(request));
    return command_buffer_enqueue(request, commands);
}

cl_int khrGetCommandBufferInfo(struct command_buffer *commands, cl_uint name, size_t size, void *value,
                               size_t *size_out)
{
    ENTER_KHR(GetCommandBufferInfo);
    TRY(check_handle(commands, KIND_COMMAND_BUFFER));
    struct query query = QUERY;
    switch (name) {
        INFO(COMMAND_BUFFER_QUEUES, cl_command_queue, commands->queue);
        INFO(COMMAND_BUFFER_NUM_QUEUES, cl_uint, 1);
        INFO(COMMAND_BUFFER_REFERENCE_COUNT, cl_uint, object_reference_count(commands));
        INFO(COMMAND_BUFFER_STATE, cl_uint, command_buffer_state(commands));
        INFO(COMMAND_BUFFER_CONTEXT, cl_context, commands->object.context);
    case COMMAND_BUFFER_PROPERTIES_ARRAY:
        return answer_properties(query, &commands->properties);
    default:
        return unknown_query(name);
    }
}
