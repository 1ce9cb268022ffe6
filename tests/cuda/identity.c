/* FERRY_IDENTITY=nvidia */
#include "cuda.h"

#include <CL/cl_ext.h>

static void open_as_nvidia(const char *list)
{
    setenv("FERRY_IDENTITY", "nvidia", 1);
    open_devices(list);
}

static const char *device_string(cl_device_id of, cl_device_info name)
{
    char *string = test_memory(4 * KILO);
    OK(clGetDeviceInfo(of, name, 4 * KILO, string, NULL));
    return string;
}

static const char *platform_string(cl_platform_info name)
{
    char *string = test_memory(4 * KILO);
    OK(clGetPlatformInfo(platform, name, 4 * KILO, string, NULL));
    return string;
}

static cl_uint attribute(cl_device_info name)
{
    cl_uint value;
    OK(clGetDeviceInfo(device, name, sizeof value, &value, NULL));
    return value;
}

static void expect_own_identity(cl_device_id of)
{
    EXPECT(!strcmp(device_string(of, CL_DEVICE_VENDOR), "Ferry"));
    EXPECT(!strstr(device_string(of, CL_DEVICE_EXTENSIONS), "cl_nv_"));
    EXPECT_EQUAL(clGetDeviceInfo(of, CL_DEVICE_WARP_SIZE_NV, 0, NULL, &(size_t){0}), CL_INVALID_VALUE);
}

DEVICE_TEST_ON(ON_CUDA, a_gpu_is_ferrys_unless_the_setting_says_otherwise)
{
    EXPECT(!strcmp(platform_string(CL_PLATFORM_NAME), "Ferry"));
    EXPECT(!strstr(platform_string(CL_PLATFORM_STATUS_FERRY), "identity"));
    expect_own_identity(device);
    make_kernel("", "#ifdef __NV_CL_C_VERSION\n#error\n#endif\nkernel void k(int asm) {}");
}

TEST(without_a_gpu_the_identity_stays_and_info_says_so)
{
    open_as_nvidia("emulated");
    EXPECT(!strcmp(platform_string(CL_PLATFORM_VENDOR), "Ferry"));
    expect_own_identity(device);
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("info"), 0).out, "FERRY_IDENTITY=nvidia has no effect");
}

SETTINGS_TEST_ON(ON_CUDA, the_platform_and_its_gpus_answer_as_those_of_nvidia)
{
    open_as_nvidia("cuda,cpu");
    EXPECT(!strcmp(platform_string(CL_PLATFORM_NAME), "NVIDIA CUDA"));
    EXPECT(!strcmp(platform_string(CL_PLATFORM_VENDOR), "NVIDIA Corporation"));
    EXPECT_CONTAINS(platform_string(CL_PLATFORM_VERSION), " CUDA 1");
    EXPECT(!strcmp(device_string(device, CL_DEVICE_VENDOR), "NVIDIA Corporation"));
    EXPECT(!strstr(device_string(device, CL_DEVICE_NAME), "Ferry"));
    EXPECT(strtol(device_string(device, CL_DRIVER_VERSION), NULL, 10) >= 410);
    EXPECT_CONTAINS(device_string(device, CL_DEVICE_EXTENSIONS), "cl_nv_device_attribute_query");
    EXPECT(attribute(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 5 &&
           attribute(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) < 10);
    EXPECT(attribute(CL_DEVICE_REGISTERS_PER_BLOCK_NV) >= 32768 && attribute(CL_DEVICE_GPU_OVERLAP_NV) == CL_TRUE);
    EXPECT_EQUAL(attribute(CL_DEVICE_WARP_SIZE_NV), 32);
    expect_own_identity(devices[1]);
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("info"), 0).out, "FERRY_IDENTITY=nvidia is on");
}

/* Runs one group, with a zeroed word for each work-item. */
static const cl_uint *results_of(cl_kernel kernel, size_t items)
{
    size_t size = items * sizeof(cl_uint);
    cl_uint *words = memset(test_memory(size), 0, size);
    cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, size, words);
    set_buffer(kernel, 0, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, NO_EVENTS));
    read_buffer(out, 0, size, words);
    return words;
}

SETTINGS_TEST_ON(ON_CUDA, kernels_have_the_macros_pragmas_and_inline_ptx_of_nvidia)
{
    open_as_nvidia("cuda");
    cl_kernel kernel = make_kernel(
        "-Werror",
        "#if __NV_CL_C_VERSION == 120 && cl_nv_pragma_unroll\n"
        "#pragma OPENCL EXTENSION cl_nv_pragma_unroll : enable\n"
        "kernel void k(global uint *out) {"
        "    uint lane, next, low, high = 0;"
        "    asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));"
        "    asm volatile(\"shfl.sync.idx.b32 %0, %1, %2, 31, -1;\" : \"=r\"(next) : \"r\"(lane), \"r\"(lane + 1));"
        "    asm(\"lop3.b32 %0, %1, %2, %3, 0x96;\" : \"=r\"(low) : \"r\"(next), \"r\"(lane), \"r\"(~0u));\n"
        "#pragma unroll 2\n"
        "    for (int i = 0; i < lane; i++) {"
        "        asm volatile(\"mad.lo.cc.u32 %0, %1, %2, %0;\" : \"+r\"(low) : \"r\"(lane), \"r\"(0x7000000));"
        "        asm volatile(\"madc.hi.u32 %0, %1, %2, %0;\" : \"+r\"(high) : \"r\"(lane), \"r\"(0x7000000));"
        "    }"
        "    out[lane] = low ^ high;"
        "}\n#endif");
    const cl_uint *got = results_of(kernel, 32);
    for (cl_uint lane = 0; lane < 32; lane++) {
        uint64_t sum = ~((lane + 1) % 32 ^ lane) + (uint64_t)lane * lane * 0x7000000;
        EXPECT_EQUAL(got[lane], (cl_uint)(sum ^ sum >> 32));
    }
}

/* The stand-in runs each work-item for as long as it can, so none of these passes by luck. */
SETTINGS_TEST_ON(ON_CUDA, a_warp_uses_local_memory_without_barriers)
{
    enum { ITEMS = 80 }; /* the last warp is short */
    open_as_nvidia("cuda");
    const char *source =
        "#define BEGIN(name) kernel void name(global uint *out) { local uint s[96]; uint i = get_local_id(0), l = i % "
        "32;\n"
        "__attribute__((noinline)) void fold(volatile uint *v, uint l) {"
        "    for (uint n = 8; n; n /= 2) if (l < n) v[l] += v[l + n]; }"
        "BEGIN(k) s[i] = i; fold(s + i - l, l); out[i] = ((volatile local uint *)s)[i - l]; }"
        "BEGIN(scan) volatile local uint *v = s; v[i] = 1;"
        "    if (l >= 1) v[i] += v[i - 1]; if (l >= 2) v[i] += v[i - 2]; if (l >= 4) v[i] += v[i - 4];"
        "    if (l >= 8) v[i] += v[i - 8]; if (l >= 16) v[i] += v[i - 16]; out[i] = v[i]; }"
        "BEGIN(vote) volatile local uint *v = s + i / 32; if (!l) *v = 0; if (i == 37) *v = 1; out[i] = *v; }"
        "BEGIN(pass_on) if (l >= 16) return;"
        "    s[i] = i; for (uint n = 0; n < 3 + out[i]; n++) { mem_fence(CLK_LOCAL_MEM_FENCE); s[i] = s[i - l + (l + "
        "1) % 16]; }"
        "    out[i] = s[i]; }";
    cl_kernel sum = make_kernel("-cl-std=CL2.0", source);
    cl_program program;
    OK(clGetKernelInfo(sum, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL));
    static const char *const names[] = {"k", "scan", "vote", "pass_on"};
    const cl_uint *got[4];
    for (size_t k = 0; k < 4; k++) {
        cl_kernel kernel = MADE(clCreateKernel(program, names[k], &error));
        got[k] = results_of(kernel, ITEMS);
        OK(clReleaseKernel(kernel));
    }
    for (cl_uint i = 0; i < ITEMS; i++) {
        cl_uint lane = i % 32, first = i - lane;
        EXPECT_EQUAL(got[0][i], 16 * first + 120);
        EXPECT_EQUAL(got[1][i], lane + 1);
        EXPECT_EQUAL(got[2][i], first == 32);
        EXPECT_EQUAL(got[3][i], lane < 16 ? first + (lane + 3) % 16 : 0);
    }
}
