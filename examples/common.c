#include "common.h"

#include <stdarg.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void check_status(cl_int status, const char *file, int line)
{
    if (status != CL_SUCCESS)
        fail("%s:%d: OpenCL error %d", file, line, status);
}

void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        fail("there is no room for %zu bytes", size);
    return memory;
}

static cl_uint devices_of(cl_platform_id platform, cl_device_type type, cl_device_id *devices, cl_uint room)
{
    cl_uint count = 0;
    if (!room || clGetDeviceIDs(platform, type, room, devices, &count) != CL_SUCCESS)
        return 0;
    return count < room ? count : room;
}

cl_uint find_devices(cl_device_id devices[MOST_DEVICES])
{
    enum { MOST_PLATFORMS = 16 };
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (int gpus_needed = 1; gpus_needed >= 0; gpus_needed--) {
        for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
            cl_uint gpus = devices_of(platforms[i], CL_DEVICE_TYPE_GPU, devices, MOST_DEVICES);
            cl_uint others = devices_of(platforms[i], CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR, devices + gpus,
                                        MOST_DEVICES - gpus);
            if (gpus || (others && !gpus_needed))
                return gpus + others;
        }
    }
    fail("There is no OpenCL device. To use Ferry without installing it, start this program with `ferry run --`.");
}

cl_device_id best_device(void)
{
    cl_device_id devices[MOST_DEVICES] = {0};
    find_devices(devices);
    return devices[0];
}

const char *device_name(cl_device_id device)
{
    static char name[1024];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return name;
}

cl_device_svm_capabilities svm_capabilities(cl_device_id device)
{
    cl_device_svm_capabilities capabilities = 0; /* OpenCL 1.2 does not know the question */
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities, NULL);
    return capabilities;
}

struct session open_session(cl_device_id device)
{
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    return (struct session){device, context, create_queue(context, device)};
}

void close_session(struct session *session)
{
    CHECK(clFinish(session->queue));
    CHECK(clReleaseCommandQueue(session->queue));
    CHECK(clReleaseContext(session->context));
}

cl_command_queue create_queue(cl_context context, cl_device_id device)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    return queue;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, size, host, &status);
    CHECK(status);
    return buffer;
}

cl_kernel build_kernel(cl_context context, const char *source, const char *options, const char *name)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        cl_device_id devices[MOST_DEVICES];
        CHECK(clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL));
        clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fail("the kernel %s does not build:\n%s", name, log);
    }
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    CHECK(clReleaseProgram(program));
    return kernel;
}

void set_memory_argument(cl_kernel kernel, cl_uint index, cl_mem memory)
{
    CHECK(clSetKernelArg(kernel, index, sizeof memory, &memory));
}

void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    cl_int status;
    void *mapping = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, NO_EVENTS, &status);
    CHECK(status);
    return mapping;
}

void replace_event(cl_event *slot, cl_event event)
{
    if (*slot)
        CHECK(clReleaseEvent(*slot));
    *slot = event;
}
