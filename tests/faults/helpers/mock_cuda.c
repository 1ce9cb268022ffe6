/* A stand-in for libcuda.so.1, so that the CUDA back end's handling of errors is tested without a GPU. It copies at
 * once and runs no kernel. MOCK_CUDA_FAIL=N fails the Nth call, and MOCK_CUDA_VERSION sets the driver's version. */
#include "device/cuda/api.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { INVALID_CONTEXT = 201, UNKNOWN = 999 };
static _Thread_local int depth; /* of the stack of contexts */
static char token;

static long number(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static int begin(bool needs_context)
{
    static atomic_long calls;
    if (++calls != number("MOCK_CUDA_FAIL", 0))
        return needs_context && !depth ? INVALID_CONTEXT : CUDA_SUCCESS;
    fprintf(stderr, "FERRY_INJECT: a CUDA call fails\n");
    return UNKNOWN;
}

#define MOCK(needs_context, name, parameters, effect) \
    int name parameters                               \
    {                                                 \
        int result = begin(needs_context);            \
        if (result == CUDA_SUCCESS) {                 \
            effect;                                   \
        }                                             \
        return result;                                \
    }

static int attribute(int which)
{
    static const int values[128] = {
        [CUDA_MAX_BLOCK_DIM_X] = 1024,
        1024,
        64,
        1 << 30,
        65535,
        65535,
        49152,
        [CUDA_WARP_SIZE] = 32,
        [CUDA_MAX_REGISTERS_PER_BLOCK] = 65536,
        [CUDA_MULTIPROCESSOR_COUNT] = 4,
        [CUDA_UNIFIED_ADDRESSING] = 1,
        [CUDA_COMPUTE_CAPABILITY_MAJOR] = 9,
        [CUDA_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] = 1,
    };
    return values[which];
}

static void copy_box(const struct cuda_box *box)
{
    for (size_t z = 0; z < box->depth; z++)
        for (size_t y = 0; y < box->height; y++)
            memcpy((char *)box->to.device + (z * box->to.height + y) * box->to.pitch,
                   (char *)box->from.device + (z * box->from.height + y) * box->from.pitch, box->width);
}

int cuGetErrorString(int result, const char **text)
{
    *text = "a mock failure";
    return CUDA_SUCCESS;
}

/* What undoes something never fails here, so that a leak is Ferry's. */
int cuCtxPushCurrent_v2(void *context)
{
    depth++;
    return CUDA_SUCCESS;
}

int cuCtxPopCurrent_v2(void **context)
{
    return depth-- ? CUDA_SUCCESS : INVALID_CONTEXT;
}

int cuMemFree_v2(void *address)
{
    free(address);
    return CUDA_SUCCESS;
}

int cuMemFreeHost(void *address)
{
    return cuMemFree_v2(address);
}

int mock_context_depth(void)
{
    return depth;
}

// clang-format off
MOCK(false, cuInit, (unsigned flags), )
MOCK(false, cuDriverGetVersion, (int *version), *version = (int)number("MOCK_CUDA_VERSION", 12040))
MOCK(false, cuDeviceGetCount, (int *count), *count = 1)
MOCK(false, cuDeviceGet, (int *device, int index), *device = index)
MOCK(false, cuDeviceGetName, (char *name, int size, int device), snprintf(name, (size_t)size, "mock"))
MOCK(false, cuDeviceGetAttribute, (int *value, int which, int device), *value = attribute(which))
MOCK(false, cuDeviceTotalMem_v2, (size_t *size, int device), *size = GIB)
MOCK(false, cuDeviceCanAccessPeer, (int *can, int device, int peer), *can = 0)
MOCK(false, cuCtxCreate_v2, (void **context, unsigned flags, int device), *context = &token; depth++)
MOCK(true, cuCtxEnablePeerAccess, (void *context, unsigned flags), )
MOCK(true, cuMemAlloc_v2, (void **address, size_t size), *address = aligned_alloc(256, size))
MOCK(true, cuMemHostAlloc, (void **address, size_t size, unsigned flags), *address = aligned_alloc(256, size))
MOCK(true, cuMemHostRegister_v2, (void *address, size_t size, unsigned flags), )
MOCK(true, cuMemHostUnregister, (void *address), )
MOCK(true, cuMemAddressReserve, (void), result = UNKNOWN)
MOCK(true, cuMemCreate, (void), result = UNKNOWN)
MOCK(true, cuMemRelease, (void), result = UNKNOWN)
MOCK(true, cuMemMap, (void), result = UNKNOWN)
MOCK(true, cuMemUnmap, (void), result = UNKNOWN)
MOCK(true, cuMemSetAccess, (void), result = UNKNOWN)
MOCK(true, cuMemcpyAsync, (void *to, const void *from, size_t size, void *queue), memcpy(to, from, size))
MOCK(true, cuMemcpy3DAsync_v2, (const struct cuda_box *box, void *queue), copy_box(box))
MOCK(true, cuMemsetD8Async, (void *to, unsigned char value, size_t count, void *queue), memset(to, value, count))
MOCK(true, cuMemsetD32Async, (unsigned *to, unsigned value, size_t count, void *queue), while (count) to[--count] = value)
MOCK(true, cuStreamCreate, (void **queue, unsigned flags), *queue = &token)
MOCK(true, cuStreamQuery, (void *queue), )
MOCK(true, cuStreamWaitEvent, (void *queue, void *event, unsigned flags), )
MOCK(true, cuEventCreate, (void **event, unsigned flags), *event = &token)
MOCK(true, cuEventRecord, (void *event, void *queue), )
MOCK(true, cuEventQuery, (void *event), )
MOCK(true, cuEventSynchronize, (void *event), )
MOCK(true, cuEventElapsedTime, (float *time, void *start, void *end), *time = 0)
MOCK(true, cuLinkCreate_v2, (unsigned count, int *options, void **values, void **link), *link = &token)
MOCK(true, cuLinkAddData_v2, (void), )
MOCK(true, cuLinkComplete, (void *link, void **data, size_t *size), *data = &token; *size = 1)
MOCK(true, cuLinkDestroy, (void *link), )
MOCK(true, cuModuleLoadData, (void **module, const void *data), *module = &token)
MOCK(true, cuModuleUnload, (void *module), )
MOCK(true, cuModuleGetFunction, (void **function, void *module, const char *name), *function = &token)
MOCK(true, cuFuncGetAttribute, (int *value, int which, void *function), *value = which ? 0 : 1024)
MOCK(true, cuLaunchKernel, (void), )
// clang-format on
