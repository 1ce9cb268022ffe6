/* Tracing a program from a test, and asking what the reports say. */
#pragma once

#include "support/command.h"

#define SIZE (1 << 20) /* of most buffers in helpers/ */
#define TRACED build_path("tests/helpers/traced")

/* Sets FERRY_DEVICES. Skips the test if that names a GPU and there is none. */
void use_devices(const char *list);

/* `ferry trace` with these arguments, into the folder "out" of the test's. */
#define TRACE(...) RUN_FERRY("trace", "-o", scratch_path("out"), __VA_ARGS__)
/* The same, for a run that is to succeed. Its reports are then read. */
#define TRACE_AND_READ(...) read_reports_after(EXPECT_STATUS(TRACE(__VA_ARGS__), 0))

/* Fails unless the reports are well formed and agree with each other. */
void read_reports(const char *folder);
struct outcome read_reports_after(struct outcome outcome);

/* From the reports that were read last, by the names that helpers/trace_facts.py gives: a path in summary.json such as
 * "objects.0.size", the bytes of the copies "CAUSE.DIRECTION.PATH", or the number of the slices "CATEGORY.NAME". The
 * test fails if there is no such fact. */
const char *text_of(const char *name);
long long number_of(const char *name);
#define EXPECT_TEXT(name, want) \
    (strcmp(text_of(name), want) ? test_fail(__FILE__, __LINE__, "%s is \"%s\"", name, text_of(name)) : (void)0)
