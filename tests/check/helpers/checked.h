/* Programs for `ferry check` to look at:   checked DEVICES NAME [wrong | brief]
 * Most are twins, whose mistake `wrong` switches on. `brief` shrinks a workload, for slow tools. */
#pragma once

#include "support/test.h"

#include <stdio.h>

enum { PAGE = 4096, SIZE = 16 * PAGE };

extern bool wrong, brief;

#define PROGRAM(name)                                              \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        add_program(#name, name);                                  \
    }                                                              \
    static void name(void)

void add_program(const char *name, void (*run)(void));

/* Prints the place that the finding must name. */
#define HERE(...)                                               \
    do {                                                        \
        printf("%s:%d ", strrchr(__FILE__, '/') + 1, __LINE__); \
        fflush(stdout);                                         \
        __VA_ARGS__;                                            \
    } while (0)

/* Accesses that the compiler leaves alone. */
#define BYTE(pointer, index) (((volatile uint8_t *)(pointer))[index])

/* Zeroed and page-aligned. It lasts as long as the program. */
uint8_t *pages(size_t size);
cl_mem zeroed_buffer(size_t size);
/* Adds 1 to the first bytes. */
void increment(cl_mem buffer, size_t count);
void finish(void);
cl_event gate(void);

uint8_t *coarse(size_t size);
uint8_t *fine(size_t size);
void map_svm(void *pointer, cl_map_flags flags, size_t size);
void unmap_svm(void *pointer);
void increment_svm(void *pointer, size_t count);
