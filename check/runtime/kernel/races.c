#include "check/runtime/kernel/races.h"

#include "check/runtime/kernel/access.h"
#include "check/runtime/kernel/fault.h"
#include "check/runtime/kernel/group.h"
#include "common/wait.h"

#include <stdio.h>
#include <string.h>

/* Each use has its own copy, in which the plane is a constant, and often the size. */
#define SPECIALIZED static inline __attribute__((always_inline))

/* What most accesses are judged by. It is passed by value, so that it stays in registers. */
struct viewpoint {
    size_t at, size;       /* in the history */
    uint32_t own;          /* the work-item's number */
    uint32_t first, count; /* the numbers of those that share the memory */
    uint32_t group_first, per_group;
    uint32_t floor; /* of the barriers that fence this kind of memory */
};

struct access {
    struct group *group;
    const struct access_site *site;
    uint32_t own; /* the work-item's linear id */
    union stamp stamp;
    struct history *history;
    size_t at, size; /* in the history */
    uint64_t data;
    /* For a report. */
    const struct reach *reach; /* NULL for local memory and variables */
    size_t offset;
};

/* It acquires for the accesses that take no lock: they must see every write that came before a stamp that they find. */
static inline union stamp load_stamp(const _Atomic uint64_t *cell)
{
    return (union stamp){.bits = atomic_load_explicit(cell, memory_order_acquire)};
}

static inline void store_stamp(_Atomic uint64_t *cell, union stamp stamp)
{
    atomic_store_explicit(cell, stamp.bits, memory_order_release);
}

static inline void *plane_of(struct history *history, enum plane plane)
{
    void *cells = atomic_load_explicit(&history->planes[plane], memory_order_acquire);
    return cells ? cells : history_add_plane(history, plane);
}

static const struct source_place *place_at(const struct access *access, union stamp stamp)
{
    return &access->site->places[stamp.place];
}

static inline bool is_in_group(const struct group *group, union stamp stamp)
{
    return stamp.item - group->first < group->launch->roster->per_group;
}

/* Whether it is another work-item's access in this launch, and nothing puts it first. */
SPECIALIZED bool is_concurrent(const struct access *access, struct viewpoint view, union stamp earlier)
{
    if (earlier.item - view.first >= view.count || earlier.item == view.own ||
        (earlier.item - view.group_first < view.per_group && earlier.tick < view.floor))
        return false;
    return !access->group->has_members ||
           !group_has_synchronized(access->group, access->own, earlier, place_at(access, earlier)->mode & SITE_ATOMIC);
}

/* Reports */

static struct identity object_of(const struct access *access)
{
    const struct access_site *site = access->site;
    if (access->reach)
        return access->reach->identity;
    if (!(site->mode & SITE_LOCAL))
        return (struct identity){"a program variable", .size = site->variable_size};
    if (site->origin >= 0)
        return (struct identity){"a local argument",
                                 .size = access->group->launch->checks.arguments[site->origin].size};
    return (struct identity){site->variable_size ? "a local variable" : "local memory", .size = site->variable_size};
}

struct deed {
    char text[320];
};

static struct deed name_deed(const struct parties *parties, size_t party, const struct source_place *place)
{
    struct deed deed;
    unsigned mode = place->mode;
    snprintf(deed.text, sizeof deed.text, "%s%s by %swork-item %s at %s", mode & SITE_ATOMIC ? "an atomic " : "a ",
             mode & SITE_WRITES ? "write" : "read", mode & SITE_ASYNC ? "an asynchronous copy in the group of " : "",
             name_point(parties->items[party], parties->dimensions).text, name_place(place).text);
    return deed;
}

static bool is_across_barrier(const struct access *access, union stamp earlier)
{
    return is_in_group(access->group, earlier) && earlier.tick < access->group->floor;
}

static const char *explain(const struct access *access, enum kind kind, union stamp earlier)
{
    if (kind == SAME_VALUE_RACE)
        return "All that wrote stored the same value.";
    if (is_across_barrier(access, earlier))
        return access->site->mode & SITE_LOCAL ? "The barrier between them lacks CLK_LOCAL_MEM_FENCE."
                                               : "The barrier between them lacks CLK_GLOBAL_MEM_FENCE.";
    return access->site->mode & place_at(access, earlier)->mode & SITE_ATOMIC
               ? "The scope of one does not include the other's group."
               : "Nothing puts them in order.";
}

/* The later line comes first, so that two lines make one finding whichever runs first. */
static void report_first_time(const struct access *access, union stamp earlier, struct finding finding)
{
    const struct group *group = access->group;
    const struct source_place *places[] = {place_of(access->site), place_at(access, earlier)};
    uint32_t numbers[] = {access->stamp.item, earlier.item};
    size_t first = places[1]->line > places[0]->line;
    struct parties parties = {group->header->dimensions, .other_file = places[!first]->file,
                              .other_line = places[!first]->line};
    group_find_item(group, numbers[first], parties.items[0]);
    group_find_item(group, numbers[!first], parties.items[1]);
    finding.kernel_file = places[first]->file;
    finding.kernel_line = places[first]->line;
    finding.parties = &parties;

    LOCKED();
    char offset[40] = "";
    if (!is_empty(finding.bytes))
        snprintf(offset, sizeof offset, "byte %zu of ", finding.bytes.from);
    if (access->site->mode & SITE_LOCAL && finding.kind != SAME_VALUE_RACE)
        group->launch->has_local_disorder = true;
    fault_remember(group->launch, access->site, places[1], finding.kind,
                   report(finding, "In %s, %s and %s meet in %s%s. %s", group->launch->job->actor.name,
                          name_deed(&parties, 0, places[first]).text, name_deed(&parties, 1, places[!first]).text,
                          offset, name_of(finding.object), explain(access, finding.kind, earlier)));
}

/* `bytes` count from the start of the access. */
__attribute__((noinline)) static void report_race(const struct access *access, union stamp earlier, struct range bytes,
                                                  bool is_harmless)
{
    const struct group *group = access->group;
    /* Widely used kernels count on a barrier for local memory to order global memory too, which it does on GPUs. */
    bool has_local_fence = is_in_group(group, earlier) && earlier.tick < group->local_floor;
    enum kind kind = is_harmless ? SAME_VALUE_RACE : has_local_fence ? MISSING_GLOBAL_FENCE : WORK_ITEM_RACE;
    struct identity object = object_of(access);
    struct finding finding = finding_in(group->launch, kind, place_of(access->site));
    finding.object = &object;
    if (object.size)
        finding.bytes = range_at(access->offset + bytes.from, size_of(bytes));
    if (!fault_repeats(group->launch, access->site, place_at(access, earlier), &finding))
        report_first_time(access, earlier, finding);
}

/* Judging */

static inline uint8_t stored_byte(const struct access *access, size_t index)
{
    return access->site->mode & SITE_INDIRECT ? ((const uint8_t *)access->data)[index]
                                              : (uint8_t)(access->data >> index % sizeof access->data * 8);
}

static bool stores_same(const struct access *access, struct range bytes)
{
    const uint8_t *values = access->history->planes[VALUES];
    for (size_t i = bytes.from; i < bytes.to; i++)
        if (values[access->at + i] != stored_byte(access, i))
            return false;
    return true;
}

static struct range bytes_of_cell(const struct access *access, enum plane plane, size_t cell)
{
    struct range bytes = overlap_of(range_at(cell << plane_shift(plane), (size_t)1 << plane_shift(plane)),
                                    range_at(access->at, access->size));
    return range_at(bytes.from - access->at, size_of(bytes));
}

static inline bool is_plain_write(unsigned mode)
{
    return (mode & (SITE_WRITES | SITE_ATOMIC)) == SITE_WRITES;
}

/* A loop around a compare-and-exchange starts from a plain read, which may be out of date without harm. */
static bool may_meet(const struct access *access, union stamp earlier)
{
    unsigned own = access->site->mode, other = place_at(access, earlier)->mode;
    if (own & other & SITE_ATOMIC)
        return is_in_group(access->group, earlier) || (!access->stamp.flag && !earlier.flag);
    return (own | other) & SITE_COMPARES && !is_plain_write(own) && !is_plain_write(other);
}

__attribute__((noinline)) static void judge(struct access *access, enum plane plane, size_t cell, union stamp earlier)
{
    struct range bytes = bytes_of_cell(access, plane, cell);
    unsigned mode = access->site->mode;
    if (plane > BYTE_WRITES) {
        if (!may_meet(access, earlier))
            report_race(access, earlier, bytes, is_plain_write(mode) && access->stamp.flag && plane < WORD_ATOMICS);
    } else if (is_plain_write(mode)) {
        access->stamp.flag = stores_same(access, bytes);
        report_race(access, earlier, bytes, access->stamp.flag);
    } else {
        report_race(access, earlier, bytes, earlier.flag && !(mode & SITE_WRITES));
    }
}

SPECIALIZED struct range cells_of(struct viewpoint view, enum plane plane)
{
    size_t unit = (size_t)1 << plane_shift(plane);
    return range_at(view.at / unit, divide_up(view.at % unit + view.size, unit));
}

SPECIALIZED void look_back(struct access *access, struct viewpoint view, enum plane plane)
{
    const _Atomic uint64_t *cells = atomic_load_explicit(&access->history->planes[plane], memory_order_acquire);
    if (!cells)
        return;
    for (size_t i = 0, cell = cells_of(view, plane).from; i < size_of(cells_of(view, plane)); i++, cell++) {
        union stamp earlier = load_stamp(&cells[cell]);
        if (is_concurrent(access, view, earlier))
            judge(access, plane, cell, earlier);
        else if (plane <= BYTE_WRITES && earlier.flag && earlier.item == view.own &&
                 is_plain_write(access->site->mode)) /* it may repeat the value on which all agree */
            access->stamp.flag = stores_same(access, bytes_of_cell(access, plane, cell));
    }
}

/* Remembering */

SPECIALIZED void replace(const struct access *access, struct viewpoint view, enum plane plane)
{
    _Atomic uint64_t *cells = plane_of(access->history, plane);
    for (size_t i = 0, cell = cells_of(view, plane).from; i < size_of(cells_of(view, plane)); i++, cell++)
        store_stamp(&cells[cell], access->stamp);
}

/* A later write must meet one of the two, whoever makes it: so they are best from two groups. */
SPECIALIZED bool adds_nothing(const struct access *access, struct viewpoint view, union stamp first, union stamp second)
{
    if (first.item - view.group_first < view.per_group)
        return is_concurrent(access, view, second);
    uint32_t distance = first.item > second.item ? first.item - second.item : second.item - first.item;
    return second.item - view.group_first < view.per_group ||
           (second.item - view.first < view.count && distance >= view.per_group);
}

/* For accesses that may take place side by side: which of a cell's two stamps this one replaces, or NULL. */
SPECIALIZED _Atomic uint64_t *slot_for(const struct access *access, struct viewpoint view, enum plane plane,
                                       size_t cell)
{
    _Atomic uint64_t *cells = plane_of(access->history, plane);
    union stamp first = load_stamp(&cells[cell]);
    if (!is_concurrent(access, view, first))
        return &cells[cell];
    _Atomic uint64_t *others = plane_of(access->history, plane + 1);
    return adds_nothing(access, view, first, load_stamp(&others[cell])) ? NULL : &others[cell];
}

SPECIALIZED bool has_slot(const struct access *access, struct viewpoint view, enum plane plane)
{
    for (size_t i = 0, cell = cells_of(view, plane).from; i < size_of(cells_of(view, plane)); i++, cell++)
        if (slot_for(access, view, plane, cell))
            return true;
    return false;
}

SPECIALIZED void add(const struct access *access, struct viewpoint view, enum plane plane)
{
    for (size_t i = 0, cell = cells_of(view, plane).from; i < size_of(cells_of(view, plane)); i++, cell++) {
        _Atomic uint64_t *slot = slot_for(access, view, plane, cell);
        if (slot)
            store_stamp(slot, access->stamp);
    }
}

SPECIALIZED void keep_values(const struct access *access, struct viewpoint view)
{
    uint8_t *values = (uint8_t *)plane_of(access->history, VALUES) + view.at;
    if (access->site->mode & SITE_INDIRECT)
        memcpy(values, (const void *)access->data, view.size);
    else if (view.size == WORD)
        memcpy(values, &access->data, WORD);
    else
        for (size_t i = 0; i < view.size; i++)
            values[i] = stored_byte(access, i);
}

SPECIALIZED bool is_in_words(struct viewpoint view)
{
    return (view.at | view.size) % WORD == 0;
}

SPECIALIZED bool leaves_stamp(const struct access *access, struct viewpoint view)
{
    unsigned mode = access->site->mode;
    if (!(mode & SITE_WRITES))
        return is_in_words(view) ? has_slot(access, view, WORD_READS) : has_slot(access, view, BYTE_READS);
    return is_plain_write(mode) || (is_in_words(view) && has_slot(access, view, WORD_ATOMICS));
}

SPECIALIZED void remember(const struct access *access, struct viewpoint view)
{
    unsigned mode = access->site->mode;
    if (is_plain_write(mode)) {
        keep_values(access, view);
        is_in_words(view) ? replace(access, view, WORD_WRITES) : replace(access, view, BYTE_WRITES);
    } else if (!(mode & SITE_WRITES)) {
        is_in_words(view) ? add(access, view, WORD_READS) : add(access, view, BYTE_READS);
    } else if (is_in_words(view)) {
        add(access, view, WORD_ATOMICS);
    }
}

/* Checking */

__attribute__((noinline)) static void wait_for_lock(struct spin_lock *lock)
{
    for (uint64_t start = now(); lock->is_held || atomic_exchange(&lock->is_held, true);)
        relax(now() - start);
}

/* In rising order. */
SPECIALIZED void lock_cells(const struct access *access, struct viewpoint view)
{
    struct spin_lock *locks = (struct spin_lock *)plane_of(access->history, LOCKS) + cells_of(view, LOCKS).from;
    for (size_t i = 0; i < size_of(cells_of(view, LOCKS)); i++)
        if (atomic_exchange(&locks[i].is_held, true))
            wait_for_lock(&locks[i]);
}

SPECIALIZED void unlock_cells(const struct access *access, struct viewpoint view)
{
    struct spin_lock *locks = (struct spin_lock *)access->history->planes[LOCKS] + cells_of(view, LOCKS).from;
    for (size_t i = 0; i < size_of(cells_of(view, LOCKS)); i++)
        atomic_store_explicit(&locks[i].is_held, false, memory_order_release);
}

/* Looking back and leaving a stamp are one step, or two groups that met at the same instant would both see nothing.
 * Local memory has one thread, and so needs no lock. Nor does an access that leaves no stamp, like most to a word that
 * all groups read: the outcome is as if it had come before any write that it fails to see. */
SPECIALIZED void check(struct access *access, struct viewpoint view)
{
    unsigned mode = access->site->mode;
    bool has_place = !(access->site->number >> PLACE_BITS);
    bool needs_lock = !(mode & SITE_LOCAL) && leaves_stamp(access, view);
    if (needs_lock)
        lock_cells(access, view);
    look_back(access, view, WORD_WRITES);
    look_back(access, view, BYTE_WRITES);
    if (mode & SITE_WRITES) {
        look_back(access, view, WORD_READS);
        look_back(access, view, OTHER_WORD_READS);
        look_back(access, view, BYTE_READS);
        look_back(access, view, OTHER_BYTE_READS);
    }
    look_back(access, view, WORD_ATOMICS);
    look_back(access, view, OTHER_WORD_ATOMICS);
    if (has_place && (needs_lock || mode & SITE_LOCAL))
        remember(access, view);
    if (needs_lock)
        unlock_cells(access, view);
}

/* Finding the history */

/* The program's variables lie one after another in theirs. */
static bool find_variable(struct access *access, uintptr_t address)
{
    struct launch *launch = access->group->launch;
    size_t total = 0;
    for (const struct variable_span *span = access->site->variables; span->size; span++) {
        if (fits_within(address - span->address, access->size, span->size)) {
            access->history = &launch->variables;
            access->at = total + address - span->address;
        }
        total += round_up(span->size, WORD);
    }
    if (access->history && !launch->variables.size) {
        LOCKED();
        launch->variables.size = total;
    }
    return access->history;
}

/* False for private memory, for system SVM, and for an access that is out of bounds and so does not take place. */
static inline bool find_history(struct access *access, uintptr_t address)
{
    const struct access_site *site = access->site;
    struct launch *launch = access->group->launch;
    if (site->mode & SITE_LOCAL) {
        access->history = &access->group->local;
        access->at = address % LOCAL_SPAN;
        return access->size <= LOCAL_SPAN;
    }
    const struct reach *reach = site->origin >= 0                ? launch->arguments[site->origin].reach
                                : site->origin == ORIGIN_UNKNOWN ? find_reach(launch, address, access->size, site->mode)
                                                                 : NULL;
    if (!reach && site->origin == ORIGIN_UNKNOWN && launch->indirect)
        reach = admit(launch, address);
    if (!reach)
        return site->origin < 0 && find_variable(access, address);
    access->reach = reach;
    access->history = reach->history;
    access->offset = address - reach->address;
    access->at = reach->origin + access->offset;
    return reach->checked.may_race && fits_within(access->offset, access->size, reach->size);
}

void note_shared_access(const struct launch_header *header, const struct access_site *site, uint64_t item,
                        uint64_t address, uint64_t size, uint64_t data, uint64_t offset)
{
    struct group *group = group_of(header, item);
    uint32_t own = own_id(item), mode = site->mode;
    struct access access = {group, site, own, .size = size, .data = data, .offset = offset};
    if (group->is_lost || !size || !find_history(&access, address))
        return;
    const struct roster *roster = group->launch->roster;
    bool is_local = mode & SITE_LOCAL;
    struct viewpoint view = {.at = access.at,
                             .size = size,
                             .own = group->first + (mode & SITE_ASYNC ? roster->per_group - 1 : own),
                             .first = is_local ? group->first : roster->first,
                             .count = is_local ? roster->per_group : roster->count,
                             .group_first = group->first,
                             .per_group = roster->per_group,
                             .floor = is_local ? group->local_floor : group->global_floor};
    access.stamp = (union stamp){.item = view.own,
                                 .tick = min_size(group_tick(group, own), MAX_TICK),
                                 .place = site->number,
                                 .flag = mode & SITE_ATOMIC && group->members[own].is_narrow};
    if (size == WORD && view.at % WORD == 0) {
        view.at = view.at / WORD * WORD, view.size = WORD; /* for the compiler, which then drops the loops */
        check(&access, view);
    } else {
        check(&access, view);
    }
}
