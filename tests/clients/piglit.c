/* A quick part of piglit's cl profile. */
#include "clients.h"

#include <glob.h>

/* The files of piglit that match. It is installed under the machine's multiarch name. */
static glob_t find(const char *pattern)
{
    glob_t found;
    if (glob(formatted("/usr/lib/*/piglit/%s", pattern), GLOB_BRACE, NULL, &found))
        skip_without("piglit");
    return found;
}

static bool passes(struct outcome outcome)
{
    return outcome.status == 0 && strstr(outcome.out, "PIGLIT: {\"result\": \"pass\" }");
}

/* Runs each file, or gives it to `runner`. */
static void expect_to_pass(const char *runner, const char *pattern)
{
    glob_t found = find(pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = found.gl_pathv[i];
        struct outcome outcome = runner ? RUN(runner, file) : RUN(file);
        if (!passes(outcome))
            test_fail(__FILE__, __LINE__, "%s does not pass:\n%s%s", file, outcome.out, outcome.err);
    }
    globfree(&found);
}

DEVICE_TEST(piglit_api_tests_pass)
{
    expect_to_pass(NULL, "bin/cl-{api-*,custom-*}");
}

DEVICE_TEST(piglit_programs_pass)
{
    glob_t tester = find("bin/cl-program-tester");
    expect_to_pass(
        tester.gl_pathv[0],
        "tests/cl/program/execute/{calls-struct,constant-load,gegl-rgb-*,get-group-id,global-offset,"
        "image-*,local-memory,program-scope-arrays,pyrit-wpa-psk,sampler,sizeof,switch-case,vector-conversion}.cl");
    globfree(&tester);
}
