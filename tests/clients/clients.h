#pragma once

#include "support/command.h"

#include <unistd.h>

static inline _Noreturn void skip_without(const char *package)
{
    test_skip(formatted("%s is not installed; `scripts/setup clients` installs it", package));
}

static inline void require_file(const char *path, const char *package)
{
    if (access(path, R_OK))
        skip_without(package);
}
