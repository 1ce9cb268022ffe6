/* Build options, as the application writes them. Words are split at white space, except between double quotes. */
#pragma once

#include "common/text.h"

enum options_use { FOR_COMPILING = 1, FOR_LINKING = 2 };

/* A value of -cl-std. */
struct standard {
    const char *name, *for_clang;
    unsigned version; /* of OpenCL C, or of the one that a version of C++ for OpenCL builds on */
};

struct options {
    const struct standard *standard; /* CL1.2 unless -cl-std says otherwise */
    bool library;                    /* -create-library */
    /* Lists of words, each followed by a NUL. */
    struct text arguments; /* for clang */
    struct text folders;   /* where headers are looked for */
};

/* `string` may be NULL. On false the log says what is wrong, unless memory was short: see options_failed. Either way,
 * the result is to be freed. */
bool options_parse(const char *string, enum options_use use, struct options *options, struct text *log);
bool options_failed(const struct options *options);
void options_free(struct options *options);

void words_add(struct text *words, const char *word);
/* Their number, and then each as a string. */
void words_put(const struct text *words, struct text *wire);
/* The word after `word`, the first one after NULL, and NULL after the last. */
const char *words_next(const struct text *words, const char *word);
