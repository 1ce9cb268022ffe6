/* One counter that the host and a kernel both add to.
 *
 * With SVM atomics they do so at the same time. Without them that would lose updates, so they take turns. */
#include "common.h"

#include <stdatomic.h>

enum { ITEMS = 1024, ADDS_PER_ITEM = 1024, HOST_ADDS = 1000000 };

static const char source[] = "kernel void count(global atomic_uint *counter, uint adds)\n"
                             "{\n"
                             "    for (uint i = 0; i < adds; i++)\n"
                             "        atomic_fetch_add_explicit(counter, 1, memory_order_relaxed, SCOPE);\n"
                             "}\n";

static void start_device(const struct session *cl, const char *options, atomic_uint *counter)
{
    cl_kernel kernel = build_kernel(cl->context, source, options, "count");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, counter));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){ADDS_PER_ITEM}));
    CHECK(clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, NO_EVENTS));
    CHECK(clFlush(cl->queue));
    CHECK(clReleaseKernel(kernel));
}

static void count_on_host(atomic_uint *counter)
{
    for (int i = 0; i < HOST_ADDS; i++)
        atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

static unsigned count_together(const struct session *cl, atomic_uint *counter)
{
    atomic_init(counter, 0);
    start_device(cl, "-cl-std=CL3.0 -DSCOPE=memory_scope_all_svm_devices", counter);
    count_on_host(counter);
    CHECK(clFinish(cl->queue));
    return atomic_load(counter);
}

static unsigned count_in_turns(const struct session *cl, atomic_uint *counter)
{
    CHECK(clEnqueueSVMMemFill(cl->queue, counter, &(cl_uint){0}, sizeof(cl_uint), sizeof *counter, NO_EVENTS));
    start_device(cl, "-cl-std=CL3.0 -DSCOPE=memory_scope_device", counter);
    CHECK(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, counter, sizeof *counter, NO_EVENTS));
    count_on_host(counter);
    unsigned total = atomic_load(counter);
    CHECK(clEnqueueSVMUnmap(cl->queue, counter, NO_EVENTS));
    CHECK(clFinish(cl->queue));
    return total;
}

int main(void)
{
    struct session cl = open_session(best_device());
    bool together = svm_capabilities(cl.device) & CL_DEVICE_SVM_ATOMICS;
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE | (together ? CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS : 0);
    atomic_uint *counter = clSVMAlloc(cl.context, flags, sizeof *counter, 0);
    if (!counter)
        fail("%s has no shared virtual memory", device_name(cl.device));

    unsigned total = together ? count_together(&cl, counter) : count_in_turns(&cl, counter);
    if (total != ITEMS * ADDS_PER_ITEM + HOST_ADDS)
        fail("the counter is %u, not %d", total, ITEMS * ADDS_PER_ITEM + HOST_ADDS);
    printf("The host and %s counted to %u %s: correct.\n", device_name(cl.device), total,
           together ? "at the same time" : "in turns");

    clSVMFree(cl.context, counter);
    close_session(&cl);
    return EXIT_SUCCESS;
}
