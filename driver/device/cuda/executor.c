/* Loading kernels onto a GPU. */
#include "driver/base/cache.h"
#include "driver/device/cuda/gpu.h"
#include "driver/device/run.h"
#include "driver/device/stream.h"

/* A context starts with so much stack for each thread. The launch that first needs more has CUDA allocate it anew. */
#define DEFAULT_STACK_BYTES 1024

/* Has the driver turn PTX into machine code. */
static int assemble(const char *ptx, size_t length, int registers, struct text *binary, struct text *log)
{
    char errors[4096] = "";
    int options[] = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_SIZE, CUDA_JIT_MAX_REGISTERS};
    void *values[] = {errors, (void *)sizeof errors, (void *)(intptr_t)registers}, *link, *data;
    size_t size;
    int result = cuda.cuLinkCreate(registers ? 3 : 2, options, values, &link);
    if (result)
        return result;
    result = cuda.cuLinkAddData(link, CUDA_JIT_INPUT_PTX, ptx, length + 1, "program", registers ? 1 : 0, options + 2,
                                values + 2);
    if (!result && !(result = cuda.cuLinkComplete(link, &data, &size)))
        text_append(binary, data, size);
    cuda.cuLinkDestroy(link);
    if (result && !cuda_sticky_cause(result))
        text_printf(log, "NVIDIA's driver refuses the program: %s\n%s\n", cuda_error_text(result), errors);
    return binary->failed ? CUDA_ERROR_OUT_OF_MEMORY : result;
}

/* Without `module`, does nothing. */
static int load_binary(struct gpu *gpu, const struct text *binary, void **module)
{
    if (!module)
        return CUDA_SUCCESS;
    node_wait_for_kernels(&gpu->node);
    return ALLOCATE_ON_GPU(gpu, cuda.cuModuleLoadData(module, binary->data));
}

int gpu_load_module(struct gpu *gpu, const char *ptx, size_t size, int registers, void **module, struct text *log)
{
    int facts[] = {cuda.version, (int)gpu->device.target.sm, registers};
    struct cache_key key = {0};
    cache_key_add(&key, facts, sizeof facts);
    cache_key_add(&key, ptx, size);

    struct text binary = {0};
    int result = CUDA_SUCCESS;
    if (!cache_get(&key, &binary) || load_binary(gpu, &binary, module)) {
        text_free(&binary);
        result = ON_GPU(gpu, assemble(ptx, size, registers, &binary, log));
        if (!result && !(result = load_binary(gpu, &binary, module)))
            cache_put(&key, binary.data, binary.size);
    }
    text_free(&binary);
    return result;
}

static cl_int load(struct device *device, const struct code *code, bool any_group, void **loaded, struct text *log)
{
    struct gpu *gpu = gpu_of_device(device);
    int registers = any_group ? gpu->max_registers / (int)device->max_group[0] : 0;
    return gpu_status(gpu, gpu_load_module(gpu, code->data, code->size, registers, loaded, log), "loading a program");
}

/* The load that follows finds the machine code in the cache. */
static cl_int check(struct device *device, const struct code *code, bool any_group, struct text *log)
{
    return load(device, code, any_group, NULL, log);
}

static void unload_now(struct node *node, void *module, size_t size)
{
    (void)size;
    node_forget_graphs(node);
    ON_GPU(gpu_of_node(node), cuda.cuModuleUnload(module));
}

static void unload(struct device *device, void *loaded)
{
    chore_run(unload_now, device->node, loaded, 0);
}

/* Alignment pads a kernel's local variables, so that a launch within the device's limit may be past CUDA's usual one.
 */
static int allow_all_local_memory(struct gpu *gpu, void *function)
{
    int variables = 0, result = ON_GPU(gpu, cuda.cuFuncGetAttribute(&variables, CUDA_FUNCTION_SHARED_BYTES, function));
    if (result || !variables || gpu->local_bytes_on_request <= gpu->device.local_bytes)
        return result;
    size_t arguments = min_size(gpu->device.local_bytes, gpu->local_bytes_on_request - (size_t)variables);
    return ON_GPU(gpu, cuda.cuFuncSetAttribute(function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, (int)arguments));
}

static cl_int find(struct device *device, void *loaded, const struct code_kernel *kernel, struct function *function)
{
    struct gpu *gpu = gpu_of_device(device);
    void *handle = NULL;
    int threads = 0, private_bytes = 0, result;
    if ((result = ON_GPU(gpu, cuda.cuModuleGetFunction(&handle, loaded, kernel->symbol))) ||
        (result = ON_GPU(gpu, cuda.cuFuncGetAttribute(&threads, CUDA_FUNCTION_MAX_THREADS, handle))) ||
        (result = ON_GPU(gpu, cuda.cuFuncGetAttribute(&private_bytes, CUDA_FUNCTION_LOCAL_BYTES, handle))) ||
        (result = allow_all_local_memory(gpu, handle)))
        return gpu_status(gpu, result, "finding a kernel");
    *function = (struct function){.handle = handle,
                                  .max_group = (size_t)threads,
                                  .private_bytes = (size_t)private_bytes,
                                  .launch_synchronizes = private_bytes > DEFAULT_STACK_BYTES,
                                  .joins_graphs = private_bytes <= DEFAULT_STACK_BYTES};
    return CL_SUCCESS;
}

const struct executor gpu_executor = {
    .load = load,
    .unload = unload,
    .find = find,
    .launch = gpu_launch,
    .check = check,
    .make_graph = gpu_make_graph,
    .change_graph = gpu_change_graph,
    .launch_graph = gpu_launch_graph,
    .free_graph = gpu_free_graph,
};
