/* Recording launches in a command buffer, and changing them. A change makes a new operation, from a kernel object of
 * the launch's own. */
#include "driver/api/command_buffer.h"
#include "driver/api/commands.h"
#include "driver/base/heap.h"

/* What a launch will be if the whole update succeeds; after that, what it was. */
struct draft {
    struct mutable_command *launch;
    struct given_range range;
    cl_kernel arguments;
    struct recorded *recorded;
};

static cl_int clone_privately(cl_kernel kernel, cl_kernel *clone)
{
    TRY(kernel_clone(kernel, clone));
    return object_release(object_hold(*clone));
}

static void change_range(struct given_range *range, const size_t *offset, const size_t *global, const size_t *local)
{
    for (cl_uint i = 0; i < range->dimensions; i++) {
        range->offset[i] = offset ? offset[i] : range->offset[i];
        range->global[i] = global ? global[i] : range->global[i];
        range->local[i] = local ? local[i] : range->local[i];
    }
    range->has_local |= local != NULL;
}

/* Recording */

static cl_int record_launch(const struct request *request, cl_kernel kernel, const cl_properties *properties,
                            cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local,
                            bool has_handle)
{
    struct mutable_command *launch = request->recording->launch;
    cl_bitfield asserts = 0, unstated = ~(cl_bitfield)0, fields = unstated;
    const struct bits_property rows[] = {{DISPATCH_UPDATABLE_FIELDS, ALL_FIELDS, &fields},
                                         {DISPATCH_ASSERTS, ASSERT_NO_ADDITIONAL_GROUPS, &asserts},
                                         {0}};
    TRY(read_bits_properties(properties, rows, &launch->properties));
    REQUIRE(local || !(asserts | launch->commands->asserts), CL_INVALID_VALUE,
            "an assertion about the number of work-groups needs their size");
    TRY(check_handle_in(request->queue->object.context, kernel, KIND_KERNEL));
    bool changes = has_handle && launch->commands->flags & FLAG_MUTABLE;
    launch->fields = fields & ALL_FIELDS;
    launch->kernel = object_hold(kernel);
    if (changes)
        TRY(clone_privately(kernel, &launch->arguments));

    struct operation *operation;
    TRY(make_launch(request->queue, kernel, dimensions, offset, global, local,
                    changes && fields != unstated && fields & FIELD_ARGUMENTS ? LAUNCH_DRAFT : LAUNCH_RECORDED,
                    &operation));
    launch->range.dimensions = dimensions;
    change_range(&launch->range, offset, global, local);
    return command_buffer_record(request, operation);
}

cl_int khrCommandNDRangeKernel(RECORDED_IN, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                               const size_t *global, const size_t *local, RECORDED_AFTER)
{
    ENTER_KHR(CommandNDRangeKernel);
    struct recording recording = {commands, sync_point, NULL};
    struct request request = {.type = CL_COMMAND_NDRANGE_KERNEL, .recording = &recording};
    TRY(check_recording(&request, queue, wait_count, waits));
    TRY(mutable_command_create(commands, &recording.launch));
    cl_int status = record_launch(&request, kernel, properties, dimensions, offset, global, local, handle);
    if (status != CL_SUCCESS)
        mutable_command_free(recording.launch);
    else if (handle)
        *handle = recording.launch;
    return status;
}

/* Updating */

static cl_int check_update(struct command_buffer *commands, const struct dispatch_update *update)
{
    const struct mutable_command *launch = update->command;
    TRY(check_handle(launch, KIND_MUTABLE_COMMAND));
    REQUIRE(launch->commands == commands, INVALID_MUTABLE_COMMAND, "the command belongs to another command buffer");
    REQUIRE(!update->dimensions || update->dimensions == launch->range.dimensions, CL_INVALID_OPERATION,
            "the launch was recorded with %u dimensions, not %u", launch->range.dimensions, update->dimensions);
    const struct {
        cl_bitfield field;
        bool changes;
        const char *name;
    } parts[] = {
        {FIELD_GLOBAL_OFFSET, update->offset, "global offset"},
        {FIELD_GLOBAL_SIZE, update->global, "global size"},
        {FIELD_LOCAL_SIZE, update->local, "local size"},
        {FIELD_ARGUMENTS, update->argument_count || update->svm_argument_count, "arguments"},
        {FIELD_EXEC_INFO, update->exec_info_count, "execution info"},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        REQUIRE(!parts[i].changes || launch->fields & parts[i].field, CL_INVALID_OPERATION,
                "the launch was recorded with no leave to change its %s", parts[i].name);
    REQUIRE(!update->arguments == !update->argument_count && !update->svm_arguments == !update->svm_argument_count &&
                !update->exec_infos == !update->exec_info_count,
            CL_INVALID_VALUE, "a list of arguments or execution info and its length disagree");
    return CL_SUCCESS;
}

static cl_int apply(const struct dispatch_update *update, struct draft *draft)
{
    for (cl_uint i = 0; i < update->argument_count; i++) {
        const struct kernel_setting *it = &update->arguments[i];
        TRY(set_kernel_argument(draft->arguments, it->which, it->size, it->value));
    }
    for (cl_uint i = 0; i < update->svm_argument_count; i++) {
        const struct kernel_setting *it = &update->svm_arguments[i];
        TRY(set_kernel_pointer(draft->arguments, it->which, (struct pointer){it->value, POINTER_SVM}));
    }
    for (cl_uint i = 0; i < update->exec_info_count; i++) {
        const struct kernel_setting *it = &update->exec_infos[i];
        TRY(set_kernel_exec_info(draft->arguments, it->which, it->size, it->value));
    }
    change_range(&draft->range, update->offset, update->global, update->local);
    return CL_SUCCESS;
}

static bool is_uniform(const struct given_range *range)
{
    for (cl_uint i = 0; i < range->dimensions; i++)
        if (range->local[i] && range->global[i] % range->local[i])
            return false;
    return true;
}

static cl_int complete(struct draft *draft)
{
    const struct given_range *range = &draft->range;
    struct operation *operation;
    REQUIRE(is_uniform(range) == is_uniform(&draft->launch->range), CL_INVALID_OPERATION,
            "an update cannot change whether all work-groups have one size");
    TRY(make_launch(draft->launch->commands->queue, draft->arguments, range->dimensions, range->offset, range->global,
                    range->has_local ? range->local : NULL, LAUNCH_DRAFT, &operation));
    draft->recorded = operation ? recorded_of(ONE_RUN, operation, CL_COMMAND_NDRANGE_KERNEL) : NULL;
    return CL_SUCCESS;
}

/* A launch that comes up again keeps its first draft. */
static cl_int make_drafts(struct command_buffer *commands, cl_uint count, const void *const *updates,
                          struct draft *drafts)
{
    for (cl_uint i = 0; i < count; i++) {
        const struct dispatch_update *update = updates[i];
        TRY(check_update(commands, update));
        struct mutable_command *launch = update->command;
        if (!launch->draft) {
            drafts[i] = (struct draft){.launch = launch, .range = launch->range};
            launch->draft = &drafts[i];
            TRY(clone_privately(launch->arguments, &drafts[i].arguments));
        }
        TRY(apply(update, launch->draft));
    }
    for (cl_uint i = 0; i < count; i++)
        if (drafts[i].launch)
            TRY(complete(&drafts[i]));
    return CL_SUCCESS;
}

static void adopt(struct draft *draft, struct sequence **outdated)
{
    cl_kernel old = draft->launch->arguments;
    draft->launch->arguments = draft->arguments;
    draft->arguments = old;
    draft->launch->range = draft->range;
    command_buffer_exchange(draft->launch, &draft->recorded, outdated);
}

cl_int khrUpdateMutableCommands(struct command_buffer *commands, cl_uint count, const cl_uint *types,
                                const void *const *updates)
{
    ENTER_KHR(UpdateMutableCommands);
    TRY(check_handle(commands, KIND_COMMAND_BUFFER));
    REQUIRE(commands->finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
    REQUIRE(commands->flags & FLAG_MUTABLE, CL_INVALID_OPERATION,
            "the command buffer was made without CL_COMMAND_BUFFER_MUTABLE_KHR");
    REQUIRE(!types == !count && !updates == !count, CL_INVALID_VALUE, "the lists and their length %u disagree", count);
    for (cl_uint i = 0; i < count; i++)
        REQUIRE(types[i] == UPDATE_OF_DISPATCH && updates[i], CL_INVALID_VALUE,
                "entry %u is NULL, or of an unknown type", i);
    struct draft *drafts = heap_zeroed(count, sizeof *drafts);
    if (!drafts)
        return OUT_OF_MEMORY();

    struct sequence *outdated = NULL;
    mutex_lock(&commands->lock);
    cl_int status = make_drafts(commands, count, updates, drafts);
    for (struct draft *draft = drafts; draft < drafts + count; draft++) {
        if (!draft->launch)
            continue;
        draft->launch->draft = NULL;
        if (status == CL_SUCCESS)
            adopt(draft, &outdated);
    }
    mutex_unlock(&commands->lock);

    sequence_release(outdated);
    for (struct draft *draft = drafts; draft < drafts + count; draft++) {
        recorded_release(draft->recorded);
        object_drop(draft->arguments);
    }
    free(drafts);
    return status;
}

cl_int khrGetMutableCommandInfo(struct mutable_command *command, cl_uint name, size_t size, void *value,
                                size_t *size_out)
{
    ENTER_KHR(GetMutableCommandInfo);
    TRY(check_handle(command, KIND_MUTABLE_COMMAND));
    mutex_lock(&command->commands->lock);
    struct given_range range = command->range;
    mutex_unlock(&command->commands->lock);
    size_t range_bytes = range.dimensions * sizeof(size_t);
    struct query query = QUERY;
    switch (name) {
        INFO(MUTABLE_COMMAND_QUEUE, cl_command_queue, command->commands->queue);
        INFO(MUTABLE_COMMAND_BUFFER, void *, command->commands);
        INFO(MUTABLE_COMMAND_TYPE, cl_command_type, CL_COMMAND_NDRANGE_KERNEL);
        INFO(MUTABLE_COMMAND_KERNEL, cl_kernel, command->kernel);
        INFO(MUTABLE_COMMAND_DIMENSIONS, cl_uint, range.dimensions);
    case MUTABLE_COMMAND_PROPERTIES_ARRAY:
        return answer_properties(query, &command->properties);
    case MUTABLE_COMMAND_GLOBAL_OFFSET:
        return answer(query, range.offset, range_bytes);
    case MUTABLE_COMMAND_GLOBAL_SIZE:
        return answer(query, range.global, range_bytes);
    case MUTABLE_COMMAND_LOCAL_SIZE:
        return answer(query, range.local, range_bytes);
    default:
        return unknown_query(name);
    }
}
