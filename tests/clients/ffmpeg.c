/* ffmpeg's OpenCL filters against their twins for the CPU. */
#include "clients.h"

#include <stdio.h>

#define FFMPEG "/usr/bin/ffmpeg"

enum { SIDE = 200, FRAMES = 3 };

struct filter {
    const char *format, *on_device, *on_host;
    int margin, tolerance; /* the twins may treat the edges differently, and round differently */
};

static const struct filter filters[] = {
    {"nv12", "transpose_opencl=clock", "transpose=clock", 0, 0},
    {"p010", "transpose_opencl=cclock", "transpose=cclock", 0, 0},
    {"yuv420p", "avgblur_opencl=3", "avgblur=3", 6, 1},
    {"yuv420p", "erosion_opencl", "erosion", 2, 0},
    {"yuv420p", "convolution_opencl=0m='1 2 1 2 4 2 1 2 1':0rdiv=1/16", "convolution=0m='1 2 1 2 4 2 1 2 1':0rdiv=1/16",
     2, 1},
};

/* Every frame's three planes at full size, so that they are SIDE by SIDE bytes each. */
enum { SIZE = FRAMES * 3 * SIDE * SIDE };

static const uint8_t *render(const char *format, const char *chain)
{
    const char *path = scratch_path("frames");
    EXPECT_STATUS(RUN(FFMPEG, "-nostdin", "-v", "error", "-y", "-init_hw_device", "opencl=device:0.0",
                      "-filter_hw_device", "device", "-f", "lavfi", "-i", formatted("testsrc2=size=%dx%d", SIDE, SIDE),
                      "-frames", formatted("%d", FRAMES), "-vf",
                      formatted("format=%s,%s,format=%s,scale=flags=neighbor,format=yuv444p", format, chain, format),
                      "-f", "rawvideo", path),
                  0);
    FILE *file = fopen(path, "rb");
    EXPECT(file);
    uint8_t *bytes = test_memory(SIZE + 1);
    EXPECT_EQUAL(fread(bytes, 1, SIZE + 1, file), SIZE);
    fclose(file);
    return bytes;
}

static void compare(const struct filter *filter)
{
    const uint8_t *got = render(filter->format, formatted("hwupload,%s,hwdownload", filter->on_device));
    const uint8_t *want = render(filter->format, filter->on_host);
    for (int i = 0; i < SIZE; i++) {
        int x = i % SIDE, y = i / SIDE % SIDE, margin = filter->margin;
        bool inside = x >= margin && y >= margin && x < SIDE - margin && y < SIDE - margin;
        if (inside && abs(got[i] - want[i]) > filter->tolerance)
            test_fail(__FILE__, __LINE__, "%s gives %d, not %d, at %d, %d of plane %d", filter->on_device, got[i],
                      want[i], x, y, i / SIDE / SIDE);
    }
}

DEVICE_TEST(ffmpeg_filters_give_the_pictures_of_their_twins)
{
    require_file(FFMPEG, "ffmpeg");
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        compare(&filters[i]);
}
