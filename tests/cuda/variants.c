/* When a kernel with images gets code for their formats. The stand-in counts the modules. */
#include "cuda.h"

enum { ITEMS = 1 << 14, LAUNCHES_TO_EARN = 16 };

static cl_kernel make_peek(cl_mem image, cl_mem seen)
{
    cl_kernel kernel = make_kernel("", "kernel void k(read_only image2d_t image, global uint *seen) {"
                                       "    if (!get_global_id(0)) *seen += read_imageui(image, (int2)0).y; }");
    set_buffer(kernel, 0, image);
    set_buffer(kernel, 1, seen);
    return kernel;
}

static size_t modules_added_by(cl_kernel kernel, int launches)
{
    size_t before = take_census().modules;
    while (launches--) {
        launch(kernel, ITEMS);
        OK(clFinish(queue));
    }
    return take_census().modules - before;
}

TEST(small_launches_earn_a_variant_together_and_the_next_build_has_it_at_once)
{
    setenv("FERRY_CACHE_DIR", scratch_path("cache"), 1);
    use_stand_in("gpus=1");
    open_devices("cuda");
    cl_uint sum = 0;
    cl_mem seen = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof sum, &sum);
    cl_mem image = MADE(clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RG, CL_UNSIGNED_INT8}, 1,
                                        1, 0, (uint8_t[]){3, 7}, &error));
    cl_kernel kernel = make_peek(image, seen);
    EXPECT_EQUAL(modules_added_by(kernel, LAUNCHES_TO_EARN / 2), 0);
    EXPECT_EQUAL(modules_added_by(kernel, LAUNCHES_TO_EARN), 1);
    cl_kernel again = make_peek(image, seen);
    EXPECT_EQUAL(modules_added_by(again, 1), 1);
    read_buffer(seen, 0, sizeof sum, &sum);
    EXPECT_EQUAL(sum, 7 * (LAUNCHES_TO_EARN / 2 + LAUNCHES_TO_EARN + 1));
    OK(clReleaseMemObject(image));
}
