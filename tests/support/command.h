/* Running other programs from a test. They inherit its environment, which names the driver that was built. */
#pragma once

#include "support/test.h"

struct outcome {
    int status;            /* the exit status, or minus the signal that ended it */
    const char *out, *err; /* they last until the test ends */
};

/* The first word is looked up on PATH. The list ends with NULL. */
struct outcome run_command(const char *const *words);
#define RUN(...) run_command((const char *const[]){__VA_ARGS__, NULL})
#define RUN_FERRY(...) RUN(build_path("bin/ferry"), __VA_ARGS__)

/* These show what the program printed when they fail. EXPECT_STATUS returns the outcome. */
#define EXPECT_STATUS(outcome, status) test_status(__FILE__, __LINE__, outcome, status)
#define EXPECT_CONTAINS(text, part) test_contains(__FILE__, __LINE__, text, part)
struct outcome test_status(const char *file, int line, struct outcome outcome, int status);
void test_contains(const char *file, int line, const char *text, const char *part);

/* The results last until the test ends. */
const char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *scratch_path(const char *name);
const char *read_file(const char *path);
void write_file(const char *path, const char *text);
