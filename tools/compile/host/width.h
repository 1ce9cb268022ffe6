/* How many work-items are worth running side by side. */
#pragma once

#include "host/divergence.h"
#include "host/plan.h"

/* Sets the width of each region, and plan->max_width. */
void choose_widths(struct plan *plan, const struct launch *launch, struct simd simd);
