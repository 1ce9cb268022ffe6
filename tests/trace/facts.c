#include "facts.h"

static const char *facts = "";

void use_devices(const char *list)
{
    setenv("FERRY_DEVICES", list, 1);
    if (strstr(list, "cuda") && RUN_FERRY("info", "--devices", "cuda").status)
        test_skip("no GPU");
}

void read_reports(const char *folder)
{
    facts = EXPECT_STATUS(RUN("python3", build_path("tests/helpers/trace_facts.py"), folder), 0).out;
}

struct outcome read_reports_after(struct outcome outcome)
{
    read_reports(scratch_path("out"));
    return outcome;
}

const char *text_of(const char *name)
{
    const char *start = formatted("\n%s=", name), *found = strstr(facts, start);
    if (!found)
        test_fail(__FILE__, __LINE__, "%s is not among:%.6000s", name, facts);
    found += strlen(start);
    return formatted("%.*s", (int)strcspn(found, "\n"), found);
}

long long number_of(const char *name)
{
    char *end;
    const char *text = text_of(name);
    long long number = strtoll(text, &end, 10);
    EXPECT(*text && !*end);
    return number;
}
