/* The programs that the suite traces.
 *
 *   traced NAME [NUMBER]
 *
 * Each runs on the devices in FERRY_DEVICES. In a pair of twins, the number 1 chooses the corrected one. */
#pragma once

#include "support/test.h"

#define SIZE ((size_t)1 << 20)

struct program {
    const char *name;
    void (*run)(unsigned number);
};

/* Both end with an empty name. */
extern const struct program twins[], workloads[];

/* Adds 1 to each word of the buffer, which has SIZE bytes, on `queue`. */
void increment(cl_mem buffer);
void *map(cl_mem buffer, cl_map_flags flags);
/* SIZE bytes that differ with the seed. */
uint32_t *words(uint32_t seed);
