/* Loading and launching kernels on a GPU. */
#include "compiler/cache.h"
#include "device/cuda/gpu.h"

static struct gpu *gpu_of_device(struct device *device)
{
    return CONTAINER_OF(device, struct gpu, device);
}

/* Has the driver turn PTX into machine code. `registers` is a limit for each thread, or 0. */
static int assemble(const struct code *code, int registers, struct text *binary, struct text *log)
{
    char errors[4096] = "";
    int options[] = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_SIZE, CUDA_JIT_MAX_REGISTERS};
    void *values[] = {errors, (void *)sizeof errors, (void *)(intptr_t)registers}, *link, *data;
    size_t size;
    int result = cuda.cuLinkCreate(registers ? 3 : 2, options, values, &link);
    if (result)
        return result;
    result = cuda.cuLinkAddData(link, CUDA_JIT_INPUT_PTX, code->data, code->size + 1, "program", registers ? 1 : 0,
                                options + 2, values + 2);
    if (!result && !(result = cuda.cuLinkComplete(link, &data, &size)))
        text_append(binary, data, size);
    cuda.cuLinkDestroy(link);
    if (result)
        text_printf(log, "NVIDIA's driver refuses the program: %s\n%s\n", cuda_error_text(result), errors);
    return binary->failed ? CUDA_ERROR_OUT_OF_MEMORY : result;
}

static cl_int load(struct device *device, const struct code *code, bool any_group, void **loaded, struct text *log)
{
    struct gpu *gpu = gpu_of_device(device);
    int registers = any_group ? gpu->max_registers / (int)device->max_group[0] : 0;
    int facts[] = {cuda.version, (int)device->target.sm, registers};
    struct cache_key key = {0};
    cache_key_add(&key, facts, sizeof facts);
    cache_key_add(&key, code->data, code->size);

    struct text binary = {0};
    int result = CUDA_SUCCESS;
    if (!cache_get(&key, &binary) || ON_GPU(gpu, cuda.cuModuleLoadData(loaded, binary.data))) {
        text_free(&binary);
        result = ON_GPU(gpu, assemble(code, registers, &binary, log));
        if (!result && !(result = ON_GPU(gpu, cuda.cuModuleLoadData(loaded, binary.data))))
            cache_put(&key, binary.data, binary.size);
    }
    text_free(&binary);
    return gpu_status(result, "loading a program");
}

static void unload(struct device *device, void *loaded)
{
    ON_GPU(gpu_of_device(device), cuda.cuModuleUnload(loaded));
}

static cl_int find(struct device *device, void *loaded, const struct code_kernel *kernel, struct function *function)
{
    struct gpu *gpu = gpu_of_device(device);
    void *handle = NULL;
    int threads = 0, private_bytes = 0, result;
    if ((result = ON_GPU(gpu, cuda.cuModuleGetFunction(&handle, loaded, kernel->symbol))) ||
        (result = ON_GPU(gpu, cuda.cuFuncGetAttribute(&threads, CUDA_FUNCTION_MAX_THREADS, handle))) ||
        (result = ON_GPU(gpu, cuda.cuFuncGetAttribute(&private_bytes, CUDA_FUNCTION_LOCAL_BYTES, handle))))
        return gpu_status(result, "finding a kernel");
    *function =
        (struct function){.handle = handle, .max_group = (size_t)threads, .private_bytes = (size_t)private_bytes};
    return CL_SUCCESS;
}

static cl_int launch(struct device *device, void *queue, const struct grid *grid)
{
    const struct launch_header *header = grid->block;
    const uint64_t *groups = header->part_groups;
    const uint32_t *items = header->local_size;
    size_t size = grid->block_size;
    void *extra[] = {(void *)CUDA_LAUNCH_BUFFER_POINTER, grid->block, (void *)CUDA_LAUNCH_BUFFER_SIZE, &size, NULL};
    int result =
        ON_GPU(gpu_of_device(device), cuda.cuLaunchKernel(grid->function->handle, (unsigned)groups[0],
                                                          (unsigned)groups[1], (unsigned)groups[2], items[0], items[1],
                                                          items[2], (unsigned)grid->local_bytes, queue, NULL, extra));
    return gpu_status(result, "launching a kernel");
}

const struct executor gpu_executor = {load, unload, find, launch};
