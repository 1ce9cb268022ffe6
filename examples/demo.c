/* Doubles a large vector, moving it to the device and back in five ways, and shows what each way costs.
 *
 *   demo [MIB]
 *
 * Only OpenCL calls are timed: making the numbers and checking them is the same work every way. */
#include "common.h"

#include <time.h>

static const char source[] = "kernel void twice(global uint *vector) { vector[get_global_id(0)] *= 2; }";

enum phase { INPUT, KERNEL, OUTPUT, PHASES };

struct demo {
    struct session cl;
    cl_kernel twice;
    size_t count, size;
    cl_uint *array; /* from malloc */
    cl_mem on_device, on_host;
    cl_uint seed; /* differs in every run, so that data left from an earlier one is noticed */
    double seconds[PHASES];
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#define TIMED(demo, phase, statement)            \
    do {                                         \
        double start = now();                    \
        statement;                               \
        CHECK(clFinish((demo)->cl.queue));       \
        (demo)->seconds[phase] += now() - start; \
    } while (0)

static void generate(const struct demo *demo, cl_uint *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = demo->seed + (cl_uint)i;
}

static void verify(const struct demo *demo, const cl_uint *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != 2 * (demo->seed + (cl_uint)i))
            fail("element %zu is %u, not %u", i, numbers[i], 2 * (demo->seed + (cl_uint)i));
}

static void double_on_device(struct demo *demo, cl_mem buffer, size_t count)
{
    set_memory_argument(demo->twice, 0, buffer);
    TIMED(demo, KERNEL, CHECK(clEnqueueNDRangeKernel(demo->cl.queue, demo->twice, 1, NULL, &count, NULL, NO_EVENTS)));
}

static void generate_through_map(struct demo *demo, cl_mem buffer, size_t count)
{
    cl_command_queue queue = demo->cl.queue;
    cl_uint *numbers;
    TIMED(demo, INPUT, numbers = map_buffer(queue, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, count * sizeof *numbers));
    generate(demo, numbers, count);
    TIMED(demo, INPUT, CHECK(clEnqueueUnmapMemObject(queue, buffer, numbers, NO_EVENTS)));
}

static void verify_through_map(struct demo *demo, cl_mem buffer, size_t count)
{
    cl_command_queue queue = demo->cl.queue;
    cl_uint *numbers;
    TIMED(demo, OUTPUT, numbers = map_buffer(queue, buffer, CL_MAP_READ, 0, count * sizeof *numbers));
    verify(demo, numbers, count);
    TIMED(demo, OUTPUT, CHECK(clEnqueueUnmapMemObject(queue, buffer, numbers, NO_EVENTS)));
}

static void through_maps(struct demo *demo, cl_mem buffer, size_t count)
{
    generate_through_map(demo, buffer, count);
    double_on_device(demo, buffer, count);
    verify_through_map(demo, buffer, count);
}

static void by_write(struct demo *demo)
{
    cl_command_queue queue = demo->cl.queue;
    cl_mem buffer = demo->on_device;
    generate(demo, demo->array, demo->count);
    TIMED(demo, INPUT, CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, demo->size, demo->array, NO_EVENTS)));
    double_on_device(demo, buffer, demo->count);
    TIMED(demo, OUTPUT, CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, demo->size, demo->array, NO_EVENTS)));
    verify(demo, demo->array, demo->count);
}

static void by_copy(struct demo *demo)
{
    cl_command_queue queue = demo->cl.queue;
    generate_through_map(demo, demo->on_host, demo->count);
    TIMED(demo, INPUT, CHECK(clEnqueueCopyBuffer(queue, demo->on_host, demo->on_device, 0, 0, demo->size, NO_EVENTS)));
    double_on_device(demo, demo->on_device, demo->count);
    TIMED(demo, OUTPUT, CHECK(clEnqueueCopyBuffer(queue, demo->on_device, demo->on_host, 0, 0, demo->size, NO_EVENTS)));
    verify_through_map(demo, demo->on_host, demo->count);
}

static void by_map(struct demo *demo)
{
    through_maps(demo, demo->on_device, demo->count);
}

static void by_partial_map(struct demo *demo)
{
    through_maps(demo, demo->on_device, demo->count / 100);
}

static void by_zero_copy(struct demo *demo)
{
    through_maps(demo, demo->on_host, demo->count);
}

static const struct {
    const char *name, *how;
    void (*run)(struct demo *demo);
} ways[] = {
    {"write", "write from and read into malloc memory", by_write},
    {"copy", "copy from and to an ALLOC_HOST_PTR buffer", by_copy},
    {"map", "map the device's buffer", by_map},
    {"partial map", "map, and double, 1% of it", by_partial_map},
    {"zero-copy", "run the kernel on the ALLOC_HOST_PTR buffer", by_zero_copy},
};

static void compare_ways(struct demo *demo)
{
    printf("%-12s%10s%10s%10s%10s\n", "ms", "input", "kernel", "output", "total");
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        for (int run = 0; run < 2; run++) { /* the first pays for allocation */
            demo->seed += 12345;
            memset(demo->seconds, 0, sizeof demo->seconds);
            ways[i].run(demo);
        }
        const double *seconds = demo->seconds;
        printf("%-12s%10.2f%10.2f%10.2f%10.2f   %s\n", ways[i].name, 1e3 * seconds[INPUT], 1e3 * seconds[KERNEL],
               1e3 * seconds[OUTPUT], 1e3 * (seconds[INPUT] + seconds[KERNEL] + seconds[OUTPUT]), ways[i].how);
    }
}

static size_t choose_size(cl_device_id device, const char *argument)
{
    cl_ulong largest;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    if (!argument)
        return largest / 2 < 256 << 20 ? largest / 2 : 256 << 20;
    char *end;
    unsigned long mib = strtoul(argument, &end, 10);
    if (*end || mib < 1 || mib > largest >> 20)
        fail("usage: demo [MIB], where MIB is from 1 to %llu", (unsigned long long)largest >> 20);
    return mib << 20;
}

int main(int argc, char **argv)
{
    struct demo demo = {.cl = open_session(best_device())};
    demo.count = choose_size(demo.cl.device, argc > 1 ? argv[1] : NULL) / sizeof(cl_uint);
    demo.size = demo.count * sizeof(cl_uint);
    demo.twice = build_kernel(demo.cl.context, source, "", "twice");
    demo.array = allocate(demo.size);
    demo.on_device = create_buffer(demo.cl.context, CL_MEM_READ_WRITE, demo.size, NULL);
    demo.on_host = create_buffer(demo.cl.context, CL_MEM_ALLOC_HOST_PTR, demo.size, NULL);

    printf("Doubling %zu numbers (%zu MiB) on %s\n\n", demo.count, demo.size >> 20, device_name(demo.cl.device));
    compare_ways(&demo);
    printf("\nEvery element is correct.\n");

    CHECK(clReleaseMemObject(demo.on_host));
    CHECK(clReleaseMemObject(demo.on_device));
    CHECK(clReleaseKernel(demo.twice));
    close_session(&demo.cl);
    free(demo.array);
    return EXIT_SUCCESS;
}
