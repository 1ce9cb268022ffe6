#include "driver/ops/ndrange.h"

enum {
    LARGE_GROUP = 1024,
    LARGE_GROUP_WITH_BARRIERS = 256,
    GROUPS_PER_CORE = 4,
    SMALLEST_GOOD_GROUP = 32,
    SHORT_ROW = 8,  /* the fewest lanes that the CPU's code has for any group size */
    FULL_ROW = 32,  /* and the most that it usually has */
    LONG_ROW = 128, /* starting it costs little beside running it */
};

/* The largest divisor up to the limit, but a multiple of the SIMD width where there is one of a fair size. */
static size_t best_divisor(size_t size, size_t limit, size_t multiple)
{
    if (size <= limit)
        return size;
    if (size % multiple == 0)
        for (size_t divisor = limit / multiple * multiple; divisor && divisor >= limit / 4; divisor -= multiple)
            if (size % divisor == 0)
                return divisor;
    while (limit > 1 && size % limit)
        limit--;
    return limit;
}

static size_t ideal_group(const struct ndrange *range, const struct device *device, const struct kernel_info *kernel,
                          size_t units)
{
    if (device->ideal_group)
        return device->ideal_group;
    /* Long rows vectorize and prefetch best, as long as every core gets some groups. Powers of two keep the number of
     * different sizes, and so of variants, low. */
    size_t share = product_of(range->global) / (units * GROUPS_PER_CORE), ideal = 1;
    while (ideal * 2 <= share && ideal < (kernel->has_barriers ? LARGE_GROUP_WITH_BARRIERS : LARGE_GROUP))
        ideal *= 2;
    return product_of(range->global) >= units * device->group_multiple ? max_size(ideal, device->group_multiple)
                                                                       : ideal;
}

void ndrange_choose_groups(struct ndrange *range, const struct device *device, const struct kernel_info *kernel,
                           size_t units, size_t limit)
{
    size_t room = min_size(ideal_group(range, device, kernel, units), limit);
    bool tiled = device->ideal_row && range->global[1] % (device->ideal_group / device->ideal_row) == 0;
    for (int i = 0; i < 3; i++) {
        size_t most = min_size(i == 0 && tiled ? min_size(room, device->ideal_row) : room, device->max_group[i]);
        range->local[i] = best_divisor(range->global[i], most, i == 0 ? device->group_multiple : 1);
        /* A prime size would get groups of one. */
        bool may_be_ragged = !kernel->uniform_groups || !kernel->observes_groups;
        if (i == 0 && may_be_ragged && range->local[0] < min_size(SMALLEST_GOOD_GROUP, most) &&
            range->global[0] > LARGE_GROUP)
            range->local[0] = most;
        room /= range->local[i] ? range->local[i] : 1;
    }
}

void ndrange_join_groups(struct ndrange *range, const struct device *device, const struct kernel_info *kernel)
{
    if (!device->gains_from_sizes || kernel->observes_groups || kernel->required_size[0])
        return;
    /* The shape of a tile is how the program keeps to the cache, so one that fills some lanes stays. */
    size_t row = range->local[0], rows = range->local[1] * range->local[2];
    if (rows > 1 ? row % SHORT_ROW == 0 : row % FULL_ROW == 0 && row >= LONG_ROW)
        return;
    /* Few groups share the cores badly where their work differs, so only full lanes are worth getting near that. */
    size_t share = product_of(range->global) / (rows * device->units * GROUPS_PER_CORE);
    size_t most =
        min_size(max_size(min_size(share, FULL_ROW), share / GROUPS_PER_CORE), rows > 1 ? 2 * SHORT_ROW : LARGE_GROUP);
    size_t wide = 1, whole = range->global[0];
    while (wide * 2 <= most && wide * 2 * rows <= device->max_group[0])
        wide *= 2;
    while (whole % FULL_ROW == 0 && whole & (wide - 1) && whole > wide)
        wide /= 2;
    range->local[0] = max_size(row, min_size(wide, whole));
}

bool ndrange_is_uniform(const struct ndrange *range)
{
    for (int i = 0; i < 3; i++)
        if (range->global[i] % range->local[i])
            return false;
    return true;
}

struct groups ndrange_groups(const struct ndrange *range)
{
    struct groups all = {0};
    for (int i = 0; i < 3; i++)
        all.count[i] = divide_up(range->global[i], range->local[i]);
    return all;
}

static size_t end_of(const struct groups *piece, const struct launch_header *header, int i)
{
    return piece ? piece->first[i] + piece->count[i] : header->group_count[i];
}

/* Along one dimension come the whole groups, as many at a time as the device takes, and then the remainder. */
static void start_at(const struct ndrange *range, const struct groups *piece, const struct device *device,
                     struct launch_header *header, int i, size_t group)
{
    size_t whole = range->global[i] / range->local[i];
    header->first_group[i] = group;
    header->first_item[i] = range->offset[i] + group * range->local[i];
    header->part_groups[i] =
        group < whole ? min_size(min_size(whole, end_of(piece, header, i)) - group, device->max_grid[i]) : 1;
    header->local_size[i] = (uint32_t)(group < whole ? range->local[i] : range->global[i] % range->local[i]);
}

void ndrange_first_part(const struct ndrange *range, const struct groups *piece, const struct device *device,
                        struct launch_header *header)
{
    header->dimensions = range->dimensions;
    for (int i = 0; i < 3; i++) {
        header->global_offset[i] = range->offset[i];
        header->global_size[i] = range->global[i];
        header->group_count[i] = divide_up(range->global[i], range->local[i]);
        header->enqueued_local_size[i] = (uint32_t)range->local[i];
        start_at(range, piece, device, header, i, piece ? piece->first[i] : 0);
    }
}

bool ndrange_next_part(const struct ndrange *range, const struct groups *piece, const struct device *device,
                       struct launch_header *header)
{
    for (int i = 0; i < 3; i++) {
        size_t next = header->first_group[i] + header->part_groups[i];
        bool goes_on = next < end_of(piece, header, i);
        start_at(range, piece, device, header, i, goes_on ? next : piece ? piece->first[i] : 0);
        if (goes_on)
            return true;
    }
    return false;
}
