/* An OpenCL driver with awkward names, whose buffers "crash" or "hang", as BAD_DRIVER says. */
#include <CL/cl_icd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch dispatch;
static cl_icd_dispatch *object = &dispatch; /* stands for the platform, the device, the context and the queue */

static cl_int answer(const void *data, size_t size, void *value, size_t *size_out)
{
    if (value)
        memcpy(value, data, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret)
{
    (void)platform, (void)param_value_size;
    const char *text = param_name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Bad </text> & \"worse\" \\ \xc3\xa9 \xff";
    return answer(text, strlen(text) + 1, param_value, param_value_size_ret);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out)
{
    (void)device, (void)size;
    if (name == CL_DEVICE_TYPE)
        return answer(&(cl_device_type){CL_DEVICE_TYPE_CPU}, sizeof(cl_device_type), value, size_out);
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return answer(&(cl_ulong){1 << 30}, sizeof(cl_ulong), value, size_out);
    return answer("<bad>", sizeof "<bad>", value, size_out);
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (num_entries)
        *platforms = (cl_platform_id)&object;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                           cl_uint *count)
{
    (void)platform, (void)type;
    return clIcdGetPlatformIDsKHR(room, (cl_platform_id *)devices, count);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status)
{
    (void)properties, (void)count, (void)devices, (void)notify, (void)data;
    *status = CL_SUCCESS;
    return (cl_context)&object;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                     cl_int *status)
{
    (void)device, (void)properties;
    *status = CL_SUCCESS;
    return (cl_command_queue)context;
}

static cl_int finish(cl_command_queue queue)
{
    (void)queue;
    return CL_SUCCESS;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    (void)context, (void)flags, (void)size, (void)host, (void)status;
    const char *behaviour = getenv("BAD_DRIVER");
    while (behaviour && !strcmp(behaviour, "hang"))
        pause();
    raise(SIGKILL); /* leaves no core file */
    return NULL;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    dispatch = (cl_icd_dispatch){.clGetPlatformInfo = clGetPlatformInfo,
                                 .clGetDeviceIDs = list_devices,
                                 .clGetDeviceInfo = device_info,
                                 .clCreateContext = create_context,
                                 .clCreateCommandQueue = create_queue,
                                 .clFinish = finish,
                                 .clCreateBuffer = create_buffer};
    return strcmp(func_name, "clIcdGetPlatformIDsKHR") ? NULL : (void *)clIcdGetPlatformIDsKHR;
}
