/* Sub-group functions in random control flow. A kernel is a tree of statements, which is printed as OpenCL C and also
 * walked with a mask of work-items for the expected values. */
#include "direct.h"

enum { GROUPS = 2, MOST_ITEMS = 96, TABLE = 64, STATEMENTS = 14, DEEPEST = 3, FUEL = 12 };

/* A LOOP counts its rounds. The next two have nothing to set up, and go on while they like and the item has fuel. */
enum kind { CALL, IF, LOOP, WHILE, DO, BREAK, CONTINUE, RETURN, SPIN, EXCHANGE };
/* What a condition or a loop's length goes by. Nothing shows the compiler that the last is the same for all. */
enum basis { BY_VALUE, BY_LANE, BY_SUB_GROUP, BY_GROUP };
enum function { ADD, BALLOT, FIRST, PREFIX_MAX, CLUSTER_XOR, SHUFFLE, WIDE_SHUFFLE, FUNCTIONS };

struct statement {
    enum kind kind;
    enum basis source;
    uint32_t key;
    struct statement *body, *otherwise, *next;
};

struct maker {
    uint64_t random;
    int left;
    bool has_barriers, has_returns;
    struct text source;
};

static const char *const functions[FUNCTIONS] = {
    [ADD] = "sub_group_non_uniform_reduce_add(x)",
    [BALLOT] = "sub_group_ballot(x & 16).x",
    [FIRST] = "sub_group_broadcast_first(x)",
    [PREFIX_MAX] = "sub_group_non_uniform_scan_exclusive_max(x)",
    [CLUSTER_XOR] = "sub_group_clustered_reduce_xor(x, 4)",
    [SHUFFLE] = "sub_group_shuffle(x, partner(x))",
    [WIDE_SHUFFLE] = "(uint)(sub_group_shuffle((ulong)x << 20, partner(x)) >> 20)",
};

static const char *const sources[] = {[BY_VALUE] = "x >> 7",
                                      [BY_LANE] = "get_sub_group_local_id()",
                                      [BY_SUB_GROUP] = "get_sub_group_id()",
                                      [BY_GROUP] = "get_group_id(0) + zeros[id]"};

static const char *drawn(enum basis source, uint32_t key)
{
    return formatted("table[(%s) + %uU & %d]", sources[source], key, TABLE - 1);
}

static struct statement *make_statements(struct maker *maker, int depth, bool in_loop, bool together);

static void make_compound(struct maker *maker, struct statement *made, int depth, bool in_loop, bool together)
{
    made->source = together && maker->has_barriers && made->key & 1 << 20 ? BY_GROUP : made->key / 7 % BY_GROUP;
    together &= made->source == BY_GROUP;
    if (made->kind == WHILE || made->kind == DO) {
        const char *test = formatted("while (%s %% 3 && fuel && fuel--)", drawn(BY_VALUE, made->key));
        text_printf(&maker->source, "%s {\n", made->kind == DO ? "do" : test);
        made->body = make_statements(maker, depth + 1, true, false);
        text_printf(&maker->source, "} %s;\n", made->kind == DO ? test : "");
        return;
    }
    if (made->kind == LOOP) {
        text_printf(&maker->source, "for (uint n = %s %% 4; n--;) {\n", drawn(made->source, made->key));
        made->body = make_statements(maker, depth + 1, !together, together);
    } else {
        text_printf(&maker->source, "if (%s & 1 || %s %% 3 == 0) {\n", drawn(made->source, made->key),
                    drawn(made->source, made->key >> 8));
        made->body = make_statements(maker, depth + 1, in_loop, together);
        text_printf(&maker->source, "} else {\n");
        made->otherwise = made->key & 1 << 21 ? make_statements(maker, depth + 1, in_loop, together) : NULL;
    }
    text_printf(&maker->source, "}\n");
}

/* A jump has a condition of its own, so that no call lies on the way out of a loop, where rounds may be merged. */
static struct statement *make_statements(struct maker *maker, int depth, bool in_loop, bool together)
{
    static const enum kind kinds[] = {CALL, CALL,  IF,       IF,     LOOP, LOOP,     WHILE,   DO,
                                      DO,   BREAK, CONTINUE, RETURN, SPIN, EXCHANGE, EXCHANGE};
    static const char *const jumps[] = {[BREAK] = "break", [CONTINUE] = "continue", [RETURN] = "return"};
    struct statement *made = test_memory(sizeof *made);
    enum kind kind = kinds[next_random(&maker->random) % COUNT_OF(kinds)];
    bool allowed = kind >= IF && kind <= DO            ? depth < DEEPEST && maker->left > 0
                   : kind == BREAK || kind == CONTINUE ? in_loop
                   : kind == RETURN                    ? maker->has_returns
                                                       : kind != EXCHANGE || (together && maker->has_barriers);
    *made = (struct statement){.kind = allowed ? kind : CALL, .key = next_random(&maker->random)};
    maker->left--;
    if (made->kind >= IF && made->kind <= DO)
        make_compound(maker, made, depth, in_loop, together);
    else if (made->kind == CALL)
        text_printf(&maker->source, "x = x * 5 + %s;\n", functions[made->key % FUNCTIONS]);
    else if (made->kind == SPIN) /* long enough for a sub-group to pause on the CPU */
        text_printf(&maker->source, "for (uint n = x %% 5 * 70; n--;) x += 1 + ((volatile global uint *)zeros)[id];\n");
    else if (made->kind == EXCHANGE)
        text_printf(&maker->source, "shared[id] = x; barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "x += shared[(id + 21) %% items]; barrier(CLK_LOCAL_MEM_FENCE);\n");
    else
        text_printf(&maker->source, "x = x * 3 + 1; if (%s %% 5 == 0) { *out = x; %s; }\n", drawn(BY_VALUE, made->key),
                    jumps[made->kind]);
    if (maker->left > 0 && (!depth || next_random(&maker->random) % 3))
        made->next = make_statements(maker, depth, in_loop, together);
    return made;
}

/* The oracle */

typedef unsigned __int128 item_set;

struct oracle {
    const uint32_t *table;
    unsigned width, items, group;
    uint32_t x[MOST_ITEMS], shared[MOST_ITEMS], burnt[MOST_ITEMS];
    item_set broken, continuing;
};

/* With the item as `i`. */
#define FOR_ITEMS(set)                        \
    for (unsigned i = 0; i < MOST_ITEMS; i++) \
        if ((set) >> i & 1)

static uint32_t draw(const struct oracle *oracle, unsigned item, enum basis source, uint32_t key)
{
    uint32_t values[] = {oracle->x[item] >> 7, item % oracle->width, item / oracle->width, oracle->group};
    return oracle->table[(values[source] + key) % TABLE];
}

/* `x` starts at the sub-group's first lane. */
static uint32_t result_for(enum function function, const uint32_t *x, uint32_t active, unsigned lane)
{
    unsigned partner = active >> x[lane] % 32 & 1 ? x[lane] % 32 : lane;
    if (function == FIRST || function == SHUFFLE || function == WIDE_SHUFFLE)
        return x[function == FIRST ? (unsigned)__builtin_ctz(active) : partner];
    uint32_t result = 0;
    FOR_ITEMS((item_set)active)
    {
        if (function == ADD)
            result += x[i];
        else if (function == BALLOT)
            result |= (x[i] >> 4 & 1) << i;
        else if (function == PREFIX_MAX && i < lane && x[i] > result)
            result = x[i];
        else if (function == CLUSTER_XOR && i / 4 == lane / 4)
            result ^= x[i];
    }
    return result;
}

static void call(struct oracle *oracle, enum function function, item_set set)
{
    const struct oracle before = *oracle;
    FOR_ITEMS(set)
    {
        unsigned first = i - i % oracle->width;
        uint32_t active = (uint32_t)(set >> first & (((item_set)1 << oracle->width) - 1));
        oracle->x[i] = before.x[i] * 5 + result_for(function, before.x + first, active, i - first);
    }
}

static item_set walk(struct oracle *oracle, const struct statement *statement, item_set set);

static bool goes_on(struct oracle *oracle, const struct statement *loop, unsigned item, uint32_t round, uint32_t rounds)
{
    if (loop->kind == LOOP)
        return round < rounds;
    return (loop->kind == DO && !round) ||
           (draw(oracle, item, BY_VALUE, loop->key) % 3 && oracle->burnt[item]++ < FUEL);
}

static item_set walk_loop(struct oracle *oracle, const struct statement *loop, item_set set)
{
    uint32_t rounds[MOST_ITEMS] = {0};
    FOR_ITEMS(set) rounds[i] = draw(oracle, i, loop->source, loop->key) % 4;
    item_set outer_broken = oracle->broken, outer_continuing = oracle->continuing;
    oracle->broken = 0;
    for (uint32_t round = 0; set; round++) {
        FOR_ITEMS(set) oracle->broken |= (item_set)!goes_on(oracle, loop, i, round, rounds[i]) << i;
        oracle->continuing = 0;
        set = walk(oracle, loop->body, set & ~oracle->broken);
        set |= oracle->continuing;
    }
    set = oracle->broken;
    oracle->broken = outer_broken;
    oracle->continuing = outer_continuing;
    return set;
}

static item_set walk_if(struct oracle *oracle, const struct statement *statement, item_set set)
{
    item_set taken = 0;
    FOR_ITEMS(set)
    {
        if (draw(oracle, i, statement->source, statement->key) & 1 ||
            draw(oracle, i, statement->source, statement->key >> 8) % 3 == 0)
            taken |= (item_set)1 << i;
    }
    item_set rest = walk(oracle, statement->body, taken);
    return rest | walk(oracle, statement->otherwise, set & ~taken);
}

static item_set walk_jump(struct oracle *oracle, const struct statement *jump, item_set set)
{
    item_set taken = 0;
    FOR_ITEMS(set)
    {
        oracle->x[i] = oracle->x[i] * 3 + 1;
        taken |= (item_set)(draw(oracle, i, BY_VALUE, jump->key) % 5 == 0) << i;
    }
    oracle->broken |= jump->kind == BREAK ? taken : 0;
    oracle->continuing |= jump->kind == CONTINUE ? taken : 0;
    return set & ~taken;
}

/* Returns the work-items that come out at the end. */
static item_set walk(struct oracle *oracle, const struct statement *statement, item_set set)
{
    for (; statement; statement = statement->next) {
        if (statement->kind == CALL) {
            call(oracle, statement->key % FUNCTIONS, set);
        } else if (statement->kind == SPIN) {
            FOR_ITEMS(set) oracle->x[i] += oracle->x[i] % 5 * 70;
        } else if (statement->kind == EXCHANGE) {
            FOR_ITEMS(set) oracle->shared[i] = oracle->x[i];
            FOR_ITEMS(set) oracle->x[i] += oracle->shared[(i + 21) % oracle->items];
        } else {
            set = (statement->kind == IF   ? walk_if
                   : statement->kind <= DO ? walk_loop
                                           : walk_jump)(oracle, statement, set);
        }
    }
    return set;
}

/* The tests */

struct trial {
    uint64_t seed;
    const char *source;
    size_t local[3];
    const uint32_t *table;
    uint32_t want[GROUPS * MOST_ITEMS], got[GROUPS * MOST_ITEMS], zeros[MOST_ITEMS];
};

/* Only the CPU forgives every return before a barrier. */
static struct trial make_trial(uint64_t seed, unsigned width, bool forgives)
{
    static const size_t shapes[][3] = {{5, 3, 3}, {64, 1, 1}, {32, 3, 1}, {71, 1, 1}, {8, 4, 2}, {3, 1, 1}, {24, 2, 1}};
    struct trial trial = {.seed = seed, .table = (uint32_t *)noise(TABLE * sizeof(uint32_t), seed)};
    memcpy(trial.local, shapes[seed % COUNT_OF(shapes)], sizeof trial.local);
    unsigned items = (unsigned)(trial.local[0] * trial.local[1] * trial.local[2]);
    struct maker maker = {seed, STATEMENTS, .has_barriers = seed % 2, .has_returns = seed % 2 == 0 || forgives};
    text_printf(&maker.source,
                "uint partner(uint x) { return sub_group_ballot(1).x >> x & 1 ? x %% 32 : get_sub_group_local_id(); }\n"
                "__attribute__((intel_reqd_sub_group_size(%u)))\n"
                "kernel void k(global uint *out, global const uint *table, global const uint *zeros) {\n"
                "local uint shared[%d];\n"
                "uint id = get_local_linear_id(), items = %u, fuel = %d, x = (id + get_group_id(0)) * 2654435761U;\n"
                "out += get_group_id(0) * items + id; shared[id] = 0;\n",
                width, MOST_ITEMS, items, FUEL);
    const struct statement *statements = make_statements(&maker, 0, false, true);
    trial.source = formatted("%s*out = x;\n}\n", text_string(&maker.source));
    text_free(&maker.source);
    for (unsigned group = 0; group < GROUPS; group++) {
        struct oracle oracle = {.table = trial.table, .width = width, .items = items, .group = group};
        for (unsigned i = 0; i < items; i++)
            oracle.x[i] = (i + group) * 2654435761U;
        walk(&oracle, statements, ((item_set)1 << items) - 1);
        memcpy(trial.want + group * items, oracle.x, items * sizeof *oracle.x);
    }
    return trial;
}

static void judge(const struct trial *trial)
{
    for (size_t i = 0; i < COUNT_OF(trial->want); i++)
        if (trial->got[i] != trial->want[i])
            test_fail(__FILE__, __LINE__, "seed %lu gives %u at %zu, not %u:\n%s", trial->seed, trial->got[i], i,
                      trial->want[i], trial->source);
}

TEST(sub_groups_follow_random_control_flow_in_each_kind_of_code)
{
    static const unsigned kinds[] = {0, VARIANT_SMALL_RANGE, VARIANT_TUNED}, widths[] = {16, 4, 32, 16, 8};
    for (struct seeds seeds = chosen_seeds(4); seeds.next < seeds.end; seeds.next++) {
        struct trial trial = make_trial(seeds.next, widths[seeds.next % COUNT_OF(widths)], true);
        unsigned flags = kinds[seeds.next % COUNT_OF(kinds)];
        run_kernel(build("-cl-std=CL3.0", trial.source),
                   (struct run){.groups = {GROUPS},
                                .local = {trial.local[0], trial.local[1], trial.local[2]},
                                .tuned = flags,
                                .flags = flags,
                                .args = {trial.got, trial.table, trial.zeros}});
        judge(&trial);
    }
}

DEVICE_TEST_ON(ON_CPU | ON_CUDA, sub_groups_follow_random_control_flow)
{
    for (struct seeds seeds = chosen_seeds(strcmp(device_kind, "cuda") ? 1 : 4); seeds.next < seeds.end; seeds.next++) {
        struct trial trial = make_trial(seeds.next, 32, false);
        cl_kernel kernel = make_kernel("-cl-std=CL3.0", trial.source);
        cl_mem out = make_buffer(CL_MEM_COPY_HOST_PTR, sizeof trial.got, trial.got);
        set_buffer(kernel, 0, out);
        set_buffer(kernel, 1, make_buffer(CL_MEM_COPY_HOST_PTR, TABLE * sizeof *trial.table, (void *)trial.table));
        set_buffer(kernel, 2, make_buffer(CL_MEM_COPY_HOST_PTR, sizeof trial.zeros, trial.zeros));
        const size_t *local = trial.local;
        OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, XYZ(GROUPS * local[0], local[1], local[2]), local,
                                  NO_EVENTS));
        read_buffer(out, 0, sizeof trial.got, trial.got);
        judge(&trial);
    }
}
