/* What work-items do to each other and to their own memory. helpers/work_items.cl has the twins and their findings. */
#include "check.h"
#include "common/util.h"

#define EXPECTATION "\n//! "

static struct outcome check_twins(const char *source, const char *mode, int status)
{
    setenv("TWINS_SOURCE", source, 1);
    return EXPECT_STATUS(RUN_FERRY("check", "--json=-", "--", CHECKED, "emulated", "twins_of_work_items", mode),
                         status);
}

static const char *up_to(const char *text, const char *ends)
{
    return formatted("%.*s", (int)strcspn(text, ends), text);
}

/* A number after @ counts from the comment's own line. */
static const char *with_places(const char *message, size_t line)
{
    const char *at = strchr(message, '@');
    if (!at)
        return message;
    char *rest;
    size_t later = strtoul(at + 1, &rest, 10);
    return formatted("%sprogram.cl:%s%s", up_to(message, "@"), later ? formatted("%zu", line + later) : "",
                     with_places(rest, line));
}

static bool is_about(const char *line, const char *kernel)
{
    return strstr(line, formatted("In kernel %s,", kernel)) || strstr(line, formatted(": Kernel %s ", kernel));
}

static bool has_finding(const char *report, const char *kernel, const char *kind, const char *message)
{
    for (const char *at = report; *at; at += strcspn(at, "\n") + 1) {
        const char *line = up_to(at, "\n");
        if (is_about(line, kernel) && !strncmp(line, kind, strlen(kind)) && strstr(line, message))
            return true;
    }
    return false;
}

/* Returns how many of them are findings rather than notes. */
static size_t expect_findings(const char *source, const char *report)
{
    size_t count = 0, line = 1;
    for (const char *at = source; (at = strchr(at, '\n')); at++) {
        line++;
        if (strncmp(at, EXPECTATION, strlen(EXPECTATION)) != 0)
            continue;
        const char *kind = up_to(at + strlen(EXPECTATION), ":");
        const char *message = with_places(up_to(strchr(at, ':') + 2, "\n"), line);
        const char *kernel = up_to(strstr(at, "TWINS(") + strlen("TWINS("), ")");
        if (!has_finding(report, kernel, kind, message))
            test_fail(__FILE__, __LINE__, "%s lacks '%s: %s' in:\n%s", kernel, kind, message, report);
        count += !strstr(kind, "note");
    }
    return count;
}

TEST(work_items_get_their_findings_and_their_twins_get_none)
{
    const char *source = read_file(build_path("tests/helpers/work_items.cl"));
    EXPECT_CONTAINS(check_twins(source, "right", 0).err, "ferry check: 0 findings, 0 notes\n");
    struct outcome wrong = check_twins(source, "wrong", 1);
    EXPECT_CONTAINS(wrong.out, "done\n");
    EXPECT_CONTAINS(wrong.err, formatted("ferry check: %zu findings,", expect_findings(source, wrong.err)));
    EXPECT_CONTAINS(wrong.out, "\"other\": {");
}

TEST(no_race_is_missed_between_groups_that_run_at_the_same_instant)
{
    static const struct {
        const char *statements;
        bool is_harmless;
    } meetings[] = {
        {"*a = own + 1;", false},
        {"*a = 1;", true},
        {"if (own) *a = 1; else sum += *a;", false},
        {"if (own) *a = 1; else *(global char *)a = 2;", false},
        {"if (own) *a = 1; else atomic_add(a, 2);", false},
        {"if (own) a[17] = 1; else vstore4((int4)2, 0, a + 14);", false},
    };
    for (size_t i = 0; i < COUNT_OF(meetings); i++) {
        setenv("MEETING", meetings[i].statements, 1);
        const char *report = RUN_FERRY("check", "--", CHECKED, "emulated", "groups_in_step").err;
        EXPECT_CONTAINS(report, "(4000 times)");
        EXPECT_CONTAINS(report, meetings[i].is_harmless ? "0 findings, 1 note\n" : "1 finding, 0 notes\n");
    }
}

TEST(the_switch_for_races_leaves_the_other_checks_on)
{
    const char *with = EXPECT_STATUS(RUN_FERRY("check", "--", CHECKED, "cpu", "race_and_divergence"), 1).err;
    EXPECT_CONTAINS(with, "ferry check: 2 findings,");
    EXPECT_CONTAINS(with, "work-item-race: In kernel k, a write by work-item (");
    const char *without =
        EXPECT_STATUS(RUN_FERRY("check", "--no-races", "--", CHECKED, "cpu", "race_and_divergence"), 1).err;
    EXPECT_CONTAINS(without, "ferry check: 1 finding,");
    EXPECT_CONTAINS(without, "reached the barrier at program.cl:3, but work-item (12, 22) of its group ended");
}

TEST(races_are_not_looked_for_if_none_of_their_kinds_is_chosen)
{
    EXPECT_CONTAINS(RUN_FERRY("check", "--kinds=out-of-bounds", "--", "env").out, "FERRY_CHECK_NO_RACES=1");
    EXPECT(!strstr(RUN_FERRY("check", "--kinds=same-value-race", "--", "env").out, "FERRY_CHECK_NO_RACES"));
}

/* The kinds of the findings with their buffers, sorted. Who meets whom first depends on the code at hand. */
static const char *findings_of_random_strides(uint64_t seed, const char *footprints)
{
    setenv("SEED", formatted("%zu", (size_t)seed), 1);
    setenv("FERRY_FOOTPRINTS", footprints, 1);
    const char *report = EXPECT_STATUS(RUN_FERRY("check", "--", CHECKED, "cpu", "random_strides"), 1).err;
    static const char *const kinds[] = {"work-item-race", "out-of-bounds", "uninitialized-read"};
    enum { MAX_BUFFERS = 1000 };
    bool found[MAX_BUFFERS][COUNT_OF(kinds)] = {{false}};
    for (const char *at = report; *at; at += strcspn(at, "\n") + 1) {
        const char *line = up_to(at, "\n"), *object = strstr(line, "of buffer ");
        for (size_t kind = 0; object && kind < COUNT_OF(kinds); kind++)
            found[strtoul(object + strlen("of buffer "), NULL, 10) % MAX_BUFFERS][kind] |=
                !strncmp(line, kinds[kind], strlen(kinds[kind]));
    }
    const char *list = "";
    for (size_t number = 0; number < MAX_BUFFERS; number++)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            list = found[number][kind] ? formatted("%s%s in %zu\n", list, kinds[kind], number) : list;
    return list;
}

TEST(findings_are_the_same_whether_or_not_footprints_spare_race_checks)
{
    for (struct seeds seeds = chosen_seeds(1); seeds.next < seeds.end; seeds.next++) {
        const char *in_full = findings_of_random_strides(seeds.next, "0");
        const char *spared = findings_of_random_strides(seeds.next, "1");
        EXPECT_CONTAINS(spared, in_full);
        EXPECT_CONTAINS(in_full, spared);
        EXPECT_CONTAINS(in_full, "work-item-race");
        EXPECT_CONTAINS(in_full, "out-of-bounds");
        EXPECT_CONTAINS(in_full, "uninitialized-read");
    }
}
