#include "traced.h"

#include <stdio.h>

void increment(cl_mem buffer)
{
    static cl_kernel kernel;
    if (!kernel)
        kernel = make_kernel("", "kernel void k(global uint *data) { data[get_global_id(0)]++; }");
    set_buffer(kernel, 0, buffer);
    launch(kernel, SIZE / 4);
}

void *map(cl_mem buffer, cl_map_flags flags)
{
    return map_buffer(buffer, flags, 0, SIZE);
}

uint32_t *words(uint32_t seed)
{
    uint32_t *made = test_memory(SIZE);
    for (uint32_t i = 0; i < SIZE / 4; i++)
        made[i] = i * 2654435761U + (seed << 16);
    return made;
}

/* For the test to compare the trace with. */
static void print_counters(void)
{
    cl_counters_ferry counters;
    OK(clGetContextInfo(context, CL_CONTEXT_COUNTERS_FERRY, sizeof counters, &counters, NULL));
    printf("counted %lu %lu %lu %lu %lu %lu %lu\n", counters.bytes_to_device, counters.bytes_to_host,
           counters.bytes_between_devices, counters.bytes_within_device, counters.bytes_staged, counters.bytes_evicted,
           counters.copies);
}

static const struct program *find(const struct program *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name ? list : NULL;
}

int main(int argc, char **argv)
{
    const char *list = getenv("FERRY_DEVICES");
    EXPECT(argc > 1 && list);
    const struct program *program = find(twins, argv[1]);
    program = program ? program : find(workloads, argv[1]);
    EXPECT(program);
    open_devices(list);
    program->run(argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0);
    for (cl_uint i = 0; i < device_count; i++)
        OK(clFinish(queues[i]));
    print_counters();
    close_devices();
    return 0;
}
