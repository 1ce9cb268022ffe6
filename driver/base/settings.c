#include "driver/base/settings.h"

#include "common/parse.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const fault_names[FAULT_KINDS] = {"none", "heap", "host", "pinned", "device", "thread", "stream"};

static bool parse_count(const char *text, void *field)
{
    size_t count;
    if (!take_number(&text, &count) || !at_end(text) || count < 1 || count > 1000000)
        return false;
    *(size_t *)field = count;
    return true;
}

static bool parse_switch(const char *text, void *field)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    int word = take_one_of(&text, words, COUNT_OF(words));
    if (word < 0 || !at_end(text))
        return false;
    *(bool *)field = word % 2;
    return true;
}

static bool parse_identity(const char *text, void *field)
{
    static const char *const words[] = {"ferry", "nvidia"};
    int word = take_one_of(&text, words, COUNT_OF(words));
    if (word < 0 || !at_end(text))
        return false;
    *(bool *)field = word;
    return true;
}

static bool parse_options(const char *text, void *field)
{
    return strlen(text) < PATH_MAX && memcpy(field, text, strlen(text) + 1);
}

static bool parse_injection(const char *text, void *field)
{
    struct injection injection;
    int kind = take_one_of(&text, fault_names, FAULT_KINDS);
    if (kind < 0 || !take(&text, ":") || !take_number(&text, &injection.first))
        return false;
    injection.kind = kind;
    injection.onwards = take(&text, "+");
    if (!at_end(text))
        return false;
    *(struct injection *)field = injection;
    return true;
}

#define EXPECTED_SWITCH "1 or 0 (or on, off, yes, no, true, false)"
#define FIELD(name) offsetof(struct settings, name)

static const struct setting {
    const char *name;
    bool (*parse)(const char *text, void *field);
    size_t field;
    const char *expected;
} table[] = {
    {"FERRY_DEVICES", parse_devices, FIELD(devices), EXPECTED_DEVICES},
    {"FERRY_MEMORY_LIMIT", parse_size, FIELD(memory_limit), "a size such as 256M or 1.5 GiB"},
    {"FERRY_THREADS", parse_count, FIELD(threads), "a whole number from 1 up"},
    {"FERRY_FOOTPRINTS", parse_switch, FIELD(footprints), EXPECTED_SWITCH},
    {"FERRY_LOG", parse_switch, FIELD(log), EXPECTED_SWITCH},
    {"FERRY_IDENTITY", parse_identity, FIELD(nvidia_identity), "ferry or nvidia"},
    {"FERRY_CACHE_DIR", parse_path, FIELD(cache_directory), "a shorter path"},
    {"FERRY_CACHE_LIMIT", parse_size, FIELD(cache_limit), "a size such as 256M or 1.5 GiB"},
    {"FERRY_COMPILE_SECONDS", parse_count, FIELD(compile_seconds), "a whole number from 1 up"},
    {"FERRY_BUILD_OPTIONS", parse_options, FIELD(build_options), "fewer options"},
    {"FERRY_PERF_MAP", parse_switch, FIELD(perf_map), EXPECTED_SWITCH},
    {"FERRY_JITTER", parse_count, FIELD(jitter_seed), "a whole number from 1 to 1000000"},
    {"FERRY_PIECE_SIZE", parse_size, FIELD(piece_size), "a size such as 4K or 16 MiB"},
    {"FERRY_INJECT", parse_injection, FIELD(injection), "heap, host, pinned, device, thread or stream, then :N or :N+"},
    {"FERRY_TRACE_DIR", parse_path, FIELD(trace_directory), "a shorter path"},
    {"FERRY_TRACE_HASH", parse_switch, FIELD(trace_hashes), EXPECTED_SWITCH},
};

const char *settings_parse(struct settings *into, const char *name, const char *value)
{
    for (const struct setting *row = table; row < table + COUNT_OF(table); row++)
        if (!strcmp(row->name, name))
            return at_end(value) || row->parse(value, (char *)into + row->field) ? NULL : row->expected;
    return "the name of a setting";
}

static struct settings current = {
    .devices = {{DEVICE_CUDA, DEVICE_CPU}, 2},
    .footprints = true,
    .cache_limit = GIB,
    .compile_seconds = 300,
    .piece_size = DEFAULT_PIECE_SIZE,
};

static void read_environment(void)
{
    for (const struct setting *row = table; row < table + COUNT_OF(table); row++) {
        const char *value = secure_getenv(row->name);
        const char *expected = value ? settings_parse(&current, row->name, value) : NULL;
        if (expected)
            fprintf(stderr, "ferry: %s=%.80s is ignored: expected %s\n", row->name, value, expected);
    }
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &current;
}
