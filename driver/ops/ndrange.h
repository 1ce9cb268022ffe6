/* The shape of a launch: choosing a group size, and cutting the range into the parts that abi/launch.h describes. */
#pragma once

#include "abi/kernel.h"
#include "driver/device/device.h"

/* Unused dimensions have offset 0 and size 1. */
struct ndrange {
    unsigned dimensions;
    size_t offset[3], global[3], local[3];
};

/* A box of work-groups of a range. No count is 0. */
struct groups {
    size_t first[3], count[3];
};

static inline size_t product_of(const size_t sizes[3])
{
    return sizes[0] * sizes[1] * sizes[2];
}

/* Sets `local`, to at most `limit` work-items, for a launch that so many compute units share. */
void ndrange_choose_groups(struct ndrange *range, const struct device *device, const struct kernel_info *kernel,
                           size_t units, size_t limit);
/* Where short rows would leave SIMD lanes empty, makes the groups wider than the program asked, if the kernel cannot
 * tell. The last group of a row may then be smaller. */
void ndrange_join_groups(struct ndrange *range, const struct device *device, const struct kernel_info *kernel);

bool ndrange_is_uniform(const struct ndrange *range);
struct groups ndrange_groups(const struct ndrange *range);
/* Fills in the header for the first part of a piece, or for NULL of all groups, and then for each next one. False when
 * there is none left. */
void ndrange_first_part(const struct ndrange *range, const struct groups *piece, const struct device *device,
                        struct launch_header *header);
bool ndrange_next_part(const struct ndrange *range, const struct groups *piece, const struct device *device,
                       struct launch_header *header);
