#include "driver/ops/launch.h"

#include "driver/api/commands.h"

static cl_int check_range_sizes(cl_uint dimensions, const size_t *offset, const size_t *global, struct ndrange *range)
{
    REQUIRE(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, "a range has 1 to 3 dimensions, not %u",
            dimensions);
    *range = (struct ndrange){dimensions, {0, 0, 0}, {1, 1, 1}, {1, 1, 1}};
    size_t items = 1;
    for (cl_uint i = 0; i < dimensions; i++) {
        range->offset[i] = offset ? offset[i] : 0;
        range->global[i] = global ? global[i] : 0;
        REQUIRE(!__builtin_mul_overflow(items, range->global[i], &items), CL_INVALID_GLOBAL_WORK_SIZE,
                "the number of work-items overflows");
        REQUIRE(fits_within(range->offset[i], range->global[i], SIZE_MAX), CL_INVALID_GLOBAL_OFFSET,
                "the offset and size of dimension %u overflow", i);
    }
    return CL_SUCCESS;
}

static cl_int check_groups(const struct kernel_on_device *on, const size_t *local, enum launch_use use,
                           struct ndrange *range)
{
    const struct device *device = on->executable->device;
    const struct kernel_info *info = kernel_info_on(on);
    const uint32_t *required = info->required_size;
    if (!local && !required[0]) {
        size_t items = product_of(range->global);
        /* Where the kernel or a finding can tell, the size is the suggested one every time. */
        bool alone = use == LAUNCH_ONCE && !info->observes_groups && !DEMANDED(DEMAND_CHECKED_CODE) &&
                     executable_is_brief(on->executable, on->index, items);
        if (items)
            ndrange_choose_groups(range, device, info, alone ? 1 : device->units,
                                  executable_group_limit(on->executable, on->index, false));
        return CL_SUCCESS;
    }
    for (cl_uint i = 0; i < 3; i++) {
        range->local[i] = !local ? required[i] : i < range->dimensions ? local[i] : 1;
        REQUIRE(!required[0] || range->local[i] == required[i], CL_INVALID_WORK_GROUP_SIZE,
                "%s requires groups of %u x %u x %u", info->name, required[0], required[1], required[2]);
        REQUIRE(range->local[i] || !product_of(range->global), CL_INVALID_WORK_GROUP_SIZE,
                "a group's size in dimension %u is 0", i);
        REQUIRE(range->local[i] <= device->max_group[i], CL_INVALID_WORK_ITEM_SIZE,
                "a group's size in dimension %u is at most %zu, not %zu", i, device->max_group[i], range->local[i]);
    }
    REQUIRE(product_of(range->local) <= device->max_group[0], CL_INVALID_WORK_GROUP_SIZE,
            "a group has at most %zu work-items, not %zu", device->max_group[0], product_of(range->local));
    REQUIRE(!product_of(range->global) || !info->uniform_groups || ndrange_is_uniform(range),
            CL_INVALID_WORK_GROUP_SIZE,
            "the global size must be a multiple of the group's size, unless the program is built with -cl-std=CL3.0");
    /* A finding names the program's own groups. */
    if (product_of(range->global) && !DEMANDED(DEMAND_CHECKED_CODE))
        ndrange_join_groups(range, device, info);
    return CL_SUCCESS;
}

/* It belongs to the queue's context, is built for its device, and has all its arguments, unless there is `lacks`. */
static cl_int check_kernel(cl_command_queue queue, cl_kernel kernel, const struct kernel_on_device **on, bool *lacks)
{
    TRY(check_handle_in(queue->object.context, kernel, KIND_KERNEL));
    *on = kernel_on(kernel, queue->device);
    REQUIRE(*on, CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device");
    const struct kernel_info *info = kernel_info_on(*on);
    for (uint32_t i = 0; i < info->arg_count; i++) {
        if (kernel->arguments[i].set)
            continue;
        REQUIRE(lacks, CL_INVALID_KERNEL_ARGS, "argument %u (%s) of %s is not set", i, info->args[i].name, info->name);
        *lacks = true;
    }
    return CL_SUCCESS;
}

cl_int make_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                   const size_t *global, const size_t *local, enum launch_use use, struct operation **operation)
{
    const struct kernel_on_device *on;
    bool lacks = false;
    TRY(check_kernel(queue, kernel, &on, use == LAUNCH_DRAFT ? &lacks : NULL));
    const struct kernel_info *info = kernel_info_on(on);
    struct ndrange range;
    TRY(check_range_sizes(dimensions, offset, global, &range));
    TRY(check_groups(on, local, use, &range));
    size_t local_bytes = info->local_bytes + kernel_place_locals(kernel, NULL),
           limit = on->executable->device->local_bytes;
    REQUIRE(local_bytes <= limit, CL_OUT_OF_RESOURCES, "%s needs %zu bytes of local memory, and the device has %zu",
            info->name, local_bytes, limit);
    *operation = NULL;
    if (lacks)
        return CL_SUCCESS;
    *operation = product_of(range.global) ? launch_create(ONE_RUN, kernel, on, &range) : nothing_create(ONE_RUN);
    return *operation ? CL_SUCCESS : status_of(STEP_FAILED);
}

static cl_int launch(const struct request *request, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local)
{
    struct operation *operation;
    TRY(check_request(request));
    TRY(make_launch(request->queue, kernel, dimensions, offset, global, local, LAUNCH_ONCE, &operation));
    return enqueue(request, operation);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *waits,
                              cl_event *event)
{
    ENTER();
    return launch(REQUEST(CL_COMMAND_NDRANGE_KERNEL, false), kernel, dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *waits,
                     cl_event *event)
{
    ENTER();
    const size_t one = 1;
    return launch(REQUEST(CL_COMMAND_TASK, false), kernel, 1, NULL, &one, &one);
}

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                         const size_t *offset, const size_t *global, size_t *local)
{
    ENTER();
    TRY(check_handle(queue, KIND_QUEUE));
    const struct device *device = queue->device->device;
    const struct kernel_on_device *on;
    struct ndrange range;
    TRY(check_kernel(queue, kernel, &on, NULL));
    TRY(check_range_sizes(dimensions, offset, global, &range));
    REQUIRE(product_of(range.global), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    REQUIRE(local, CL_INVALID_VALUE, "there is nowhere to put the answer");
    const struct kernel_info *info = kernel_info_on(on);
    /* This waits for the code to be loaded, so a launch finds the same limit. */
    ndrange_choose_groups(&range, device, info, device->units, executable_group_limit(on->executable, on->index, true));
    for (cl_uint i = 0; i < dimensions; i++)
        local[i] = info->required_size[0] ? info->required_size[i] : range.local[i];
    return CL_SUCCESS;
}
