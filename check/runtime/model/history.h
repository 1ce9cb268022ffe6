/* Which work-items have last touched the bytes of a piece of memory, for finding races between them.
 *
 * A *history* is several *planes*, arrays of stamps that come into being when they are first needed. Accesses to whole
 * aligned words have a stamp for each word, and others one for each byte. Nothing is cleared between launches: each
 * work-item of the process has a number of its own, until the numbers run out and a new *era* begins.
 *
 * Threads use a history without the checker's lock. It has spin locks of its own, which are taken before that one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TICK_BITS = 17, PLACE_BITS = 14, WORD_BITS = 2, WORD = 1 << WORD_BITS, LOCK_BITS = 6 };

/* One access. */
union stamp {
    struct {
        uint64_t item : 32; /* 0 for none */
        uint64_t tick : TICK_BITS;
        uint64_t place : PLACE_BITS;
        /* A write: other work-items have stored the same value. An atomic: its scope is within the group. */
        uint64_t flag : 1;
    };
    uint64_t bits;
};

/* Work-items may read side by side, and any one of them may then write. So each of those kinds has a second plane. */
enum plane {
    WORD_WRITES,
    BYTE_WRITES,
    WORD_READS,
    OTHER_WORD_READS,
    BYTE_READS,
    OTHER_BYTE_READS,
    WORD_ATOMICS,
    OTHER_WORD_ATOMICS,
    VALUES, /* no stamps, but the bytes that were last written */
    LOCKS,  /* no stamps either, but spin locks */
    PLANES
};

/* For one cache line of the memory, and as large, so that threads share no more lines than the kernel makes them. */
struct spin_lock {
    atomic_bool is_held;
    char padding[(1 << LOCK_BITS) - 1];
};

/* Starts from {size}. */
struct history {
    size_t size;
    bool is_sparse; /* little of it is going to be used */
    uint64_t era;
    void *_Atomic planes[PLANES];
};

/* By how much to shift an offset, for the index of its stamp. */
static inline unsigned plane_shift(enum plane plane)
{
    if (plane == LOCKS)
        return LOCK_BITS;
    return plane == BYTE_WRITES || plane == BYTE_READS || plane == OTHER_BYTE_READS ? 0 : WORD_BITS;
}

/* Takes the checker's lock. */
void *history_add_plane(struct history *history, enum plane plane);

/* The rest need it. */

/* Returns the first of so many numbers for work-items, which must be fewer than UINT32_MAX. */
uint32_t take_item_numbers(size_t count);
/* Comes after that, before the history is used. It forgets the stamps of earlier eras. */
void history_enter(struct history *history);
void history_free(struct history *history);
