/* Other people's text in the reports, and the page in a browser. */
#include "facts.h"

#define MARKUP "</title></script><img src=x onerror=alert(1)>'\"&amp;\\%s"
#define REPLACED "\xEF\xBF\xBD"

/* In source, only an asm label can put markup into a kernel's name, and Clang 21 and later do not honour it. */
#if FERRY_LLVM < 21
#define LABEL "__asm__(\"</title></script><img src=x onerror=alert(1)>'\\\"&amp;\\\\%s\\033\")"
#define KERNEL MARKUP "\033"
#define KERNEL_AS_SHOWN MARKUP REPLACED
#define KERNEL_IN_PAGE "&lt;/title&gt;&lt;/script&gt;&lt;img src=x"
#else
#define LABEL ""
#define KERNEL "plain"
#define KERNEL_AS_SHOWN KERNEL
#define KERNEL_IN_PAGE KERNEL
#endif

static struct outcome trace_hostile_program(const char *folder)
{
    const char *program = scratch_path("<b>\"prog\"\n\033[2J\xFF");
    EXPECT_STATUS(RUN("ln", "-s", TRACED, program), 0);
    setenv("SOURCE",
           "kernel void plain(global uint *d) " LABEL ";\n"
           "kernel void plain(global uint *d\xC3\xA9j\xC3\xA0) { ++*d\xC3\xA9j\xC3\xA0; }",
           1);
    return EXPECT_STATUS(RUN_FERRY("trace", "-d", "emulated", "-o", folder, program, "given_kernel", "0", MARKUP), 0);
}

TEST(names_and_paths_stay_text)
{
    const char *folder = scratch_path("new/$(x) \"%n\" \033[2J");
    struct outcome outcome = trace_hostile_program(folder);
    read_reports(folder);
    EXPECT_TEXT("command.0", scratch_path("<b>\"prog\" \033[2J" REPLACED));
    EXPECT_TEXT("command.3", MARKUP);
    EXPECT_CONTAINS(text_of("processes.0.command"), MARKUP);
    EXPECT_TEXT("kernels.0.name", KERNEL);
    EXPECT_EQUAL(number_of("kernel." KERNEL), 1);
    EXPECT_CONTAINS(text_of("page"), "(d\xC3\xA9j\xC3\xA0 of " KERNEL_AS_SHOWN ")");
    EXPECT_CONTAINS(outcome.err, KERNEL_AS_SHOWN);
    EXPECT(!strchr(outcome.err, '\033'));
}

TEST(chromium_runs_the_page)
{
    if (RUN("sh", "-c", "command -v chromium").status)
        test_skip("chromium is not installed");
    trace_hostile_program(scratch_path("out"));
    setenv("HOME", scratch_folder(), 1);
    /* Its sandbox refuses to run as root. It needs no network, and gets none. */
    struct outcome outcome =
        RUN("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
            "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr",
            "--dump-dom", formatted("file://%s", scratch_path("out/report.html")));
    EXPECT_CONTAINS(EXPECT_STATUS(outcome, 0).out, "<div id=\"axis\"><span style=\"left: ");
    EXPECT_CONTAINS(outcome.out, "<td>" KERNEL_IN_PAGE);
    EXPECT_CONTAINS(outcome.out, " 0 &lt;/title&gt;&lt;/script&gt;&lt;img src=x");
    EXPECT(!strstr(outcome.err, ":CONSOLE"));
}
