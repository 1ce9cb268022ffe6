#include "base/machine.h"

#include "base/settings.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

static struct machine facts = {.name = "x86-64"};

/* Copies what follows `prefix` on the first line of the file that starts with it. */
static bool read_line(const char *path, const char *prefix, char *value, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = !strncmp(line, prefix, strlen(prefix));
    fclose(file);
    if (found) {
        const char *rest = line + strlen(prefix);
        rest += strspn(rest, " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

/* Up to two numbers from a control file. They are 0 where there is no limit ("max", -1 or no file). */
static void read_control(const char *group, const char *name, size_t numbers[2])
{
    char path[2 * PATH_MAX], line[64] = "", *rest;
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, name);
    read_line(path, "", line, sizeof line);
    numbers[0] = line[0] == '-' ? 0 : strtoull(line, &rest, 10);
    numbers[1] = numbers[0] ? strtoull(rest, NULL, 10) : 0;
}

static void apply_limits(size_t quota, size_t period, size_t memory)
{
    if (quota && period)
        facts.threads = (unsigned)min_size(facts.threads, divide_up(quota, period));
    if (memory)
        facts.memory = min_size(facts.memory, memory);
}

static void apply_cgroups(void)
{
    size_t cpu[2], period[2], memory[2];
    read_control("/cpu", "cpu.cfs_quota_us", cpu);
    read_control("/cpu", "cpu.cfs_period_us", period);
    read_control("/memory", "memory.limit_in_bytes", memory);
    apply_limits(cpu[0], period[0], memory[0]);

    /* In version 2, every group from this process's up to the root may set a limit. */
    char group[PATH_MAX] = "/";
    read_line("/proc/self/cgroup", "0::", group, sizeof group);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        read_control(group, "cpu.max", cpu);
        read_control(group, "memory.max", memory);
        apply_limits(cpu[0], cpu[1], memory[0]);
    }
}

static void find_facts(void)
{
    cpu_set_t allowed;
    long cores =
        sched_getaffinity(getpid(), sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    facts.threads = cores > 0 ? (unsigned)cores : 1;
    facts.memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    apply_cgroups();
    if (settings()->threads)
        facts.threads = (unsigned)min_size(settings()->threads, MAX_THREADS);

    long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    facts.cache = cache > 0 ? (size_t)cache : 8 * MIB;
    facts.vector_bytes = __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
    char megahertz[32] = "";
    read_line("/proc/cpuinfo", "cpu MHz", megahertz, sizeof megahertz);
    facts.megahertz = (unsigned)strtoul(megahertz, NULL, 10);
    read_line("/proc/cpuinfo", "model name", facts.name, sizeof facts.name);
}

const struct machine *machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_facts);
    return &facts;
}
