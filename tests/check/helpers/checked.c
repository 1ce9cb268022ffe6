#include "checked.h"

#include <sys/mman.h>

bool wrong, brief;

static struct program {
    const char *name;
    void (*run)(void);
} programs[256];
static size_t program_count;

void add_program(const char *name, void (*run)(void))
{
    EXPECT(program_count < sizeof programs / sizeof *programs);
    programs[program_count++] = (struct program){name, run};
}

uint8_t *pages(size_t size)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mapped != MAP_FAILED);
    return mapped;
}

cl_mem zeroed_buffer(size_t size)
{
    return make_buffer(CL_MEM_COPY_HOST_PTR, size, pages(size));
}

static cl_kernel incrementer(void)
{
    static _Thread_local cl_kernel kernel;
    if (!kernel)
        kernel = make_kernel("", "kernel void k(global uchar *a) { a[get_global_id(0)]++; }");
    return kernel;
}

void increment(cl_mem buffer, size_t count)
{
    set_buffer(incrementer(), 0, buffer);
    launch(incrementer(), count);
}

void finish(void)
{
    OK(clFinish(queue));
}

cl_event gate(void)
{
    return keep_event(MADE(clCreateUserEvent(context, &error)));
}

static uint8_t *zeroed_svm(cl_svm_mem_flags flags, size_t size)
{
    void *block = clSVMAlloc(context, flags, size, 0);
    EXPECT(block);
    OK(clEnqueueSVMMemFill(queue, block, &(uint8_t){0}, 1, size, NO_EVENTS));
    finish();
    return block;
}

uint8_t *coarse(size_t size)
{
    return zeroed_svm(0, size);
}

uint8_t *fine(size_t size)
{
    return zeroed_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, size);
}

void map_svm(void *pointer, cl_map_flags flags, size_t size)
{
    OK(clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, size, NO_EVENTS));
}

void unmap_svm(void *pointer)
{
    OK(clEnqueueSVMUnmap(queue, pointer, NO_EVENTS));
}

void increment_svm(void *pointer, size_t count)
{
    OK(clSetKernelArgSVMPointer(incrementer(), 0, pointer));
    launch(incrementer(), count);
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 3);
    wrong = argc > 3 && !strcmp(argv[3], "wrong");
    brief = argc > 3 && !strcmp(argv[3], "brief");
    const struct program *program = programs;
    while (program->name && strcmp(program->name, argv[2]) != 0)
        program++;
    EXPECT(program->name);
    open_devices(argv[1]);
    program->run();
    close_devices();
    puts("done");
    return 0;
}
