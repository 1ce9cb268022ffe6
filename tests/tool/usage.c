#include "support/command.h"

TEST(the_version_is_printed)
{
    EXPECT(!strcmp(EXPECT_STATUS(RUN_FERRY("--version"), 0).out, "ferry " FERRY_VERSION "\n"));
}

TEST(help_lists_the_commands_and_describes_each)
{
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("--help"), 0).out, "  info ");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("run", "--help"), 0).out, "--devices LIST");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("help", "info"), 0).out, "usage: ferry info");
}

TEST(a_wrong_command_line_is_named_and_ends_with_status_2)
{
    EXPECT_CONTAINS(EXPECT_STATUS(RUN(build_path("bin/ferry")), 2).err, "a command is needed");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("sail"), 2).err, "no command sail");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("run"), 2).err, "a command to run is needed");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("run", "--fast", "--", "true"), 2).err, "no option --fast");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("run", "--devices"), 2).err, "--devices needs a value");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("run", "--devices", "fpga", "true"), 2).err, "cuda, cpu and emulated");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("run", "--devices", "", "true"), 2).err, "at least one device");
    EXPECT_CONTAINS(EXPECT_STATUS(RUN_FERRY("info", "more"), 2).err, "more is not expected");
}

TEST(a_tool_without_its_library_says_so)
{
    EXPECT_STATUS(RUN("mkdir", scratch_path("bin")), 0);
    EXPECT_STATUS(RUN("cp", build_path("bin/ferry"), scratch_path("bin")), 0);
    EXPECT_CONTAINS(EXPECT_STATUS(RUN(scratch_path("bin/ferry"), "run", "true"), 1).err, "libferrycl.so is missing");
}
