#include "driver/api/platform.h"

#include "driver/api/identity.h"

#include <string.h>

cl_int answer_features(struct query query, unsigned kinds)
{
    struct features features;
    features_list(kinds, &features);
    return answer(query, features.list, features.count * sizeof *features.list);
}

/* Takes nothing from the heap: a loader drops a platform that fails to answer. */
cl_int answer_extensions(struct query query, const struct device *device, bool versions)
{
    unsigned kinds = API_EXTENSION | LANGUAGE_EXTENSION;
    /* DPC++ gives its kernels indirect access only if the platform lists USM. */
    if (!device || device_has_pointers(device))
        kinds |= POINTER_EXTENSION;
    if (device && device->card.exists)
        kinds |= BUS_EXTENSION;
    if (device && device->nvidia.is_assumed)
        kinds |= NVIDIA_EXTENSION;
    if (versions)
        return answer_features(query, kinds);
    struct features features;
    features_list(kinds, &features);
    char names[MAX_FEATURES * CL_NAME_VERSION_MAX_NAME_SIZE] = "", *end = names;
    for (size_t i = 0; i < features.count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), features.list[i].name);
    return answer_string(query, names);
}

static cl_int answer_status(struct query query)
{
    struct text status = {0};
    describe_identity(&status);
    compiler_describe(&status);
    text_printf(&status, "%s", text_string(&hardware()->status));
    return answer_text(query, &status);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    ENTER();
    REQUIRE(platforms ? capacity > 0 : count != NULL, CL_INVALID_VALUE, "there is nowhere to put the answer");
    if (platforms)
        *platforms = platform_handle();
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_out)
{
    ENTER();
    TRY(check_platform(platform));
    struct query query = QUERY;
    switch (name) {
        INFO_STRING(CL_PLATFORM_PROFILE, "FULL_PROFILE");
        INFO(CL_PLATFORM_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 1, 0));
        INFO_STRING(CL_PLATFORM_ICD_SUFFIX_KHR, "FERRY");
        INFO(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_VERSION:
        return answer_platform_identity(query, name);
    case CL_PLATFORM_EXTENSIONS:
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return answer_extensions(query, NULL, name == CL_PLATFORM_EXTENSIONS_WITH_VERSION);
    case CL_PLATFORM_STATUS_FERRY:
        return answer_status(query);
    default:
        return unknown_query(name);
    }
}

cl_int devices_of_type(cl_device_type type, cl_device_id devices[MAX_DEVICES], cl_uint *count)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    /* Some programs mean "all" by setting all 64 bits. */
    REQUIRE(type && (!(type & ~known) || (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL), CL_INVALID_DEVICE_TYPE,
            "0x%llX is not a device type", (unsigned long long)type);
    cl_platform_id platform = platform_with_devices();
    *count = 0;
    for (cl_uint i = 0; i < platform->device_count; i++)
        if (type & platform->devices[i]->device->type || (type & CL_DEVICE_TYPE_DEFAULT && i == 0))
            devices[(*count)++] = platform->devices[i];
    REQUIRE(*count, CL_DEVICE_NOT_FOUND, "no device has that type; see `ferry info` and FERRY_DEVICES");
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                      cl_uint *count)
{
    ENTER();
    TRY(check_platform(platform));
    REQUIRE(devices ? capacity > 0 : count != NULL, CL_INVALID_VALUE, "there is nowhere to put the answer");
    cl_device_id found[MAX_DEVICES];
    cl_uint total = 0;
    cl_int status = devices_of_type(type, found, &total);
    if (devices)
        memcpy(devices, found, min_size(capacity, total) * sizeof *found);
    if (count)
        *count = total;
    return status;
}

/* The compiler is another process, so there is nothing to unload. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    ENTER();
    return check_handle(platform, KIND_PLATFORM);
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}
