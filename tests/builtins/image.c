/* Images in kernels, against the specification's formulas. */
#include "values.h"

/* Small launches read the format and the sampler at run time, and great ones get code with both built in. */
enum { FEW_ITEMS = 512, MANY_ITEMS = 1 << 18 };

static void read_image(cl_mem image, const size_t size[3], void *pixels)
{
    OK(clEnqueueReadImage(queue, image, CL_TRUE, XYZ(0, 0, 0), size, 0, 0, pixels, NO_EVENTS));
}

static const struct channel {
    cl_channel_type type;
    unsigned bytes;
    const char *suffix;
    float read[4]; /* what WRITTEN becomes */
    uint32_t stored[4];
} channels[] = {
#define WRITTEN_REALS "(float4)(0.25f, -0.75f, 3, 0x1p-20f)"
#define WRITTEN_INTEGERS "(100, -200, 70000, -7)"
    {CL_UNORM_INT8, 1, "f", {64 / 255.0F, 0, 1, 0}, {64, 0, 255, 0}},
    {CL_SNORM_INT8, 1, "f", {32 / 127.0F, -95 / 127.0F, 1, 0}, {32, -95, 127, 0}},
    {CL_UNORM_INT16, 2, "f", {16384 / 65535.0F, 0, 1, 0}, {16384, 0, 65535, 0}},
    {CL_SNORM_INT16, 2, "f", {8192 / 32767.0F, -24575 / 32767.0F, 1, 0}, {8192, -24575, 32767, 0}},
    {CL_HALF_FLOAT, 2, "f", {0.25F, -0.75F, 3, 0x1p-20F}, {0x3400, 0xBA00, 0x4200, 0x10}},
    {CL_FLOAT, 4, "f", {0.25F, -0.75F, 3, 0x1p-20F}, {0x3E800000, 0xBF400000, 0x40400000, 0x35800000}},
    {CL_SIGNED_INT8, 1, "i", {100, -128, 127, -7}, {100, -128, 127, -7}},
    {CL_SIGNED_INT16, 2, "i", {100, -200, 32767, -7}, {100, -200, 32767, -7}},
    {CL_SIGNED_INT32, 4, "i", {100, -200, 70000, -7}, {100, -200, 70000, -7}},
    {CL_UNSIGNED_INT8, 1, "ui", {100, 255, 255, 255}, {100, 255, 255, 255}},
    {CL_UNSIGNED_INT16, 2, "ui", {100, 65535, 65535, 65535}, {100, 65535, 65535, 65535}},
    {CL_UNSIGNED_INT32, 4, "ui", {100, 0x1p32F, 70000, 0x1p32F}, {100, -200, 70000, -7}},
};

static void check_format(cl_kernel kernel, cl_channel_order order, const struct channel *channel, size_t items)
{
    size_t count = order == CL_R ? 1 : order == CL_RG ? 2 : 4;
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 1};
    uint8_t pixels[3 * 16] = {0}, want[sizeof pixels] = {0};
    cl_mem image = make_image(CL_MEM_COPY_HOST_PTR, (cl_image_format){order, channel->type}, shape, pixels);
    float colors[2][4];
    cl_mem out = make_buffer(0, sizeof colors, NULL);
    set_buffer(kernel, 0, image);
    set_buffer(kernel, 1, out);
    launch(kernel, items);
    read_image(image, XYZ(3, 1, 1), pixels);
    read_buffer(out, 0, sizeof colors[0], colors);

    for (size_t i = 0; i < count; i++)
        memcpy(want + (count + i) * channel->bytes, &channel->stored[order == CL_BGRA && i != 3 ? 2 - i : i],
               channel->bytes);
    EXPECT_BYTES(pixels, want, sizeof want);
    for (size_t i = 0; i < 4; i++) {
        float color = i < count ? channel->read[i] : (float)(i == 3);
        EXPECT(fabsf(colors[0][i] - color) <= fabsf(color) * 0x1p-22F);
    }
}

LIBRARY_TEST(every_format_is_written_and_read_back)
{
    const cl_channel_order orders[] = {CL_R, CL_RG, CL_RGBA, CL_BGRA};
    cl_kernel kernel = NULL;
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        const char *suffix = channels[i].suffix;
        if (i == 0 || strcmp(suffix, channels[i - 1].suffix) != 0) {
            const char *color = *suffix == 'f'   ? WRITTEN_REALS
                                : *suffix == 'i' ? "(int4)" WRITTEN_INTEGERS
                                                 : "(uint4)" WRITTEN_INTEGERS;
            kernel = make_kernel(
                "-cl-std=CL3.0 -cl-denorms-are-zero -cl-fast-relaxed-math",
                formatted(
                    "kernel void k(read_write image2d_t image, global float4 *out) {"
                    "    if (get_global_id(0)) return;"
                    "    write_image%s(image, (int2)(1, 0), %s);"
                    "    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);"
                    "    *out = convert_float4(read_image%s(image, (int2)(1, 0)));"
                    "}",
                    suffix, color, suffix));
        }
        for (size_t j = 0; j < COUNT_OF(orders) - (channels[i].bytes > 1); j++)
            check_format(kernel, orders[j], &channels[i], 1);
        check_format(kernel, orders[(i + 2) % 3], &channels[i], MANY_ITEMS);
    }
}

static const int box[3] = {5, 4, 3};

static float pixel_value(const int at[3])
{
    return (float)(1 + at[0] * at[0] + 30 * at[1] + 100 * at[2] * (at[0] + 1));
}

/* -1 for the border. */
static int address(int index, int size, cl_addressing_mode mode)
{
    if (index >= 0 && index < size)
        return index;
    if (mode == CL_ADDRESS_CLAMP || mode == CL_ADDRESS_CLAMP_TO_EDGE)
        return mode == CL_ADDRESS_CLAMP ? -1 : index < 0 ? 0 : size - 1;
    int phase = (index % (2 * size) + 2 * size) % (2 * size);
    return phase < size ? phase : mode == CL_ADDRESS_REPEAT ? phase - size : 2 * size - 1 - phase;
}

static double sample(const float point[3], bool layered, cl_addressing_mode mode, bool linear)
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        int at[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            bool layer = layered && axis == 2, high = corner >> axis & 1;
            double place = layer ? rintf(point[axis]) : point[axis] * (double)box[axis] - (linear ? 0.5 : 0);
            double share = linear ? place - floor(place) : 0;
            at[axis] = address((int)floor(place) + high, box[axis], layer ? CL_ADDRESS_CLAMP_TO_EDGE : mode);
            weight *= at[axis] < 0 ? 0 : high ? share : 1 - share;
        }
        sum += weight * pixel_value(at);
    }
    return sum;
}

static void check_samplers(cl_mem_object_type type, const char *type_name)
{
    float pixels[3][4][5], (*points)[4] = test_memory(FEW_ITEMS * sizeof *points), results[FEW_ITEMS];
    for (int i = 0; i < 60; i++)
        pixels[i / 20][i / 5 % 4][i % 5] = pixel_value((int[]){i % 5, i / 5 % 4, i / 20});
    uint64_t seed = 1;
    for (int i = 0; i < 4 * FEW_ITEMS; i++) /* never on the edge between two pixels */
        points[i / 4][i % 4] = (float)(next_random(&seed) % 640) / 128 - 2 + 0x1p-8F;
    cl_image_desc shape = {type, box[0], box[1], box[2], .image_array_size = box[2]};
    cl_kernel kernel = make_kernel(
        "", formatted("kernel void k(%s image, sampler_t sampler, global float4 *points, global float *out) {"
                      "    out[get_global_id(0)] = read_imagef(image, sampler, points[get_global_id(0)]).x;"
                      "}",
                      type_name));
    cl_mem out = make_buffer(0, sizeof results, NULL);
    set_buffer(kernel, 0, make_image(CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_R, CL_FLOAT}, shape, pixels));
    set_buffer(kernel, 2, make_buffer(CL_MEM_COPY_HOST_PTR, FEW_ITEMS * sizeof *points, points));
    set_buffer(kernel, 3, out);
    for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++)
        for (cl_filter_mode filter = CL_FILTER_NEAREST; filter <= CL_FILTER_LINEAR; filter++) {
            cl_sampler sampler = MADE(clCreateSampler(context, CL_TRUE, mode, filter, &error));
            OK(clSetKernelArg(kernel, 1, sizeof sampler, &sampler));
            launch(kernel, FEW_ITEMS);
            read_buffer(out, 0, sizeof results, results);
            OK(clReleaseSampler(sampler));
            for (int i = 0; i < FEW_ITEMS; i++)
                EXPECT(fabs(results[i] -
                            sample(points[i], type != CL_MEM_OBJECT_IMAGE3D, mode, filter == CL_FILTER_LINEAR)) < 0.01);
        }
}

LIBRARY_TEST(samplers_address_and_filter_as_specified)
{
    check_samplers(CL_MEM_OBJECT_IMAGE3D, "image3d_t");
    check_samplers(CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t");
}

/* The image is a 2 x 2 corner of a buffer that is otherwise all ones. */
LIBRARY_TEST(accesses_outside_an_image_touch_nothing_else)
{
    enum { ROW = 256 };
    cl_kernel kernel = make_kernel(
        "-cl-std=CL3.0",
        "constant int whole[] = {INT_MIN, -70000, -1, 0, 1, 2, 3, 70000, INT_MAX};"
        "constant float real[] = {-INFINITY, -1e30f, -1.5f, 0.0f / 0.0f, 0.99f, 2.5f, 1e10f, 1e30f, INFINITY};"
        "kernel void k(read_only image2d_t from, write_only image2d_t to, global uint *seen, sampler_t any) {"
        "    int x = get_global_id(0) % 9, y = get_global_id(0) / 9;"
        "    atomic_or(seen, read_imagef(from, (int2)(whole[x], whole[y])).x > 0);"
        "    atomic_or(seen, read_imagef(from, any, (float2)(real[x], real[y])).x > 0);"
        "    write_imagef(to, (int2)(whole[x], whole[y]), 0);"
        "}");
    float ones[4][ROW], corner[4][ROW], result[4][ROW];
    for (int i = 0; i < 4 * ROW; i++) {
        ones[i / ROW][i % ROW] = 1;
        corner[i / ROW][i % ROW] = (float)(i / ROW >= 2 || i % ROW >= 2);
    }
    cl_uint seen = 0;
    cl_mem buffers[] = {make_buffer(CL_MEM_COPY_HOST_PTR, sizeof corner, corner),
                        make_buffer(CL_MEM_COPY_HOST_PTR, sizeof ones, ones),
                        make_buffer(CL_MEM_COPY_HOST_PTR, sizeof seen, &seen)};
    for (cl_uint i = 0; i < 2; i++) {
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 2, .image_row_pitch = sizeof ones[0], .buffer = buffers[i]};
        set_buffer(kernel, i, make_image(0, (cl_image_format){CL_R, CL_FLOAT}, shape, NULL));
    }
    set_buffer(kernel, 2, buffers[2]);
    for (cl_addressing_mode mode = CL_ADDRESS_NONE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++)
        for (cl_filter_mode filter = CL_FILTER_NEAREST; filter <= CL_FILTER_LINEAR; filter++) {
            cl_sampler sampler = MADE(clCreateSampler(context, CL_TRUE, mode, filter, &error));
            OK(clSetKernelArg(kernel, 3, sizeof sampler, &sampler));
            launch(kernel, 9 * 9);
            OK(clReleaseSampler(sampler));
        }
    read_buffer(buffers[1], 0, sizeof result, result);
    read_buffer(buffers[2], 0, sizeof seen, &seen);
    EXPECT_BYTES(result, corner, sizeof corner);
    EXPECT_EQUAL(seen, 0);
}
