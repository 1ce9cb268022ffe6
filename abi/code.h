/* Code for one kind of device: what the driver asks of the compiler process, and what it gets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FEATURE_WORDS 20

enum architecture { ARCHITECTURE_X86_64, ARCHITECTURE_AARCH64 };
/* In the first word of `features`. On aarch64 they are all that the compiler knows of the processor. */
enum { AARCH64_LSE = 1 /* atomic updates in one instruction */ };

struct target {
    enum { TARGET_HOST, TARGET_PTX } kind;
    enum architecture architecture;   /* TARGET_HOST only */
    uint32_t sm;                      /* compute capability, such as 90 */
    uint32_t in_lockstep;             /* TARGET_PTX only: a warp may use local memory without barriers */
    uint32_t features[FEATURE_WORDS]; /* of the host's processor; they keep its code apart from others' in the cache */
};

enum variant_flag {
    VARIANT_SHIFT_SVM = 1,   /* see launch_header.svm_shift; TARGET_HOST only */
    VARIANT_SMALL_RANGE = 2, /* no global offset, a single part, and fewer than 2^31 work-items in all */
    VARIANT_FORCE_SIMD = 4,  /* for tests: vectorize as widely as the local size allows, whether it pays or not */
    VARIANT_CHECK = 8,       /* see checks.h; TARGET_HOST only */
    VARIANT_TRACK_READS = 16,
    VARIANT_FIND_RACES = 32,
    VARIANT_SMALL_IDS = 256, /* in each dimension, offset plus size is below 2^31; VARIANT_SMALL_RANGE implies it */
    VARIANT_TUNED = 512,     /* worth optimizing in full, as a variant with a local size always is */
    VARIANT_DEBUGGED = 1024, /* not optimized, so that a debugger sees every variable; TARGET_HOST only */
    /* For `ferry compile`: the code is text, and each kernel has a report. */
    VARIANT_AS_IR = 2048,
    VARIANT_AS_ASSEMBLY = 4096,
    VARIANT_LISTED = VARIANT_AS_IR | VARIANT_AS_ASSEMBLY,
    /* The flags that ask for something, rather than allow it. */
    VARIANT_DUTIES = VARIANT_SHIFT_SVM | VARIANT_CHECK | VARIANT_TRACK_READS | VARIANT_FIND_RACES | VARIANT_DEBUGGED,
};

#define VARIANT_ALL_KERNELS UINT32_MAX
#define VARIANT_ARGS 32

/* What code may assume about its launches. Zeros assume nothing. It has no padding, so memcmp compares two. */
struct variant {
    uint32_t kernel; /* index in the module, or VARIANT_ALL_KERNELS, which allows no `constants` */
    uint32_t flags;
    uint32_t local_size[3];
    /* By argument index. An image: channel_order << 16 | channel_type. A sampler: its bits. */
    uint32_t constants[VARIANT_ARGS];
};

static inline bool variant_is_tuned(const struct variant *variant)
{
    return variant->local_size[0] || variant->flags & VARIANT_TUNED;
}

struct code_kernel {
    const char *symbol; /* NULL where the variant left this kernel out */
    /* TARGET_HOST only: see cpu_kernel. Large private arrays count here, never on the stack. */
    uint64_t group_scratch, item_scratch;
    const char *report; /* with VARIANT_LISTED: lines that say whether it was vectorized */
};

struct code {
    const char *data; /* for native_load, or PTX followed by a NUL */
    size_t size;
    const struct code_kernel *kernels; /* by index in the module */
};
