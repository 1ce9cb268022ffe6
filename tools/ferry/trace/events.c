#include "trace/events.h"

#include "output.h"
#include "trace/account.h"

#include <inttypes.h>

/* There may be millions of slices, and the user waits for them: these are several times faster than printf. */

static void put(struct events *events, const char *text)
{
    for (FILE *file = events->file; *text; text++)
        putc_unlocked(*text, file);
}

static void put_number(struct events *events, uint64_t value, int decimals)
{
    char digits[24] = {0}, *first = digits + sizeof digits - 1;
    for (int place = 0; value || place <= decimals; place++, value /= 10) {
        if (place && place == decimals)
            *--first = '.';
        *--first = (char)('0' + value % 10);
    }
    put(events, first);
}

static void put_metadata(struct events *events, struct track_id track, const char *kind, const char *name)
{
    struct text quoted = {0};
    text_json(&quoted, name);
    fprintf(events->file,
            ",\n{\"ph\":\"M\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":\"%s\",\"args\":{\"name\":%s}}",
            track.pid, track.tid, kind, quoted.failed ? "\"\"" : quoted.data);
    text_free(&quoted);
}

/* The first event is there so that the file is never without one, and every other can start with a comma. */
void events_begin(struct events *events)
{
    fprintf(events->file,
            "{\"format\":%d,\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"i\",\"s\":\"g\",\"pid\":0,\"tid\":0,\"ts\":0,\"cat\":\"run\",\"name\":\"start\"}",
            TRACE_FORMAT);
}

void events_name_process(struct events *events, uint32_t pid, const char *name)
{
    put_metadata(events, (struct track_id){pid, pid}, "process_name", name);
}

void events_name_track(struct events *events, struct track_id track, const char *name)
{
    put_metadata(events, track, "thread_name", name);
}

void events_end(struct events *events)
{
    fprintf(events->file, "\n],\"events_left_out\":%" PRIu64 "}\n", events->left_out);
}

bool slice_open(struct events *events, struct track_id track, const char *category, const char *name, uint64_t start,
                uint64_t end)
{
    if (events->written == events->limit) {
        events->left_out++;
        return false;
    }
    events->written++;
    events->has_argument = false;
    const char *quote = *name == '"' ? "" : "\"";
    put(events, ",\n{\"ph\":\"X\",\"pid\":");
    put_number(events, track.pid, 0);
    put(events, ",\"tid\":");
    put_number(events, track.tid, 0);
    put(events, ",\"ts\":");
    put_number(events, start, 3);
    put(events, ",\"dur\":");
    put_number(events, end - start, 3);
    put(events, ",\"cat\":\"");
    put(events, category);
    put(events, "\",\"name\":");
    put(events, quote);
    put(events, name);
    put(events, quote);
    put(events, ",\"args\":{");
    return true;
}

static void put_key(struct events *events, const char *key)
{
    put(events, events->has_argument ? ",\"" : "\"");
    put(events, key);
    put(events, "\":");
    events->has_argument = true;
}

void slice_number(struct events *events, const char *key, uint64_t value)
{
    put_key(events, key);
    put_number(events, value, 0);
}

void slice_word(struct events *events, const char *key, const char *word)
{
    put_key(events, key);
    put(events, "\"");
    put(events, word);
    put(events, "\"");
}

void slice_close(struct events *events)
{
    put(events, "}}");
}
