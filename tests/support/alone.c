/* What opencl.c needs of the harness, for programs that tests start and that have a `main` of their own. */
#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    va_end(arguments);
    _exit(1);
}

void test_skip(const char *reason)
{
    test_fail(__FILE__, __LINE__, "%s", reason);
}

void *test_memory(size_t size)
{
    static void **volatile newest;
    void **block = calloc(size + 2 * sizeof *block, 1);
    EXPECT(block);
    *block = newest;
    newest = block;
    return block + 2;
}
