#include "unit/observe/timeline.h"

#include <string.h>
#include <unistd.h>

char trace_path[] = "/tmp/skua-trace-XXXXXX";

void make_file(void)
{
    CHECK(close(mkstemp(trace_path)) == 0);
}

void start_timeline(void)
{
    make_file();
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
}

void remove_file(void)
{
    unlink(trace_path);
}

json_t *load_timeline(void)
{
    json_error_t error;
    json_t *trace = json_load_file(trace_path, JSON_REJECT_DUPLICATES, &error);
    if (!trace)
        FAIL("line %d: %s", error.line, error.text);
    return trace;
}

const char *text_of(const json_t *event, const char *key)
{
    json_t *text = json_object_get(event, key);
    if (!text)
        text = json_object_get(json_object_get(event, "args"), key);
    CHECK(!text || json_is_string(text));
    return text ? json_string_value(text) : "";
}

static size_t count_events(const char *key, const char *value, const char *pool)
{
    json_t *trace = load_timeline();
    json_t *events = json_object_get(trace, "traceEvents");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        count +=
            strcmp(text_of(event, key), value) == 0 && strcmp(text_of(event, "pool"), pool) == 0;
    }
    json_decref(trace);
    return count;
}

size_t count_kind(const char *category, const char *pool)
{
    return count_events("cat", category, pool);
}

size_t count_named(const char *name, const char *pool)
{
    return count_events("name", name, pool);
}

static int64_t nanoseconds_of(const json_t *event, const char *key)
{
    return (int64_t)(json_number_value(json_object_get(event, key)) * 2000 + 1) / 2;
}

struct stretch stretch_of(const json_t *event)
{
    int64_t start = nanoseconds_of(event, "ts");
    return (struct stretch){json_integer_value(json_object_get(event, "tid")), start,
                            start + nanoseconds_of(event, "dur")};
}

bool lies_within(struct stretch inner, struct stretch outer)
{
    return inner.thread == outer.thread && inner.start_ns >= outer.start_ns &&
           inner.end_ns <= outer.end_ns;
}
