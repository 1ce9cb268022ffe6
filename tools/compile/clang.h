#pragma once

#include "compiler/wire.h"

/* Runs clang on the rest of a JOB_COMPILE request, from its arguments on, and returns bitcode. Messages go to the log,
 * and the paths of included files to `included`. */
struct bytes run_clang(const char *path, struct reader *request, struct text *included);
