#include "device/cuda/api.h"

#include <dlfcn.h>

/* The first driver that takes the PTX which the compiler writes. */
#define OLDEST_VERSION 11080

struct cuda_api cuda;

static const struct symbol {
    const char *name;
    void *slot;
} symbols[] = {
#define SYMBOL(name, suffix, parameters) {#name #suffix, &cuda.name},
    CUDA_FUNCTIONS(SYMBOL)};

const char *cuda_error_text(int result)
{
    const char *text = NULL;
    cuda.cuGetErrorString(result, &text);
    return text ? text : "unknown error";
}

bool cuda_start(struct text *status)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        text_printf(status,
                    "cuda: missing libcuda.so.1; to use an NVIDIA GPU, install its driver (Debian: nvidia-driver)\n");
        return false;
    }
    bool whole = true;
    for (const struct symbol *symbol = symbols; symbol < symbols + COUNT_OF(symbols); symbol++)
        whole &= (*(void **)symbol->slot = dlsym(library, symbol->name)) != NULL;
    if (!whole || cuda.cuDriverGetVersion(&cuda.version) != CUDA_SUCCESS || cuda.version < OLDEST_VERSION) {
        text_printf(status,
                    "cuda: missing a driver for CUDA %d.%d or later; this NVIDIA driver is too old, so update it\n",
                    OLDEST_VERSION / 1000, OLDEST_VERSION % 1000 / 10);
        return false;
    }
    int result = cuda.cuInit(0);
    if (result != CUDA_SUCCESS)
        text_printf(status, "cuda: missing a usable GPU (%s); see what nvidia-smi says\n", cuda_error_text(result));
    return result == CUDA_SUCCESS;
}
