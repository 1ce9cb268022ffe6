#include "check/runtime/model/history.h"

#include "check/runtime/base/lock.h"
#include "check/runtime/base/store.h"
#include "common/util.h"

static uint64_t era;

static size_t plane_size(const struct history *history, enum plane plane)
{
    size_t cell = plane == LOCKS ? sizeof(struct spin_lock) : sizeof(union stamp);
    return plane == VALUES ? history->size : ((history->size >> plane_shift(plane)) + 1) * cell;
}

void *history_add_plane(struct history *history, enum plane plane)
{
    LOCKED();
    if (!history->planes[plane])
        history->planes[plane] = (history->is_sparse ? store_take : store_take_dense)(plane_size(history, plane));
    return history->planes[plane];
}

uint32_t take_item_numbers(size_t count)
{
    static uint64_t next = 1;
    if (next + count > UINT32_MAX)
        era++, next = 1;
    next += count;
    return (uint32_t)(next - count);
}

void history_enter(struct history *history)
{
    for (enum plane plane = 0; plane < PLANES && history->era != era; plane++)
        if (history->planes[plane])
            store_clear(history->planes[plane], plane_size(history, plane));
    history->era = era;
}

void history_free(struct history *history)
{
    for (enum plane plane = 0; plane < PLANES; plane++)
        if (history->planes[plane])
            store_give(atomic_exchange(&history->planes[plane], NULL), plane_size(history, plane));
}
