/* The part of the harness that programs with a `main` of their own share with the runner. */
#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "    %s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    va_end(arguments);
    _exit(1);
}

void *test_memory(size_t size)
{
    static void **volatile newest; /* a chain that keeps the blocks reachable for the leak checker */
    void **block = calloc(size + 2 * sizeof *block, 1);
    EXPECT(block);
    *block = __atomic_exchange_n(&newest, block, __ATOMIC_RELAXED);
    return block + 2;
}

struct seeds chosen_seeds(uint64_t usual_count)
{
    const char *chosen = getenv("FERRY_TEST_SEEDS"), *comma = chosen ? strchr(chosen, ',') : NULL;
    uint64_t first = comma ? strtoull(chosen, NULL, 10) : 1;
    uint64_t count = chosen ? strtoull(comma ? comma + 1 : chosen, NULL, 10) : usual_count;
    EXPECT(count > 0);
    return (struct seeds){first, first + count};
}
