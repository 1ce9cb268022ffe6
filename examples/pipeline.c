/* A pipeline of two stages on two devices of one context. While the second device sums one batch, the first is
 * already making the next. Each batch migrates between them, and only the sums reach the host. */
#include "common.h"

enum { BATCHES = 8, SLOTS = 2, ROWS = 1024, ROW = 256, BATCH = ROWS * ROW };

static const char source[] = "kernel void make(global uint *batch, uint first)\n"
                             "{\n"
                             "    uint n = first + get_global_id(0);\n"
                             "    batch[get_global_id(0)] = n * n;\n"
                             "}\n"
                             "kernel void sum(global const uint *batch, uint row, global uint *sums)\n"
                             "{\n"
                             "    uint total = 0;\n"
                             "    for (uint i = 0; i < row; i++)\n"
                             "        total += batch[get_global_id(0) * row + i];\n"
                             "    sums[get_global_id(0)] = total;\n"
                             "}\n";

struct stage {
    cl_command_queue queue;
    cl_kernel kernel;
};

struct slot {
    cl_mem batch;
    cl_event made, summed;
};

static void make_batch(const struct stage *stage, struct slot *slot, cl_uint number)
{
    /* The old batch is not worth moving back, and the flag says so. */
    CHECK(clEnqueueMigrateMemObjects(stage->queue, 1, &slot->batch, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                     slot->summed ? 1 : 0, slot->summed ? &slot->summed : NULL, NULL));
    set_memory_argument(stage->kernel, 0, slot->batch);
    CHECK(clSetKernelArg(stage->kernel, 1, sizeof(cl_uint), &(cl_uint){number * BATCH}));
    cl_event made;
    CHECK(clEnqueueNDRangeKernel(stage->queue, stage->kernel, 1, NULL, &(size_t){BATCH}, NULL, 0, NULL, &made));
    replace_event(&slot->made, made);
    CHECK(clFlush(stage->queue)); /* required before another queue waits for the event */
}

static void sum_batch(const struct stage *stage, struct slot *slot, cl_mem sums, cl_uint *results)
{
    CHECK(clEnqueueMigrateMemObjects(stage->queue, 1, &slot->batch, 0, 1, &slot->made, NULL));
    set_memory_argument(stage->kernel, 0, slot->batch);
    CHECK(clSetKernelArg(stage->kernel, 1, sizeof(cl_uint), &(cl_uint){ROW}));
    set_memory_argument(stage->kernel, 2, sums);
    cl_event summed;
    CHECK(clEnqueueNDRangeKernel(stage->queue, stage->kernel, 1, NULL, &(size_t){ROWS}, NULL, 0, NULL, &summed));
    replace_event(&slot->summed, summed);
    CHECK(clEnqueueReadBuffer(stage->queue, sums, CL_FALSE, 0, ROWS * sizeof *results, results, NO_EVENTS));
    CHECK(clFlush(stage->queue));
}

static void verify(const cl_uint *results)
{
    for (cl_uint row = 0, n = 0; row < BATCHES * ROWS; row++) {
        cl_uint total = 0;
        for (int i = 0; i < ROW; i++, n++)
            total += n * n;
        if (results[row] != total)
            fail("the sum of row %u is %u, not %u", row, results[row], total);
    }
}

int main(void)
{
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = find_devices(devices) > 1 ? 2 : 1; /* a lone device runs both stages */
    cl_int status;
    cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    CHECK(status);

    struct stage stages[] = {{create_queue(context, devices[0]), build_kernel(context, source, "", "make")},
                             {create_queue(context, devices[count - 1]), build_kernel(context, source, "", "sum")}};
    struct slot slots[SLOTS] = {0};
    for (int i = 0; i < SLOTS; i++)
        slots[i].batch = create_buffer(context, CL_MEM_HOST_NO_ACCESS, BATCH * sizeof(cl_uint), NULL);
    cl_mem sums = create_buffer(context, CL_MEM_WRITE_ONLY, ROWS * sizeof(cl_uint), NULL);
    cl_uint *results = allocate(sizeof *results * BATCHES * ROWS);

    for (cl_uint number = 0; number < BATCHES; number++) {
        make_batch(&stages[0], &slots[number % SLOTS], number);
        sum_batch(&stages[1], &slots[number % SLOTS], sums, results + (size_t)number * ROWS);
    }
    CHECK(clFinish(stages[1].queue));
    verify(results);
    printf("%d batches went from %s", BATCHES, device_name(devices[0]));
    printf(" to %s: correct.\n", device_name(devices[count - 1]));

    free(results);
    CHECK(clReleaseMemObject(sums));
    for (int i = 0; i < SLOTS; i++) {
        replace_event(&slots[i].made, NULL);
        replace_event(&slots[i].summed, NULL);
        CHECK(clReleaseMemObject(slots[i].batch));
    }
    for (int i = 0; i < 2; i++) {
        CHECK(clReleaseKernel(stages[i].kernel));
        CHECK(clReleaseCommandQueue(stages[i].queue));
    }
    CHECK(clReleaseContext(context));
    return EXIT_SUCCESS;
}
