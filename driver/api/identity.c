#include "driver/api/identity.h"

#include "driver/base/digest.h"
#include "driver/base/settings.h"

#include <stdio.h>
#include <string.h>

#define NVIDIA_VENDOR "NVIDIA Corporation"
#define OWN_VERSION DRIVER_NAME " " FERRY_VERSION

/* Without the setting it finds no devices, so that a loader's questions do not start CUDA. */
static const struct device *first_nvidia_device(void)
{
    for (size_t i = 0; settings()->nvidia_identity && i < hardware()->device_count; i++)
        if (hardware()->devices[i]->nvidia.is_assumed)
            return hardware()->devices[i];
    return NULL;
}

/* NVIDIA's drivers are known by another number than the CUDA that they bring, and programs refuse old ones. This gives
 * the first for Linux that had so much. */
static const char *nvidia_driver_for(unsigned cuda_version)
{
    static const struct {
        unsigned cuda_version;
        const char *driver;
    } first[] = {{13000, "580.65"}, {12000, "525.60"}, {11000, "450.36"}, {0, "410.48"}};
    size_t i = 0;
    while (first[i].cuda_version > cuda_version)
        i++;
    return first[i].driver;
}

/* Programs file their binaries under this. So it always tells of Ferry, and of build options that they do not know of.
 */
static cl_int answer_driver_version(struct query query, const struct device *device)
{
    struct text version = {0};
    if (device->nvidia.is_assumed)
        text_printf(&version, "%s " DRIVER_NAME " ", nvidia_driver_for(device->nvidia.cuda_version));
    text_printf(&version, FERRY_VERSION);
    const char *options = settings()->build_options;
    if (*options) {
        unsigned char sum[DIGEST_SIZE];
        digest(options, strlen(options), sum);
        text_printf(&version, "+%02x%02x%02x%02x", sum[0], sum[1], sum[2], sum[3]);
    }
    return answer_text(query, &version);
}

static cl_int answer_version(struct query query, const char *rest)
{
    char version[96];
    snprintf(version, sizeof version, "OpenCL 3.1 %s", rest);
    return answer_string(query, version);
}

cl_int answer_platform_identity(struct query query, cl_platform_info name)
{
    const struct device *gpu = first_nvidia_device();
    if (name == CL_PLATFORM_NAME || name == CL_PLATFORM_VENDOR)
        return answer_string(query, !gpu ? DRIVER_NAME : name == CL_PLATFORM_NAME ? "NVIDIA CUDA" : NVIDIA_VENDOR);
    if (!gpu)
        return answer_version(query, OWN_VERSION);
    char rest[64];
    unsigned cuda_version = gpu->nvidia.cuda_version;
    snprintf(rest, sizeof rest, "CUDA %u.%u.0 " OWN_VERSION, cuda_version / 1000, cuda_version % 1000 / 10);
    return answer_version(query, rest);
}

static cl_int answer_as_nvidia(struct query query, const struct device *device, cl_device_info name)
{
    const struct nvidia_identity *facts = &device->nvidia;
    switch (name) {
        INFO_STRING(CL_DEVICE_VENDOR, NVIDIA_VENDOR);
        INFO_STRING(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 ");
        INFO(NVIDIA_MAJOR, cl_uint, device->target.sm / 10);
        INFO(NVIDIA_MINOR, cl_uint, device->target.sm % 10);
        INFO(NVIDIA_REGISTERS_PER_BLOCK, cl_uint, facts->registers);
        INFO(NVIDIA_WARP_SIZE, cl_uint, device->sub_group_size);
        INFO(NVIDIA_GPU_OVERLAP, cl_bool, facts->copy_engines > 0);
        INFO(NVIDIA_KERNEL_EXEC_TIMEOUT, cl_bool, facts->has_watchdog);
        INFO(NVIDIA_INTEGRATED_MEMORY, cl_bool, device->is_integrated);
        INFO(NVIDIA_ASYNC_ENGINE_COUNT, cl_uint, facts->copy_engines);
        INFO(NVIDIA_PCI_BUS_ID, cl_uint, device->card.bus);
        INFO(NVIDIA_PCI_SLOT_ID, cl_uint, device->card.slot << 3); /* the low bits are the function */
        INFO(NVIDIA_PCI_DOMAIN_ID, cl_uint, device->card.domain);
    default:
        return unknown_query(name);
    }
}

cl_int answer_device_identity(struct query query, const struct device *device, cl_device_info name)
{
    if (name == CL_DEVICE_VERSION)
        return answer_version(query, device->nvidia.is_assumed ? "CUDA" : OWN_VERSION);
    if (name == CL_DRIVER_VERSION)
        return answer_driver_version(query, device);
    if (device->nvidia.is_assumed)
        return answer_as_nvidia(query, device, name);
    switch (name) {
        INFO_STRING(CL_DEVICE_VENDOR, DRIVER_NAME);
        INFO_STRING(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 " DRIVER_NAME);
    default:
        return unknown_query(name);
    }
}

void describe_identity(struct text *status)
{
    if (first_nvidia_device())
        text_printf(status, "identity: FERRY_IDENTITY=nvidia is on, so the platform and its GPUs answer as NVIDIA's; "
                            "Ferry is not NVIDIA's product\n");
    else if (settings()->nvidia_identity)
        text_printf(status, "identity: FERRY_IDENTITY=nvidia has no effect, since there is no `cuda` device\n");
}
