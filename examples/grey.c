/* Turns a PNG picture grey through an image and a sampler. Transparency is kept.
 *
 *   grey INPUT.png OUTPUT.png
 */
#include "common.h"

#include <png.h>

static const char source[] =
    "kernel void grey(read_only image2d_t colour, sampler_t sampler, write_only image2d_t result)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    float4 pixel = read_imagef(colour, sampler, at);\n"
    "    float luma = dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));\n"
    "    write_imagef(result, at, (float4)(luma, pixel.w, 0, 1));\n"
    "}\n";

static cl_uchar4 *read_png(const char *path, png_image *png)
{
    if (!png_image_begin_read_from_file(png, path))
        fail("%s: %s", path, png->message);
    png->format = PNG_FORMAT_RGBA;
    cl_uchar4 *pixels = allocate((size_t)png->width * png->height * sizeof *pixels);
    if (!png_image_finish_read(png, NULL, pixels, 0, NULL))
        fail("%s: %s", path, png->message);
    return pixels;
}

static cl_mem create_image(const struct session *cl, cl_mem_flags flags, cl_channel_order order, const size_t size[2],
                           void *pixels)
{
    cl_image_format format = {order, CL_UNORM_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = size[0], .image_height = size[1]};
    cl_int status;
    cl_mem image = clCreateImage(cl->context, flags, &format, &shape, pixels, &status);
    if (status == CL_INVALID_IMAGE_SIZE)
        fail("%zu x %zu pixels is too large for %s", size[0], size[1], device_name(cl->device));
    CHECK(status);
    return image;
}

static void convert(const struct session *cl, const size_t size[3], cl_uchar4 *colour, cl_uchar2 *grey)
{
    cl_mem input = create_image(cl, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, CL_RGBA, size, colour);
    cl_mem output = create_image(cl, CL_MEM_WRITE_ONLY, CL_RG, size, NULL);
    cl_int status;
    cl_sampler sampler = clCreateSampler(cl->context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, &status);
    CHECK(status);

    cl_kernel kernel = build_kernel(cl->context, source, "", "grey");
    set_memory_argument(kernel, 0, input);
    CHECK(clSetKernelArg(kernel, 1, sizeof sampler, &sampler));
    set_memory_argument(kernel, 2, output);
    CHECK(clEnqueueNDRangeKernel(cl->queue, kernel, 2, NULL, size, NULL, NO_EVENTS));
    CHECK(clEnqueueReadImage(cl->queue, output, CL_TRUE, (size_t[3]){0}, size, 0, 0, grey, NO_EVENTS));

    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseSampler(sampler));
    CHECK(clReleaseMemObject(output));
    CHECK(clReleaseMemObject(input));
}

static void verify(const cl_uchar4 *colour, const cl_uchar2 *grey, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const cl_uchar *rgba = colour[i].s;
        double difference = grey[i].s[0] - (0.2126 * rgba[0] + 0.7152 * rgba[1] + 0.0722 * rgba[2]);
        if (difference < -0.6 || difference > 0.6 || grey[i].s[1] != rgba[3]) /* 0.6: OpenCL's rounding limit */
            fail("pixel %zu is wrong", i);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: grey INPUT.png OUTPUT.png");
    png_image png = {.version = PNG_IMAGE_VERSION};
    cl_uchar4 *colour = read_png(argv[1], &png);
    size_t size[3] = {png.width, png.height, 1};
    cl_uchar2 *grey = allocate(size[0] * size[1] * sizeof *grey);

    struct session cl = open_session(best_device());
    convert(&cl, size, colour, grey);
    verify(colour, grey, size[0] * size[1]);

    png.format = PNG_FORMAT_GA;
    if (!png_image_write_to_file(&png, argv[2], 0, grey, 0, NULL))
        fail("%s: %s", argv[2], png.message);
    printf("Turned %zu x %zu pixels grey on %s: correct.\n", size[0], size[1], device_name(cl.device));

    close_session(&cl);
    free(grey);
    free(colour);
    return EXIT_SUCCESS;
}
