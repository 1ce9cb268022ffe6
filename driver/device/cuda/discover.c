/* Finding GPUs, and what each can do. */
#include "driver/base/heap.h"
#include "driver/base/settings.h"
#include "driver/device/cuda/gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define NVIDIA_PCI_VENDOR 0x10DE
#define OLDEST_SM 50
#define PACKED_HALVES_SM 53
#define DOT_PRODUCTS_SM 61
#define CONCURRENT_ACCESS_MAJOR 6
/* The PTX manual's limit on a kernel's parameters, which PTX 8.1 (CUDA 12.1) lifts from sm_70 on. */
enum { CLASSIC_PARAMETER_BYTES = 4352, LARGE_PARAMETER_SM = 70, LARGE_PARAMETER_VERSION = 12010 };

static void read_bus_file(const unsigned *facts, const char *name, char *value, int size)
{
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/%s", facts[CUDA_PCI_DOMAIN_ID],
             facts[CUDA_PCI_BUS_ID], facts[CUDA_PCI_DEVICE_ID], name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(value, size, file))
        *value = '\0';
    value[strcspn(value, "\n")] = '\0';
    if (file)
        fclose(file);
}

static void describe_link(struct gpu *gpu, const unsigned *facts)
{
    char speed[32], width[8];
    read_bus_file(facts, "max_link_speed", speed, sizeof speed);
    read_bus_file(facts, "max_link_width", width, sizeof width);
    if (gpu->device.is_integrated)
        snprintf(gpu->device.link, sizeof gpu->device.link, "none: its memory is a part of the host's");
    else if (gpu->node.walks_host_tables)
        snprintf(gpu->device.link, sizeof gpu->device.link, "coherent with the host's caches and page tables");
    else if (*speed >= '1' && *speed <= '9' && *width)
        snprintf(gpu->device.link, sizeof gpu->device.link, "%s x%s", speed, width);
    else
        snprintf(gpu->device.link, sizeof gpu->device.link, "PCIe, of a speed that the system does not tell");
}

/* Tegra's GPUs and those behind Windows cannot share managed memory with a running host, though they are new enough.
 * A hypervisor or a sandbox may hide that feature too, but under Linux registered memory keeps its address. */
static bool is_behind_windows(const unsigned *facts)
{
    return facts[CUDA_MANAGED_MEMORY] && !facts[CUDA_CONCURRENT_MANAGED_ACCESS] && !facts[CUDA_INTEGRATED] &&
           facts[CUDA_COMPUTE_CAPABILITY_MAJOR] >= CONCURRENT_ACCESS_MAJOR &&
           !facts[CUDA_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM];
}

/* How the GPU gets at the host's memory: docs/host-memory.md has the kinds of machine. */
static void describe_reach(struct node *node, const unsigned *facts)
{
    /* A Tegra that cannot register memory does not snoop the processor's caches, so its pinned memory bypasses them. */
    bool is_incoherent = facts[CUDA_INTEGRATED] && !facts[CUDA_HOST_REGISTER_SUPPORTED];
    bool is_coherent_tegra = facts[CUDA_INTEGRATED] && !is_incoherent;
    bool same_addresses = facts[CUDA_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] && !is_incoherent;
    node->spares_pinned = is_incoherent || is_behind_windows(facts);
    /* What CUDA allocates has one address for all, even where what it registers has not. */
    node->allocates_pinned =
        facts[CUDA_CAN_MAP_HOST_MEMORY] && (is_behind_windows(facts) || (is_coherent_tegra && !same_addresses));
    node->reads_pinned = same_addresses || node->allocates_pinned;
    node->reads_pageable =
        same_addresses && facts[CUDA_PAGEABLE_MEMORY_ACCESS] && facts[CUDA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED];
    /* Otherwise it is Linux's HMM, which takes a fault and moves a page at each first touch. */
    node->walks_host_tables = node->reads_pageable && facts[CUDA_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES];
    if (is_coherent_tegra && node->reads_pinned)
        node->sharing = node->walks_host_tables ? SHARES_ALL : SHARES_PINNED;
}

static cl_device_svm_capabilities svm_capabilities(const struct node *node, const unsigned *facts)
{
    if (!facts[CUDA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED])
        return 0;
    if (!node->reads_pinned)
        return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
           (node->reads_pageable ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM : 0) |
           (facts[CUDA_HOST_NATIVE_ATOMIC_SUPPORTED] ? CL_DEVICE_SVM_ATOMICS : 0);
}

static size_t usable_memory(size_t memory, const unsigned *facts)
{
    /* The application and the system live there too. */
    if (facts[CUDA_INTEGRATED])
        return min_size(memory, host_node.capacity) / 4 * 3 / MIB * MIB;
    /* CUDA keeps some for the context, for code and for the kernels' stacks. */
    return memory - min_size(memory / 8, GIB);
}

static int read_attributes(int handle, unsigned facts[CUDA_ATTRIBUTES])
{
    /* Numbers that NVIDIA has retired are invalid values, and stay 0. */
    for (int which = 1; which < CUDA_ATTRIBUTES; which++) {
        int result = cuda.cuDeviceGetAttribute((int *)&facts[which], which, handle);
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE)
            return result;
    }
    return CUDA_SUCCESS;
}

static void assume_nvidia_identity(struct device *device, const char *name, const unsigned *facts)
{
    snprintf(device->name, sizeof device->name, "%s", name);
    device->target.in_lockstep = true;
    device->nvidia = (struct nvidia_identity){.is_assumed = true,
                                              .has_watchdog = facts[CUDA_KERNEL_EXEC_TIMEOUT],
                                              .cuda_version = (unsigned)cuda.version,
                                              .registers = facts[CUDA_MAX_REGISTERS_PER_BLOCK],
                                              .copy_engines = facts[CUDA_ASYNC_ENGINE_COUNT]};
}

static void add_gpu(struct hardware *found, int handle)
{
    char name[96] = "";
    size_t memory = 0;
    unsigned facts[CUDA_ATTRIBUTES] = {0};
    struct card card = {.exists = true};
    int result;
    if ((result = cuda.cuDeviceGetName(name, sizeof name, handle)) ||
        (result = cuda.cuDeviceGetUuid(card.uuid, handle)) || (result = cuda.cuDeviceTotalMem(&memory, handle)) ||
        (result = read_attributes(handle, facts))) {
        text_printf(&found->status, "cuda: missing an answer from GPU %d (%s); see what nvidia-smi says\n", handle,
                    cuda_error_text(result));
        return;
    }
    unsigned sm = facts[CUDA_COMPUTE_CAPABILITY_MAJOR] * 10 + facts[CUDA_COMPUTE_CAPABILITY_MINOR];
    if (sm < OLDEST_SM || !facts[CUDA_UNIFIED_ADDRESSING]) {
        text_printf(&found->status,
                    "cuda: missing support for the GPU \"%s\"; Ferry needs compute capability 5.0 or later\n", name);
        return;
    }
    struct gpu *gpu = heap_zeroed(1, sizeof *gpu);
    if (!gpu)
        return;
    card.domain = facts[CUDA_PCI_DOMAIN_ID];
    card.bus = facts[CUDA_PCI_BUS_ID];
    card.slot = facts[CUDA_PCI_DEVICE_ID];
    mutex_init(&gpu->lock, LOCK_DEVICE);
    gpu->handle = handle;
    gpu->max_registers = (int)facts[CUDA_MAX_REGISTERS_PER_BLOCK];
    gpu->local_bytes_on_request = facts[CUDA_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN];
    gpu->node = (struct node){
        .operations = &gpu_node_operations,
        .capacity = usable_memory(memory, facts),
        .owns_svm_addresses = true,
        .synchronizes = true,
    };
    describe_reach(&gpu->node, facts);
    gpu->device = (struct device){
        .kind = DEVICE_CUDA,
        .type = CL_DEVICE_TYPE_GPU,
        .vendor = NVIDIA_PCI_VENDOR,
        .card = card,
        .half_packing = sm >= PACKED_HALVES_SM ? 2 : 1,
        .has_dot_products = sm >= DOT_PRODUCTS_SM,
        .node = &gpu->node,
        .executor = &gpu_executor,
        .target = {.kind = TARGET_PTX, .sm = sm},
        .builds_at_once = true,
        .svm = svm_capabilities(&gpu->node, facts),
        .units = facts[CUDA_MULTIPROCESSOR_COUNT],
        .megahertz = facts[CUDA_CLOCK_RATE] / 1000,
        .group_multiple = facts[CUDA_WARP_SIZE],
        .sub_group_size = facts[CUDA_WARP_SIZE],
        .sub_group_sizes = facts[CUDA_WARP_SIZE],
        .ideal_group = 256,
        .ideal_row = 64, /* so that a group also shares neighbouring rows */
        .has_local_memory = true,
        .cache_line = 128,
        .timer_nanoseconds = 500, /* of CUDA's events */
        .local_bytes = facts[CUDA_MAX_SHARED_MEMORY_PER_BLOCK],
        .cache_bytes = facts[CUDA_L2_CACHE_SIZE],
        .max_parameter_bytes = sm >= LARGE_PARAMETER_SM && cuda.version >= LARGE_PARAMETER_VERSION
                                   ? MAX_PARAMETER_BYTES
                                   : CLASSIC_PARAMETER_BYTES,
        .is_integrated = facts[CUDA_INTEGRATED],
        .corrects_errors = facts[CUDA_ECC_ENABLED],
    };
    for (int i = 0; i < 3; i++) {
        gpu->device.max_group[i] = facts[CUDA_MAX_BLOCK_DIM_X + i];
        gpu->device.max_grid[i] = facts[CUDA_MAX_GRID_DIM_X + i];
    }
    snprintf(gpu->device.name, sizeof gpu->device.name, "Ferry GPU (%s)", name);
    if (settings()->nvidia_identity)
        assume_nvidia_identity(&gpu->device, name, facts);
    describe_link(gpu, facts);
    hardware_add(found, &gpu->device);
}

void cuda_discover(struct hardware *found)
{
    static bool tried, started;
    if (!tried)
        started = cuda_start(&found->status);
    tried = true;
    int count = 0, handle;
    if (started)
        cuda.cuDeviceGetCount(&count);
    for (int i = 0; i < count && found->device_count < MAX_DEVICES; i++)
        if (cuda.cuDeviceGet(&handle, i) == CUDA_SUCCESS)
            add_gpu(found, handle);
}
