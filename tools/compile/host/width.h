/* How many work-items are worth running side by side. */
#pragma once

#include "host/divergence.h"
#include "host/plan.h"

/* Sets the width of each region, and plan->max_width. `row` is the local size in x, or 0 if that is not known. */
void choose_widths(struct plan *plan, uint32_t row, struct simd simd);
