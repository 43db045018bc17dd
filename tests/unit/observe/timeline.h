/* timeline.h: a timeline's file, read back with a strict JSON parser. */
#pragma once

#include "unit/executor/probe.h"

#include <jansson.h>

#define BAD "\xef\xbf\xbd"

/* A suite's set-up and tear-down make and remove a file of this name. */
extern char trace_path[sizeof "/tmp/skua-trace-XXXXXX"];
void make_file(void);
void start_timeline(void); /* make_file(), and record there */
void remove_file(void);

/* For the caller to json_decref(). */
json_t *load_timeline(void);

/* A member of an event or of its `args`, or "". */
const char *text_of(const json_t *event, const char *key);

/* The events of a category, or of a name, in a pool. "" is no pool. */
size_t count_kind(const char *category, const char *pool);
size_t count_named(const char *name, const char *pool);

struct stretch {
    json_int_t thread;
    int64_t start_ns;
    int64_t end_ns;
};

struct stretch stretch_of(const json_t *event);
bool lies_within(struct stretch inner, struct stretch outer);
