/* Copies and fills within the host's memory, on as many threads as pay. */
#pragma once

#include "base/box.h"

void host_copy(const struct copy *copy);
void host_fill(const struct fill *fill);

/* The unit in which threads share such work: long enough for the prefetchers, short enough to share evenly. */
#define HOST_PIECE (256 * KIB)
