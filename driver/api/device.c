#include "abi/float_atomics.h"
#include "driver/api/command_buffer.h"
#include "driver/api/identity.h"
#include "driver/api/platform.h"
#include "driver/api/pointers.h"
#include "driver/api/spirv.h"
#include "driver/api/uuid.h"
#include "driver/ops/launch.h"

#define FP_ALL \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA)
#define ORDERS (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
#define SCOPES (CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
#define FP_ATOMICS                                                                                                     \
    (CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | \
     CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT)

static cl_uint lanes_of(const struct device *device, size_t element_size)
{
    return (cl_uint)min_size(max_size(device->vector_bytes / element_size, 1), 16);
}

/* Queries with the same answer, for all devices. */
static const struct constant {
    cl_device_info name;
    cl_uint value;
} constants[] = {
    {CL_DEVICE_COMPILER_AVAILABLE, CL_TRUE},
    {CL_DEVICE_LINKER_AVAILABLE, CL_TRUE},
    {CL_DEVICE_ENDIAN_LITTLE, CL_TRUE},
    {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_TRUE},
    {CL_DEVICE_ADDRESS_BITS, 64},
    {CL_DEVICE_REFERENCE_COUNT, 1},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, CL_TRUE},
    /* Work-items fill the SIMD lanes, so scalar code is as good as any. */
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 1},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, MEMORY_ALIGNMENT * 8},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, MEMORY_ALIGNMENT},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE},
    {CL_DEVICE_MAX_CONSTANT_ARGS, 16},
    {CL_DEVICE_IMAGE_SUPPORT, CL_TRUE},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, 128},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 64},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 64},
    {CL_DEVICE_MAX_SAMPLERS, 32},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 1},
    {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 1},
    {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE},
    {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE},
    {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE},
    /* 0 means the type's own alignment. */
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 0},
    {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 0},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0},
    /* Absent features. */
    {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 0},
    {CL_DEVICE_PIPE_SUPPORT, CL_FALSE},
    {CL_DEVICE_MAX_PIPE_ARGS, 0},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 0},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 0},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, 0},
    {CL_DEVICE_MAX_ON_DEVICE_EVENTS, 0},
};

static cl_uint most_sub_groups(const struct device *device)
{
    return (cl_uint)(device->max_group[0] >> __builtin_ctz(device->sub_group_sizes));
}

static cl_int answer_sub_group_sizes(struct query query, const struct device *device)
{
    size_t sizes[MAX_SUB_GROUP_SIZE], count = 0;
    for (size_t size = 1; size <= MAX_SUB_GROUP_SIZE; size *= 2)
        if (size & device->sub_group_sizes)
            sizes[count++] = size;
    return answer(query, sizes, count * sizeof *sizes);
}

static cl_int describe_language_extensions(const struct device *device, cl_device_info name, struct query query)
{
    cl_bool fast = device->has_dot_products;
    switch (name) {
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
        INFO(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, FP_ATOMICS);
        INFO(CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, 0);
        INFO(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, cl_bitfield,
             CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
        INFO(CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR,
             cl_device_integer_dot_product_acceleration_properties_khr, {fast, fast, fast, fast, fast, fast});
        /* That of -cl-std=CLC++. The year of the later one does not fit in a version. */
        INFO(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, cl_version, CL_MAKE_VERSION(1, 0, 0));
    default:
        return unknown_query(name);
    }
}

static cl_int describe(cl_device_id handle, cl_device_info name, struct query query)
{
    const struct device *device = handle->device;
    switch (name) {
        INFO(CL_DEVICE_TYPE, cl_device_type, device->type);
        INFO(CL_DEVICE_PLATFORM, cl_platform_id, platform_handle());
        INFO(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 1, 0));
        INFO(CL_DEVICE_AVAILABLE, cl_bool, !device->node->lost);
        INFO_STRING(CL_DEVICE_NAME, device->name);
        INFO_STRING(CL_DEVICE_KIND_FERRY, device_kind_names[device->kind]);
        INFO_STRING(CL_DEVICE_LINK_FERRY, device->link);
        INFO(CL_DEVICE_VENDOR_ID, cl_uint, device->vendor);
        INFO_STRING(CL_DEVICE_PROFILE, "FULL_PROFILE");
        INFO_STRING(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00");

        INFO(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, device->units);
        INFO(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, device->megahertz);
        INFO(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, device->max_group[0]);
        INFO(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, device->max_group[0], device->max_group[1], device->max_group[2]);
        INFO(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, device->group_multiple);
        INFO(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, most_sub_groups(device));
        INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, cl_uint, lanes_of(device, 1));
        INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, cl_uint, lanes_of(device, 2));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, cl_uint, lanes_of(device, 4));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
        INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, cl_uint, lanes_of(device, 8));
        INFO(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config, FP_ALL | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        INFO(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, FP_ALL);
        INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, cl_uint, device->half_packing);
        INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, cl_uint, device->half_packing * lanes_of(device, 4));
        INFO(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield, ORDERS | SCOPES);
        INFO(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_bitfield, ORDERS | SCOPES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
        INFO(CL_DEVICE_EXECUTION_CAPABILITIES, cl_bitfield, CL_EXEC_KERNEL);
        INFO(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_bitfield,
             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
        INFO(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, device->timer_nanoseconds);
        INFO(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, device_argument_bytes(device));
        INFO(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, PRINTF_BUFFER_SIZE);

    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        INFO(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, device_memory(handle));
        INFO(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, device->cache_bytes);
        INFO(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, device->cache_line);
        INFO(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, min_size(device_memory(handle), 4 * MIB));
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
        INFO(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, MIB);
        INFO(CL_DEVICE_LOCAL_MEM_TYPE, cl_uint, device->has_local_memory ? CL_LOCAL : CL_GLOBAL);
        INFO(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, device->local_bytes);
        INFO(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, device->corrects_errors);
        INFO(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, device->node == &host_node || device->is_integrated);
        INFO(CL_DEVICE_SVM_CAPABILITIES, cl_bitfield, device->svm);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        INFO(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, cl_bitfield, usm_capabilities(device, name));
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        INFO(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, MAX_IMAGE_2D);
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
        INFO(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, MAX_IMAGE_3D);
        INFO(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, MAX_IMAGE_LAYERS);
        INFO(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, MAX_IMAGE_BUFFER);

    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR:
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR:
        return answer_about_spirv(query, name);

        /* Absent features. */
        INFO_STRING(CL_DEVICE_BUILT_IN_KERNELS, "");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
        INFO_EMPTY(CL_DEVICE_PARTITION_TYPE);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: // NOLINT(bugprone-branch-clone): the types differ
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        INFO(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_bitfield, 0);
        INFO(CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property, 0);
        INFO(CL_DEVICE_PARENT_DEVICE, cl_device_id, NULL);

    case CL_DEVICE_VENDOR:
    case CL_DEVICE_VERSION:
    case CL_DEVICE_OPENCL_C_VERSION:
    case CL_DRIVER_VERSION:
    case NVIDIA_MAJOR ... NVIDIA_PCI_DOMAIN_ID:
        return answer_device_identity(query, device, name);
    case CL_DEVICE_UUID_KHR:
    case CL_DRIVER_UUID_KHR:
    case CL_DEVICE_LUID_VALID_KHR:
    case CL_DEVICE_LUID_KHR:
    case CL_DEVICE_NODE_MASK_KHR:
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return answer_which_device(query, device, name);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        return answer_sub_group_sizes(query, device);
    case DEVICE_COMMAND_BUFFER_CAPABILITIES:
    case DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES:
    case DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES:
    case DEVICE_MUTABLE_DISPATCH_CAPABILITIES:
        return describe_command_buffers(name, query);
    case CL_DEVICE_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return answer_extensions(query, device, name == CL_DEVICE_EXTENSIONS_WITH_VERSION);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer_features(query, LANGUAGE_VERSION);
    case CL_DEVICE_OPENCL_C_FEATURES:
        return answer_features(query, LANGUAGE_FEATURE);
    default:
        return describe_language_extensions(device, name, query);
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out)
{
    ENTER();
    TRY(check_handle(device, KIND_DEVICE));
    for (const struct constant *row = constants; row < constants + COUNT_OF(constants); row++)
        if (row->name == name)
            return answer(QUERY, &row->value, sizeof row->value);
    return describe(device, name, QUERY);
}

/* Devices are never made or destroyed. */
cl_int clRetainDevice(cl_device_id device)
{
    ENTER();
    return check_handle(device, KIND_DEVICE);
}

cl_int clReleaseDevice(cl_device_id device)
{
    ENTER();
    return check_handle(device, KIND_DEVICE);
}

/* Profiling times are on the host's clock for every device. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    ENTER();
    TRY(check_handle(device, KIND_DEVICE));
    REQUIRE(device_time && host_time, CL_INVALID_VALUE, "there is nowhere to put the answer");
    *device_time = *host_time = now();
    return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time)
{
    ENTER();
    TRY(check_handle(device, KIND_DEVICE));
    REQUIRE(host_time, CL_INVALID_VALUE, "there is nowhere to put the answer");
    *host_time = now();
    return CL_SUCCESS;
}
