#include "check/runtime/kernel/group.h"

#include "check/runtime/base/store.h"
#include "check/runtime/kernel/fault.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Thread_local struct group *running_group;

/* Starting */

static pthread_key_t group_key;
static struct group *spare_groups;

static void leave_group(void *group)
{
    LOCKED();
    ((struct group *)group)->next_spare = spare_groups;
    spare_groups = group;
    running_group = NULL;
}

__attribute__((constructor)) static void create_group_key(void)
{
    pthread_key_create(&group_key, leave_group);
}

static struct group *take_group(void)
{
    LOCKED();
    struct group *group = spare_groups;
    if (group) {
        spare_groups = group->next_spare;
        return group;
    }
    group = NEW(struct group);
    group->members = store_take(sizeof *group->members << ITEM_BITS);
    group->sub_group_floors = store_take(sizeof *group->sub_group_floors << ITEM_BITS);
    group->local = (struct history){2 * LOCAL_SPAN, .is_sparse = true};
    return group;
}

static size_t product_of(const uint32_t size[3])
{
    return (size_t)size[0] * size[1] * size[2];
}

static void make_roster(struct launch *launch, const struct launch_header *header)
{
    struct roster *roster = launch->roster = NEW(struct roster);
    roster->per_group = (uint32_t)product_of(header->enqueued_local_size) + 1;
    size_t count = 0, groups = header->group_count[0] * header->group_count[1] * header->group_count[2];
    if (!add_product(&count, groups, roster->per_group) || count >= UINT32_MAX) {
        report((struct finding){INCOMPLETE_CHECK, .where = launch->job->actor.enqueued},
               "%s has too many work-items to be checked for races and divergent barriers.",
               subject_of(&launch->job->actor));
        count = 0;
    }
    roster->first = take_item_numbers(count);
    roster->count = (uint32_t)count;
    for (size_t i = 0; i < launch->reach_count; i++)
        history_enter(&launch->reaches[i].use->region->work_items);
    intervals_for_each (entry, &launch->admitted, EVERYTHING)
        history_enter(&((struct admitted *)entry)->use.region->work_items);
}

void roster_free(struct roster *roster)
{
    if (roster)
        store_give(roster->releases, roster->count * sizeof *roster->releases);
    DISCARD(roster);
}

static void join_launch(struct group *group, const struct launch_header *header)
{
    LOCKED();
    group->launch = launch_of(header);
    group->launch_serial = group->launch->serial;
    if (!group->launch->roster)
        make_roster(group->launch, header);
    history_enter(&group->local);
}

struct group *group_start(const struct launch_header *header, uint64_t id)
{
    if (!running_group)
        pthread_setspecific(group_key, running_group = take_group());
    struct group *group = running_group;
    if (group->launch_serial != launch_of(header)->serial)
        join_launch(group, header);
    if (group->has_members) {
        memset(group->members, 0, group->size * sizeof *group->members);
        memset(group->sub_group_floors, 0, (group->size + 1) * sizeof *group->sub_group_floors);
    }
    const struct roster *roster = group->launch->roster;
    group->header = header;
    group->id = id;
    group->first = roster->first + (uint32_t)id * roster->per_group;
    group->size = (uint32_t)product_of(header->local_size);
    group->is_lost = !roster->count;
    group->has_members = false;
    group->arrived = group->fences = group->seen = group->acquired = group->local_turn = group->near = 0;
    group->highest_tick = group->floor = group->local_floor = group->global_floor = 0;
    return group;
}

void group_find_item(const struct group *group, uint32_t number, uint64_t id[3])
{
    const struct launch_header *header = group->header;
    const struct roster *roster = group->launch->roster;
    uint64_t of_group = (number - roster->first) / roster->per_group;
    uint64_t own = (number - roster->first) % roster->per_group % (roster->per_group - 1);
    for (size_t d = 0; d < 3; d++) {
        uint64_t start = of_group % header->group_count[d] * header->enqueued_local_size[d];
        uint64_t size = min_size(header->enqueued_local_size[d], header->global_size[d] - start);
        id[d] = header->global_offset[d] + start + own % size;
        of_group /= header->group_count[d];
        own /= size;
    }
}

/* Barriers */

struct arrival {
    uint32_t own, barrier;
    const struct source_place *place;
};

static void report_divergence(struct group *group, struct arrival waiting, struct arrival other)
{
    struct launch *launch = group->launch;
    struct parties parties = {group->header->dimensions, .other_file = other.barrier ? other.place->file : NULL,
                              .other_line = other.barrier ? other.place->line : 0};
    group_find_item(group, group->first + waiting.own, parties.items[0]);
    group_find_item(group, group->first + other.own, parties.items[1]);
    struct finding finding = finding_in(launch, BARRIER_DIVERGENCE, waiting.place);
    bool is_elsewhere = other.barrier && other.place != waiting.place;
    finding.parties = &parties;
    REPORT_FAULT(launch, waiting.place, other.place, finding,
                 "In %s, work-item %s reached the barrier at %s, but work-item %s of its group %s%s.",
                 launch->job->actor.name, name_point(parties.items[0], parties.dimensions).text,
                 name_place(waiting.place).text, name_point(parties.items[1], parties.dimensions).text,
                 is_elsewhere    ? "went to another, at "
                 : other.barrier ? "came to that line by another way"
                                 : "ended without it",
                 is_elsewhere ? name_place(other.place).text : "");
    group->is_lost = launch->has_local_disorder = true;
}

static void pass_barrier(struct group *group)
{
    if (group->highest_tick >= MAX_TICK && group->floor <= MAX_TICK && !getenv(NO_RACES_SETTING))
        REPORT_FAULT(group->launch, group->launch, NULL,
                     finding_in(group->launch, INCOMPLETE_CHECK, group->barrier_place),
                     "After %d barriers of %s, races within a group were no longer looked for.", MAX_TICK,
                     group->launch->job->actor.name);
    group->floor = group->highest_tick += group->highest_tick < UINT32_MAX / 2;
    if (group->fences & FENCES_LOCAL)
        group->local_floor = group->floor;
    if (group->fences & FENCES_GLOBAL)
        group->global_floor = group->floor;
    group->acquired = group->seen;
    group->near = group->local_turn;
    group->arrived = group->fences = 0;
}

void note_barrier(const struct launch_header *header, const struct access_site *site, uint64_t item, uint32_t barrier,
                  uint32_t fences)
{
    struct group *group = group_of(header, item);
    if (group->is_lost)
        return;
    if (!group->arrived) {
        group->barrier = barrier;
        group->barrier_place = place_of(site);
        group->first_arrival = own_id(item);
    } else if (barrier != group->barrier) {
        struct arrival first = {group->first_arrival, group->barrier, group->barrier_place};
        struct arrival later = {own_id(item), barrier, place_of(site)};
        report_divergence(group, first.barrier ? first : later, first.barrier ? later : first);
        return;
    }
    group->fences |= fences;
    if (++group->arrived == group->size)
        pass_barrier(group);
}

/* Atomics and fences */

static void raise_to(_Atomic uint32_t *word, uint32_t value)
{
    uint32_t old = *word;
    while (old < value && !atomic_compare_exchange_weak(word, &old, value))
        continue;
}

static _Atomic uint32_t *turn_at(struct roster *roster, uint64_t address)
{
    return &roster->turns[(address / sizeof(uint32_t) * UINT64_C(0x9E3779B97F4A7C15) >> 32) % TURN_SLOTS];
}

static struct member *member_of(struct group *group, uint32_t own)
{
    group->has_members = true;
    return &group->members[own];
}

static void set_tick(struct group *group, struct member *member, uint32_t tick)
{
    member->tick = (uint32_t)max_size(member->tick, min_size(tick, UINT32_MAX / 2));
    group->highest_tick = (uint32_t)max_size(group->highest_tick, member->tick);
}

static void acquire_seen(const struct group *group, struct member *member)
{
    member->acquired = member->seen;
    member->near = group->local_turn;
}

/* Local memory passes on what any of the group may have learned from global memory. */
static void acquire(struct group *group, uint32_t own, uint64_t address, uint32_t ordering)
{
    bool is_local = ordering & IN_LOCAL_MEMORY;
    atomic_thread_fence(memory_order_acquire); /* the kernel's load may be just volatile, and its turn is no older */
    uint32_t turn = is_local ? group->seen : *turn_at(group->launch->roster, address);
    if (is_local ? !group->local_turn : !turn)
        return;
    struct member *member = member_of(group, own);
    member->seen = (uint32_t)max_size(member->seen, turn);
    group->seen = (uint32_t)max_size(group->seen, turn);
    if (ordering & ACQUIRES)
        acquire_seen(group, member);
}

/* The work-item's next atomic publishes what it has done so far, and what it knows its group to have done. */
static void release(struct group *group, uint32_t own)
{
    struct member *member = member_of(group, own);
    member->released = group_tick(group, own) + 1;
    member->group_released = (uint32_t)max_size(group->floor, group->sub_group_floors[member->sub_group]);
}

/* Returns the holder's turn. */
static uint32_t record_release(struct roster *roster, uint32_t number, uint32_t floor)
{
    if (!roster->releases) {
        LOCKED();
        if (!roster->releases)
            roster->releases = store_take(roster->count * sizeof *roster->releases);
    }
    struct release *own = &roster->releases[number - roster->first];
    if (floor > own->floor)
        atomic_store_explicit(&own->floor, floor, memory_order_release);
    if (!own->turn)
        atomic_store_explicit(&own->turn, ++roster->last_turn, memory_order_release);
    return own->turn;
}

/* In OpenCL C 1.x a barrier is also a fence. */
static void publish(struct group *group, uint32_t own, uint64_t address, uint32_t ordering)
{
    struct roster *roster = group->launch->roster;
    const struct member *member = &group->members[own];
    uint32_t floor = (uint32_t)max_size(member->group_released, ordering & IN_LOCAL_MEMORY ? 0 : group->global_floor);
    if (!member->released && !floor)
        return;
    size_t turn = floor ? record_release(roster, group->first + roster->per_group - 1, floor) : 0;
    turn = max_size(turn, record_release(roster, group->first + own, member->released));
    turn = max_size(turn, group->local_turn);
    if (ordering & IN_LOCAL_MEMORY)
        group->local_turn = (uint32_t)turn;
    else
        raise_to(turn_at(roster, address), (uint32_t)max_size(turn, max_size(member->seen, group->acquired)));
}

static void fence(struct group *group, uint32_t own, uint32_t ordering, uint32_t fences)
{
    struct member *member = member_of(group, own);
    if (ordering & ACQUIRES)
        acquire_seen(group, member);
    if (ordering & RELEASES) {
        release(group, own);
        set_tick(group, member, member->released);
        group->fences |= fences; /* it makes up for a flag that the next barrier lacks */
    }
}

/* All of a sub-group have been here before any goes on. */
static void pass_sub_group_barrier(struct group *group, uint32_t own, uint32_t sub_group)
{
    struct member *member = member_of(group, own);
    member->sub_group = (uint32_t)min_size(sub_group + 1, group->size);
    set_tick(group, member, (uint32_t)max_size(member->tick, group->floor) + 1);
    uint32_t *floor = &group->sub_group_floors[member->sub_group];
    *floor = (uint32_t)max_size(*floor, member->tick);
    group->acquired = group->seen;
    group->near = group->local_turn;
}

void note_ordering(const struct launch_header *header, uint64_t item, enum ordering_event event, uint32_t ordering,
                   uint64_t detail)
{
    struct group *group = group_of(header, item);
    uint32_t own = own_id(item);
    if (group->is_lost)
        return;
    switch (event) {
    case BEFORE_ATOMIC: /* the access is judged before it acquires, since it might as well have come first */
        if (ordering & WITHIN_GROUP)
            member_of(group, own)->is_narrow = true;
        if (ordering & RELEASES)
            release(group, own);
        publish(group, own, detail, ordering);
        break;
    case AFTER_ATOMIC:
        acquire(group, own, detail, ordering);
        group->members[own].is_narrow = false;
        if (ordering & RELEASES)
            set_tick(group, &group->members[own], group->members[own].released);
        break;
    case AT_FENCE:
        fence(group, own, ordering, (uint32_t)detail);
        break;
    case AT_SUB_GROUP_BARRIER:
        pass_sub_group_barrier(group, own, (uint32_t)detail);
        break;
    }
}

static bool has_released(const struct release *holder, uint32_t acquired)
{
    uint32_t turn = holder->turn;
    return turn && turn <= acquired;
}

bool group_has_synchronized(const struct group *group, uint32_t own, union stamp earlier, bool was_atomic)
{
    const struct member *member = &group->members[own];
    uint32_t other = earlier.item - group->first;
    if (member->sub_group && other < group->size && group->members[other].sub_group == member->sub_group &&
        earlier.tick < group->sub_group_floors[member->sub_group])
        return true;
    uint32_t acquired = (uint32_t)max_size(member->acquired, group->acquired);
    if (other < group->launch->roster->per_group)
        acquired = (uint32_t)max_size(acquired, max_size(member->near, group->near));
    if (!acquired)
        return false;
    const struct roster *roster = group->launch->roster;
    uint32_t index = earlier.item - roster->first;
    const struct release *by_item = &roster->releases[index];
    const struct release *by_group = &roster->releases[round_up(index + 1, roster->per_group) - 1];
    /* The atomic that follows a fence is not released by it, but programs do count on that when they reset a counter.
     */
    return (has_released(by_item, acquired) && (was_atomic || earlier.tick < by_item->floor)) ||
           (has_released(by_group, acquired) && earlier.tick < by_group->floor);
}
