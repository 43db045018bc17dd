/* names.c: what the spans of a timeline are called, and those that a program adds. */
#include "unit/observe/timeline.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

TestSuite(names, .init = start_timeline, .fini = remove_file);

/* The only event of this name. */
static struct stretch find(const char *name)
{
    json_t *trace = load_timeline();
    json_t *events = json_object_get(trace, "traceEvents");
    struct stretch found = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (strcmp(text_of(event, "name"), name) == 0) {
            CHECK(found.thread == 0);
            found = stretch_of(event);
        }
    }
    json_decref(trace);
    CHECK(found.thread != 0);
    return found;
}

static atomic_bool typed_has_begun;

SKUA_VOID_TASK(typed_child, (bool, value));

static void typed_child(bool value)
{
    typed_has_begun = value;
}

static void plain_child(void *has_begun)
{
    *(atomic_bool *)has_begun = true;
}

static int lose_two_children(void *unused)
{
    (void)unused;
    atomic_bool has_begun = false;
    skua_task plain;
    skua_spawn(&plain, plain_child, &has_begun);
    POLL_UNTIL(atomic_load(&has_begun));
    skua_sync(&plain);
    typed_child_task typed = typed_child_spawn(true);
    POLL_UNTIL(typed_has_begun);
    typed_child_sync(typed);
    return skua_blocking(do_nothing, NULL);
}

Test(names, of_jobs_and_stolen_tasks_are_their_functions_static_or_not)
{
    skua_pool *pool = open_pool(2);
    give_job(pool, lose_two_children, NULL);
    idle_stats(pool);
    close_pool(pool);
    CHECK(count_named("lose_two_children", "skua") == 1 && count_named("do_nothing", "skua") == 1);
    CHECK(count_named("plain_child", "skua") == 1 && count_named("typed_child", "skua") == 1);
    CHECK(count_named("steal", "skua") == 2 && count_kind("task", "skua") == 2);
}

static void meet_twice(skua_gang *gang, size_t member, void *unused)
{
    (void)member, (void)unused;
    skua_gang_barrier(gang);
    skua_gang_barrier(gang);
}

Test(names, of_a_gangs_members_are_its_function_on_workers_and_extra_threads)
{
    skua_pool *pool = open_pool(2);
    CHECK(skua_gang_run(pool, 5, meet_twice, NULL) == SKUA_OK);
    close_pool(pool);
    CHECK(count_named("meet_twice", "skua") == 5 && count_kind("member", "skua") == 5);
    CHECK(count_kind("barrier", "skua") == 10);
}

static int name_inner(void *unused)
{
    (void)unused;
    skua_trace_name("inner");
    return 0;
}

static int name_around_others(void *unused)
{
    (void)unused;
    skua_trace_name("replaced");
    skua_blocking(name_inner, NULL);
    int64_t began = skua_span_begin();
    skua_trace_name("outer %d", 7);
    skua_blocking(do_nothing, NULL);
    skua_span_end(began, "own %s", "span");
    return 0;
}

Test(names, go_to_the_innermost_job_or_task_and_to_no_other)
{
    skua_trace_name("of nothing");
    skua_pool *pool = open_pool(1);
    give_job(pool, name_around_others, NULL);
    give_job(pool, do_nothing, NULL);
    close_pool(pool);
    CHECK(lies_within(find("inner"), find("outer 7")) &&
          lies_within(find("own span"), find("outer 7")));
    CHECK(count_named("do_nothing", "skua") == 2 && count_kind("user", "") == 1);
    CHECK(count_named("replaced", "skua") == 0 && count_named("of nothing", "skua") == 0);
}

static void *mark_two_spans(void *name)
{
    int64_t outer = skua_span_begin();
    int64_t inner = skua_span_begin();
    skua_span_end(inner, "%s inner", (const char *)name);
    skua_span_end(outer, "%s outer", (const char *)name);
    return NULL;
}

Test(names, of_spans_appear_on_any_thread_without_a_pool)
{
    char here[] = "here";
    char there[] = "there";
    mark_two_spans(here);
    await(launch(mark_two_spans, there));
    CHECK(skua_trace_stop() == SKUA_OK);
    CHECK(lies_within(find("here inner"), find("here outer")));
    CHECK(lies_within(find("there inner"), find("there outer")));
    CHECK(find("here outer").thread != find("there outer").thread && count_kind("user", "") == 4);
}

static int name_as(void *name)
{
    skua_trace_name("%s", (const char *)name);
    skua_span_end(skua_span_begin(), "%s", (const char *)name);
    return 0;
}

Test(names, stay_text_and_are_cut)
{
    char odd[] = "\"},{%n\\\n\xc3\xa9\xff\x1b";
    char lengthy[300] = "";
    memset(lengthy, 'x', 254);
    memcpy(lengthy + 254, "\xe2\x82\xac", sizeof "\xe2\x82\xac");
    char empty[] = "";
    skua_pool *pool = open_pool(1);
    give_job(pool, name_as, odd);
    give_job(pool, name_as, lengthy);
    give_job(pool, name_as, empty);
    close_pool(pool);
    memcpy(lengthy + 254, BAD, sizeof BAD);
    const char *expected[] = {"\"},{%n\\\n\xc3\xa9" BAD BAD, lengthy};
    for (size_t i = 0; i < LENGTH(expected); i++)
        CHECK(count_named(expected[i], "skua") == 1 && count_named(expected[i], "") == 1);
    CHECK(count_named("name_as", "skua") == 1 && count_named("user", "") == 1);
}

Test(names, are_not_even_formatted_while_nothing_is_recorded)
{
    CHECK(skua_trace_stop() == SKUA_OK);
    int formatted = -1;
    int64_t began = skua_span_begin();
    skua_trace_name("%n", &formatted);
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    skua_span_end(began, "%n", &formatted);
    CHECK(skua_trace_stop() == SKUA_OK);
    CHECK(began == 0 && formatted == -1 && count_kind("user", "") == 0);
}

static int name_without_memory(void *unused)
{
    (void)unused;
    skua_span_end(skua_span_begin(), "first"); /* which gets the thread its buffer */
    heap_is_exhausted = true;
    errno = EDOM;
    skua_trace_name("lost");
    heap_is_exhausted = false;
    void (*volatile end_unchecked)(int64_t, const char *, ...) = skua_span_end;
    end_unchecked(skua_span_begin(), NULL);
    skua_span_end(skua_span_begin(), "%lc", (unsigned)0xd800); /* which fails, with EILSEQ */
    CHECK(errno == EDOM);
    return 0;
}

Test(names, that_cannot_be_had_leave_the_usual_ones_and_errno)
{
    skua_pool *pool = open_pool(1);
    give_job(pool, name_without_memory, NULL);
    close_pool(pool);
    CHECK(count_named("name_without_memory", "skua") == 1 && count_named("user", "") == 2);
}

static int name_across_timelines(void *unused)
{
    (void)unused;
    skua_trace_name("across");
    int64_t began = skua_span_begin();
    CHECK(skua_trace_stop() == SKUA_OK && skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    skua_span_end(began, "own");
    return 0;
}

Test(names, of_open_spans_carry_over_to_the_next_timeline)
{
    skua_pool *pool = open_pool(1);
    give_job(pool, name_across_timelines, NULL);
    close_pool(pool);
    CHECK(find("across").start_ns == 0 && lies_within(find("own"), find("across")));
}
