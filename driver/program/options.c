#include "driver/program/options.h"

#include "abi/debugging.h"
#include "abi/protocol.h"
#include "common/wire.h"
#include "driver/base/settings.h"
#include "driver/program/compiler.h"

#include <string.h>

#define ANYWHERE (FOR_COMPILING | FOR_LINKING)

static const struct flag {
    const char *name;
    unsigned uses;
    bool for_clang;        /* clang gets it as it is */
    const char *attribute; /* that it gives each function */
} flags[] = {
    {"-cl-single-precision-constant", FOR_COMPILING, true, NULL},
    {"-cl-fp32-correctly-rounded-divide-sqrt", FOR_COMPILING, true, NULL},
    {"-cl-uniform-work-group-size", FOR_COMPILING, true, NULL},
    {"-cl-mad-enable", FOR_COMPILING, true, NULL},
    {"-cl-no-signed-zeros", ANYWHERE, true, NULL},
    {"-cl-unsafe-math-optimizations", ANYWHERE, true, NULL},
    {"-cl-finite-math-only", ANYWHERE, true, NULL},
    {"-cl-fast-relaxed-math", ANYWHERE, true, NULL},
    {"-w", FOR_COMPILING, true, NULL},
    {"-cl-denorms-are-zero", ANYWHERE, false, FLUSH_ATTRIBUTE},
    {"-cl-no-subgroup-ifp", ANYWHERE, false, NULL},
    {"-cl-no-signed-zeroes", FOR_LINKING, false, NULL},
    {"-cl-kernel-arg-info", FOR_COMPILING, false, NULL},
    {"-cl-opt-disable", FOR_COMPILING, false, UNOPTIMIZED_ATTRIBUTE},
    {"-cl-strict-aliasing", FOR_COMPILING, false, NULL},
    {"-g", FOR_COMPILING, false, DEBUG_ATTRIBUTE},
    {"-O0", FOR_COMPILING, false, UNOPTIMIZED_ATTRIBUTE},
    {"-O1", FOR_COMPILING, false, NULL},
    {"-O2", FOR_COMPILING, false, NULL},
    {"-O3", FOR_COMPILING, false, NULL},
    {"-cl-nv-verbose", ANYWHERE, false, NULL},
    {"-create-library", FOR_LINKING, false, NULL},
    {"-enable-link-options", FOR_LINKING, false, NULL},
};

/* NVIDIA's options with a value, which follows = or a space. They are hints, and Ferry has no use for them. */
static const struct hint {
    const char *name, *prefix, *letters; /* of the value */
} hints[] = {
    {"-cl-nv-maxrregcount", "", "0123456789"},
    {"-cl-nv-opt-level", "", "0123456789"},
    {"-cl-nv-arch", "sm_", "0123456789a"},
    {"-cl-nv-cstd", "CL", "0123456789."},
};

#define STANDARD_OPTION "-cl-std="

/* The default comes first. */
static const struct standard standards[] = {
    {"CL1.2", "CL1.2", 120},    {"CL1.0", "CL1.0", 100},       {"CL1.1", "CL1.1", 110},
    {"CL2.0", "CL2.0", 200},    {"CL3.0", "CL3.0", 300},       {"CL3.1", "CL3.0", 310},
    {"CLC++", "CLC++1.0", 200}, {"CLC++1.0", "CLC++1.0", 200}, {"CLC++2021", "CLC++2021", 300},
};

void words_add(struct text *words, const char *word)
{
    text_append(words, word, strlen(word) + 1);
}

const char *words_next(const struct text *words, const char *word)
{
    size_t offset = word ? (size_t)(word - words->data) + strlen(word) + 1 : 0;
    return offset < words->size ? words->data + offset : NULL;
}

void words_put(const struct text *words, struct text *wire)
{
    size_t count = 0;
    for (const char *word = NULL; (word = words_next(words, word));)
        count++;
    wire_put_number(wire, count);
    for (const char *word = NULL; (word = words_next(words, word));)
        wire_put_string(wire, word);
    wire->failed |= words->failed;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* A backslash protects a quote or a space. Single quotes group words only around a folder, since elsewhere they make
 * character constants. False if a quote stays open. */
static bool split(const char *string, struct text *words)
{
    bool folder_follows = false;
    for (const char *at = string; *at;) {
        if (is_space(*at)) {
            at++;
            continue;
        }
        const char *start = at, *folder = folder_follows ? at : strncmp(at, "-I", 2) ? NULL : at + 2;
        char quote = 0;
        for (; *at && (quote || !is_space(*at)); at++) {
            if (*at == '\\' && (at[1] == '"' || at[1] == ' '))
                text_append(words, ++at, 1);
            else if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '"' || (*at == '\'' && at == folder)))
                quote = *at;
            else
                text_append(words, at, 1);
        }
        if (quote)
            return false;
        text_append(words, "", 1);
        folder_follows = folder == start + 2 && folder == at;
    }
    return true;
}

static bool take_flag(const char *word, enum options_use use, struct options *options)
{
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (strcmp(word, flag->name) != 0 || !(flag->uses & use))
            continue;
        if (flag->for_clang)
            words_add(&options->arguments, word);
        if (flag->attribute) {
            words_add(&options->arguments, "-default-function-attr");
            words_add(&options->arguments, flag->attribute);
        }
        if (!strcmp(word, "-g")) /* the last one counts */
            words_add(&options->arguments, "-debug-info-kind=standalone");
        options->library |= !strcmp(word, "-create-library");
        return true;
    }
    if (use != FOR_COMPILING)
        return false;
    for (size_t i = 0; i < COUNT_OF(standards) && !strncmp(word, STANDARD_OPTION, strlen(STANDARD_OPTION)); i++) {
        if (!strcmp(word + strlen(STANDARD_OPTION), standards[i].name)) {
            options->standard = &standards[i];
            return true;
        }
    }
    /* -Werror, and the switches for single warnings. */
    if (strncmp(word, "-W", 2) != 0 || !word[2] ||
        word[2 + strspn(word + 2, "abcdefghijklmnopqrstuvwxyz0123456789-=#")])
        return false;
    words_add(&options->arguments, word);
    return true;
}

/* The value is joined to its option, so that clang can never take it for an option or a file of options. */
static void take_value(char letter, const char *value, struct options *options)
{
    text_printf(&options->arguments, "-%c", letter);
    words_add(&options->arguments, value);
    if (letter == 'I')
        words_add(&options->folders, value);
}

/* Moves on to the value, if that is a word of its own. */
static bool take_hint(const struct text *words, const char **word)
{
    size_t length = strcspn(*word, "=");
    const char *last = (*word)[length] ? *word : words_next(words, *word);
    const char *value = last == *word ? last + length + 1 : last;
    for (const struct hint *hint = hints; value && hint < hints + COUNT_OF(hints); hint++) {
        size_t prefix = strlen(hint->prefix);
        if (strlen(hint->name) == length && !strncmp(*word, hint->name, length) &&
            !strncmp(value, hint->prefix, prefix) && value[prefix] &&
            !value[prefix + strspn(value + prefix, hint->letters)]) {
            *word = last;
            return true;
        }
    }
    return false;
}

static bool take_words(const struct text *words, enum options_use use, struct options *options, struct text *log)
{
    bool link_options = false;
    for (const char *word = NULL; (word = words_next(words, word));) {
        if (use == FOR_COMPILING && word[0] == '-' && word[1] && strchr("DUI", word[1])) {
            char letter = word[1];
            const char *value = word[2] ? word + 2 : (word = words_next(words, word));
            if (!value || !*value) {
                text_printf(log, "error: the option -%c lacks its value\n", letter);
                return false;
            }
            take_value(letter, value, options);
        } else if (*word && !take_flag(word, use, options) && !take_hint(words, &word)) {
            text_printf(log, "error: '%s' is not an option for %s\n", word,
                        use == FOR_LINKING ? "linking" : "compiling");
            return false;
        }
        link_options |= !strcmp(word, "-enable-link-options");
    }
    if (link_options && !options->library)
        text_printf(log, "error: -enable-link-options needs -create-library\n");
    return !link_options || options->library;
}

static bool take_string(const char *string, enum options_use use, struct options *options, struct text *log)
{
    struct text words = {0};
    bool valid = split(string, &words);
    if (!valid)
        text_printf(log, "error: a quote in the options is never closed\n");
    options->arguments.failed |= words.failed;
    valid = valid && !words.failed && take_words(&words, use, options, log);
    text_free(&words);
    return valid && !options_failed(options);
}

bool options_parse(const char *string, enum options_use use, struct options *options, struct text *log)
{
    *options = (struct options){.standard = standards};
    if (!take_string(string ? string : "", use, options, log))
        return false;
    if (use != FOR_COMPILING || take_string(settings()->build_options, use, options, log))
        return true;
    text_printf(log, "note: this comes from FERRY_BUILD_OPTIONS\n");
    return false;
}

bool options_failed(const struct options *options)
{
    return options->arguments.failed || options->folders.failed;
}

void options_free(struct options *options)
{
    text_free(&options->arguments);
    text_free(&options->folders);
}

bool build_options_valid(const char *string, struct text *log)
{
    struct options options;
    /* Nothing is built from them, so a lack of memory need not fail the call. */
    bool valid = options_parse(string, FOR_COMPILING, &options, log) || options_failed(&options);
    options_free(&options);
    return valid;
}
