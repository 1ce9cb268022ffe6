#include "checked.h"
#include "common/util.h"

/* Runs each kernel of work_items.cl, whose text it gets in the environment. Those whose names say so are large enough
 * for a variant. */
PROGRAM(twins_of_work_items)
{
    enum { MAX_KERNELS = 64, GROUP = 64 };
    const char *source = getenv("TWINS_SOURCE");
    EXPECT(source);
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
    cl_kernel kernels[MAX_KERNELS];
    cl_uint count;
    OK(clCreateKernelsInProgram(program, MAX_KERNELS, kernels, &count));
    for (cl_kernel *kernel = kernels; kernel < kernels + count; kernel++) {
        char name[100];
        OK(clGetKernelInfo(*kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
        size_t items = strncmp(name, "large_", strlen("large_")) ? 2 * GROUP : 16 * GROUP;
        set_buffer(*kernel, 0, zeroed_buffer(SIZE));
        set_buffer(*kernel, 1, zeroed_buffer(SIZE));
        OK(clSetKernelArg(*kernel, 2, GROUP * sizeof(int), NULL));
        OK(clSetKernelArg(*kernel, 3, sizeof(int), &(int){wrong}));
        OK(clEnqueueNDRangeKernel(queue, *kernel, 1, NULL, &items, &(size_t){GROUP}, NO_EVENTS));
        OK(clReleaseKernel(*kernel));
    }
    finish();
    OK(clReleaseProgram(program));
}

/* In two dimensions, with an offset and a last group that is smaller. */
PROGRAM(race_and_divergence)
{
    cl_kernel kernel = make_kernel("-cl-std=CL2.0", "kernel void k(global int *a) {\n"
                                                    "    *a = get_global_id(0);\n"
                                                    "    if (get_global_linear_id() != 8) barrier(0); }");
    set_buffer(kernel, 0, zeroed_buffer(PAGE));
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, XYZ(10, 20, 0), XYZ(3, 3, 1), XYZ(2, 3, 1), NO_EVENTS));
    finish();
}

/* Two groups keep in step, by atomics that order nothing, and run the statements in MEETING on 4,000 new places.
 * Neither waits long for the other, since they may have one thread between them. */
PROGRAM(groups_in_step)
{
    const char *meeting = getenv("MEETING");
    EXPECT(meeting);
    char source[1000];
    snprintf(source, sizeof source,
             "kernel void k(global int *a, global atomic_int *steps, global int *sums) {"
             "    int own = get_group_id(0), sum = 0;"
             "    for (int step = 1; step <= 4000; step++, a += 32) {"
             "        atomic_store_explicit(steps + own, step, memory_order_relaxed);"
             "        for (int i = 0; i < 100 && atomic_load_explicit(steps + !own, memory_order_relaxed) < step;)"
             "            i++;"
             "        %s"
             "    }"
             "    sums[own] = sum; }",
             meeting);
    cl_kernel kernel = make_kernel("-cl-std=CL2.0", source);
    for (cl_uint i = 0; i < 3; i++)
        set_buffer(kernel, i, zeroed_buffer((size_t)8 * SIZE));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){2}, &(size_t){1}, NO_EVENTS));
    finish();
}

/* Findings are folded by where their objects were created, so each number gets a call stack of its own. */
__attribute__((noinline)) static cl_mem buffer_numbered(unsigned number, size_t size)
{
    static volatile unsigned way;
    if (!number)
        return make_buffer(0, size, NULL);
    if (number % 2) {
        cl_mem buffer = buffer_numbered(number / 2, size);
        way++;
        return buffer;
    }
    cl_mem buffer = buffer_numbered(number / 2, size);
    way--;
    return buffer;
}

/* Launches whose work-items often keep apart, and often just fail to. No two of them store the same value. */
PROGRAM(random_strides)
{
    enum { LAUNCHES = 200, WORDS = 256, FACTORS = 4 };
#define STRIDED(body)                                                                      \
    "kernel void k(global uint *out, global const uint *in, int a, int b, int c, int w) {" \
    "    int x = get_global_id(0), y = get_global_id(1), i = a * x + b * y; uint own = 1000 * y + x + 1;" body "}"
    cl_kernel kernels[] = {
        make_kernel("", STRIDED("if (x < w) out[i] = own + (in[i + c] == -1);")),
        make_kernel("", STRIDED("out[i] = own + (x == w && out[i - c] == -1);")),
        make_kernel("", STRIDED("for (int j = 0; j <= c; j++) out[i + j] = own;")),
        make_kernel("",
                    STRIDED("local uint one[1]; if (!x && !y) one[0] = 0; barrier(CLK_LOCAL_MEM_FENCE); event_t event;"
                            "if (c) event = async_work_group_copy(out, one, 1, 0);"
                            "out[i] = own; if (c) wait_group_events(1, &event);")),
    };
    const char *seed = getenv("SEED");
    EXPECT(seed);
    unsigned short state[3] = {0, (unsigned short)strtoul(seed, NULL, 10)};
    for (unsigned round = 0; round < LAUNCHES; round++) {
        cl_kernel kernel = kernels[(size_t)nrand48(state) % COUNT_OF(kernels)];
        size_t items[] = {1 + (size_t)nrand48(state) % 6, 1 + (size_t)nrand48(state) % 3};
        int a = (int)(nrand48(state) % 4), width = (int)(items[0] - (size_t)nrand48(state) % 2);
        int factors[FACTORS] = {a, a * width - (nrand48(state) % 4 == 0), (int)(nrand48(state) % 3), width};
        size_t size = sizeof(cl_uint) * (nrand48(state) % 4 ? WORDS : 8);
        cl_mem out = buffer_numbered(round, size), in = buffer_numbered(round, size);
        OK(clEnqueueFillBuffer(queue, out, &(cl_uint){0}, sizeof(cl_uint), 0, size, NO_EVENTS));
        if (nrand48(state) % 4)
            OK(clEnqueueCopyBuffer(queue, out, in, 0, 0, size, NO_EVENTS));
        set_buffer(kernel, 0, out);
        set_buffer(kernel, 1, nrand48(state) % 2 ? in : out);
        for (cl_uint i = 0; i < FACTORS; i++)
            OK(clSetKernelArg(kernel, 2 + i, sizeof *factors, &factors[i]));
        OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, items, NO_EVENTS));
    }
    finish();
}
