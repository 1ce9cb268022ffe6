#pragma once

#include "common/util.h"

/* A call to a function with this prefix depends on the launch. */
#define LAUNCH_MARK "ferry.mark."

/* Inlines whatever depends on the launch, and other calls as long as a function stays under `budget` instructions. With
 * `all_accesses`, every access to global memory counts as depending on the launch. */
void inline_calls(size_t budget, bool all_accesses);
