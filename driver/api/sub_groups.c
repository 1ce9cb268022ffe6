/* How a kernel's work-groups fall into sub-groups. */
#include "driver/api/api.h"
#include "driver/program/kernel.h"

#include <string.h>

static cl_int count_items(size_t input_size, const void *input, size_t *items)
{
    size_t local[3] = {1, 1, 1};
    REQUIRE(input && input_size && input_size <= sizeof local && input_size % sizeof *local == 0, CL_INVALID_VALUE,
            "the input is not a local size of one to three dimensions");
    memcpy(local, input, input_size);
    REQUIRE(!__builtin_mul_overflow(local[0], local[1], items) && !__builtin_mul_overflow(*items, local[2], items),
            CL_INVALID_VALUE, "the local size overflows");
    return CL_SUCCESS;
}

/* The answer has as many dimensions as there is room for. */
static cl_int answer_local_size(struct query query, const struct kernel_on_device *on, size_t width, size_t count)
{
    const uint32_t *required = kernel_info_on(on)->required_size;
    size_t dimensions = query.value ? min_size(max_size(query.capacity / sizeof(size_t), 1), 3) : 3;
    size_t items = count <= kernel_group_limit(on) / width ? count * width : 0;
    if (required[0] && (required[0] != items || required[1] != 1 || required[2] != 1))
        items = 0;
    return answer(query, (size_t[]){items, items != 0, items != 0}, dimensions * sizeof(size_t));
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void *input, size_t size, void *value, size_t *size_out)
{
    ENTER();
    const struct kernel_on_device *on;
    TRY(check_kernel_device(kernel, device, &on));
    const struct device *facts = on->executable->device;
    size_t required = kernel_info_on(on)->required_sub_group_size, width = required ? required : facts->sub_group_size;
    size_t count = 0;
    if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE || name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
        TRY(count_items(input_size, input, &count));
    struct query query = QUERY;
    switch (name) {
        INFO(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size_t, width);
        INFO(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, size_t, count / width + (count % width != 0));
        INFO(CL_KERNEL_MAX_NUM_SUB_GROUPS, size_t, divide_up(kernel_group_limit(on), width));
        INFO(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t, 0);
        INFO(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, size_t, required);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        REQUIRE(input && input_size == sizeof count, CL_INVALID_VALUE, "the input is not a number of sub-groups");
        memcpy(&count, input, sizeof count);
        return answer_local_size(query, on, width, count);
    default:
        return unknown_query(name);
    }
}
