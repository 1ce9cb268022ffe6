/* The actions of all commands that read, write, copy or fill, whatever kind of object they name. */
#pragma once

#include "memory/allocation.h"

cl_int move_copy(struct attempt *attempt, struct view to, struct view from, struct extent extent);
cl_int move_fill(struct attempt *attempt, struct view to, struct extent extent, const void *pattern,
                 size_t pattern_size);

/* A copy into a new allocation, outside any queue, that has read its source when it returns. The data goes to the node
 * if that has room, and otherwise to the host. */
cl_int move_now(struct node *node, struct counters *counters, struct view to, struct view from, struct extent extent);
