#include "support/test.h"

#include <math.h>
#include <sys/mman.h>

#define BYTES ((cl_image_format){CL_RGBA, CL_UNSIGNED_INT8})

static cl_image_desc flat(size_t width, size_t height, size_t row_pitch)
{
    return (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D,
                           .image_width = width,
                           .image_height = height,
                           .image_row_pitch = row_pitch};
}

DEVICE_TEST(padding_between_the_users_rows_is_never_touched)
{
    enum { ROWS = 40, PAGE = 4096 };
    uint8_t *host = mmap(NULL, ROWS * 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t row = 0; row < ROWS; row++)
        OK(mprotect(host + (2 * row + 1) * PAGE, PAGE, PROT_NONE));
    cl_mem image = make_image(CL_MEM_USE_HOST_PTR, BYTES, flat(PAGE / 4, ROWS, 2 * PAGE), host);
    cl_kernel kernel = make_kernel(
        "-cl-std=CL3.0", "kernel void k(read_write image2d_t a) { int2 at = (int2)(get_global_id(0), get_global_id(1));"
                         "write_imageui(a, at, read_imageui(a, at) + at.y); }");
    set_buffer(kernel, 0, image);
    for (int round = 1; round <= 3; round++) {
        size_t pitch;
        OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, XYZ(PAGE / 4, ROWS, 1), NULL, NO_EVENTS));
        uint8_t *mapped = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, XYZ(0, 0, 0),
                                                 XYZ(PAGE / 4, ROWS, 1), &pitch, NULL, NO_EVENTS, &error));
        EXPECT(mapped == host && pitch == 2 * PAGE);
        for (size_t row = 0; row < ROWS; row++)
            EXPECT_EQUAL(host[row * pitch + PAGE - 1], round * row);
        unmap(image, mapped);
    }
}

DEVICE_TEST(a_write_beside_a_mapped_box_keeps_both)
{
    uint32_t got[8][8], ones[4] = {1, 1, 1, 1};
    size_t pitch;
    cl_mem image = make_image(CL_MEM_COPY_HOST_PTR, BYTES, flat(8, 8, 0), memset(got, 0, sizeof got));
    uint8_t *left = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, XYZ(0, 0, 0), XYZ(2, 8, 1), &pitch,
                                           NULL, NO_EVENTS, &error));
    for (size_t row = 0; row < 8; row++)
        memset(left + row * pitch, 2, 8);
    OK(clEnqueueFillImage(queue, image, ones, XYZ(4, 0, 0), XYZ(4, 8, 1), NO_EVENTS));
    unmap(image, MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, XYZ(3, 0, 0), XYZ(5, 8, 1), &pitch, NULL,
                                        NO_EVENTS, &error)));
    unmap(image, left);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, XYZ(0, 0, 0), XYZ(8, 8, 1), 0, 0, got, NO_EVENTS));
    for (int i = 0; i < 64; i++)
        EXPECT_EQUAL(got[i / 8][i % 8], i % 8 < 2 ? 0x02020202 : i % 8 < 4 ? 0 : 0x01010101);
}

DEVICE_TEST(a_fill_colour_is_rounded_saturated_and_ordered)
{
    const struct {
        cl_image_format format;
        union {
            float reals[4];
            int32_t wholes[4];
        } colour;
        uint8_t pixel[4];
    } rows[] = {
        {{CL_BGRA, CL_UNORM_INT8}, {.reals = {0.5F, 2, -1, NAN}}, {0, 255, 128, 0}},
        {{CL_RG, CL_SNORM_INT16}, {.reals = {-1, 0.25F}}, {0x01, 0x80, 0x00, 0x20}},
        {{CL_RGBA, CL_SIGNED_INT8}, {.wholes = {-500, 500, -3, 3}}, {0x80, 0x7F, 0xFD, 3}},
        {{CL_RG, CL_UNSIGNED_INT16}, {.wholes = {-1, 258}}, {0xFF, 0xFF, 2, 1}},
        {{CL_RG, CL_HALF_FLOAT}, {.reals = {1, -2}}, {0x00, 0x3C, 0x00, 0xC0}},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        uint8_t got[4];
        cl_mem image = make_image(0, rows[i].format, flat(5, 3, 0), NULL);
        OK(clEnqueueFillImage(queue, image, &rows[i].colour, XYZ(1, 1, 0), XYZ(3, 2, 1), NO_EVENTS));
        OK(clEnqueueReadImage(queue, image, CL_TRUE, XYZ(3, 2, 0), XYZ(1, 1, 1), 0, 0, got, NO_EVENTS));
        EXPECT_BYTES(got, rows[i].pixel, 4);
    }
}

DEVICE_TEST(bad_images_and_regions_get_their_codes)
{
    const cl_image_desc small = flat(4, 4, 0), wide = flat(32769, 1, 0), empty = flat(4, 0, 0), ragged = flat(4, 4, 17);
    uint8_t host[256];
    REFUSED(clCreateImage(context, 0, &(cl_image_format){CL_A, CL_FLOAT}, &small, NULL, &error),
            CL_IMAGE_FORMAT_NOT_SUPPORTED);
    REFUSED(clCreateImage(context, 0, &(cl_image_format){CL_BGRA, CL_FLOAT}, &small, NULL, &error),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    REFUSED(clCreateImage(context, 0, &BYTES, &wide, NULL, &error), CL_INVALID_IMAGE_SIZE);
    REFUSED(clCreateImage(context, 0, &BYTES, &empty, NULL, &error), CL_INVALID_IMAGE_DESCRIPTOR);
    REFUSED(clCreateImage(context, CL_MEM_USE_HOST_PTR, &BYTES, &ragged, host, &error), CL_INVALID_IMAGE_DESCRIPTOR);
    REFUSED(clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &BYTES, 4, 4, 8, host, &error), CL_INVALID_IMAGE_SIZE);
    cl_mem image = make_image(0, BYTES, small, NULL);
    EXPECT_EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, XYZ(1, 0, 0), XYZ(4, 1, 1), 0, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    EXPECT_EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, XYZ(0, 0, 1), XYZ(1, 1, 1), 0, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    EXPECT_EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, XYZ(SIZE_MAX, 0, 0), XYZ(2, 1, 1), 0, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    EXPECT_EQUAL(clEnqueueCopyImage(queue, image, image, XYZ(0, 0, 0), XYZ(1, 1, 0), XYZ(2, 2, 1), NO_EVENTS),
                 CL_MEM_COPY_OVERLAP);
    OK(clEnqueueCopyImage(queue, image, image, XYZ(0, 0, 0), XYZ(2, 1, 0), XYZ(2, 2, 1), NO_EVENTS));
}
