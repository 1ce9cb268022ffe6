/* Some of this suite's other tests again, under `ferry check`. */
#include "clients.h"

TEST(real_programs_get_no_finding)
{
    require_file("/usr/lib/python3/dist-packages/pyopencl", "python3-pyopencl");
    struct outcome outcome = RUN_FERRY("check", "--", build_path("tests/clients"), "--devices", "emulated",
                                       "pyopencl_shares", "ffmpeg_filters", "clblast_multiplies_vectors");
    EXPECT_CONTAINS(EXPECT_STATUS(outcome, 0).err, "ferry check: 0 findings");
}
