#include "clients.h"

DEVICE_TEST(clinfo_gets_an_answer_to_every_question)
{
    require_file("/usr/bin/clinfo", "clinfo");
    const char *report = EXPECT_STATUS(RUN("/usr/bin/clinfo"), 0).out;
    EXPECT_CONTAINS(report, "Ferry");
    EXPECT_CONTAINS(report, "NULL platform behavior"); /* the last part */
    const char *complaint = strstr(report, ": error ");
    complaint = complaint ? complaint : strstr(report, "size mismatch");
    if (complaint)
        test_fail(__FILE__, __LINE__, "clinfo says %.160s", complaint - 80);
}
