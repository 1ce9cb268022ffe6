/* How clang is told which OpenCL C this is. */
#pragma once

#include "driver/program/options.h"

/* Appends the words that come before the application's own options. */
void language_arguments(const struct standard *standard, struct text *arguments);
/* Appends the lines that come before the source. */
void language_prelude(const struct standard *standard, struct text *source);
/* What a device that answers as NVIDIA's has besides. Its lines go before those of language_prelude. */
void language_nvidia_arguments(const struct standard *standard, struct text *arguments);
void language_nvidia_prelude(struct text *source);
