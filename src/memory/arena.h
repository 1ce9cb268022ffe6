/* The one range of addresses in which the process keeps coarse-grain SVM that has device copies. An address in it has
 * memory on the host, and may have other memory on a device. Thread-safe. */
#pragma once

#include "device/device.h"

/* `size` is a multiple of HUGE_PAGE. NULL if there is no room. */
char *arena_take(size_t size);
void arena_give(char *address, size_t size);
/* Constant once arena_take has succeeded. */
const struct address_range *arena_range(void);
bool arena_contains(const void *pointer);
