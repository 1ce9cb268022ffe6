/* Nothing runs before a program's first kernel, so the constructors of C++, and functions that are marked as such, are
 * evaluated while it is built. */
#pragma once

#include <stdbool.h>

/* Fails where that cannot be done. Unless the program `is_whole`, a link may still replace weak and inline definitions.
 */
void evaluate_constructors(bool is_whole);
