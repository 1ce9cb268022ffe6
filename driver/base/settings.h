/* The FERRY_* environment variables, read once. docs/settings.md describes them. */
#pragma once

#include "abi/devices.h"
#include "common/util.h"

#include <limits.h>

/* Starting a piece of a transfer then costs a few percent of its time on the link. */
#define DEFAULT_PIECE_SIZE (8 * MIB)

enum fault {
    FAULT_NONE,
    FAULT_HEAP,   /* bookkeeping */
    FAULT_HOST,   /* pages for users' data */
    FAULT_PINNED, /* allocating or registering pinned memory */
    FAULT_DEVICE, /* device memory */
    FAULT_THREAD,
    FAULT_STREAM, /* a copy, fill or launch on a separate device */
    FAULT_KINDS
};

struct injection {
    enum fault kind;
    size_t first;
    bool onwards;
};

struct settings {
    struct device_list devices;
    size_t memory_limit; /* 0: the hardware's */
    size_t threads;      /* 0: from the machine */
    bool log;
    bool footprints;
    bool perf_map;
    bool nvidia_identity;           /* `cuda` answers as NVIDIA's driver does */
    char cache_directory[PATH_MAX]; /* empty: the XDG default */
    size_t cache_limit;
    size_t compile_seconds;
    char build_options[PATH_MAX];
    size_t piece_size;  /* the least that is worth a piece of its own */
    size_t jitter_seed; /* not 0: `emulated` delays its work at random and poisons fresh memory */
    struct injection injection;
    /* Set by `ferry trace`. An empty folder means that it is off. */
    char trace_directory[PATH_MAX];
    bool trace_hashes;
};

const struct settings *settings(void);

/* Parses one variable into `into`. A value that makes no sense changes nothing, and the result then says what was
 * expected. NULL on success. */
const char *settings_parse(struct settings *into, const char *name, const char *value);
