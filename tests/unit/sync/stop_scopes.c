/* stop_scopes.c: a deep scope remembers that it was clear, for just as long as that is true. */
#include "../sched/rig.h"
#include "os/clock.h"
#include "sync/stop.h"

#include <criterion/criterion.h>

#define DEPTH 40
#define JOB_DEPTH 20

static struct stop pool;
static struct stop other_pool;
static struct stop job; /* of the other pool, which holds from JOB_DEPTH inwards */
static struct stop_scope scopes[DEPTH];

/* Each is checked as it opens, so that it builds on the verdict of the one around it. */
static void nest(void)
{
    pool = other_pool = (struct stop){0};
    job = (struct stop){.outer = &other_pool};
    for (size_t i = 0; i < DEPTH; i++) {
        stop_scope_init(&scopes[i], i > 0 ? &scopes[i - 1].stop : &pool, NEVER);
        scopes[i].job = i == JOB_DEPTH ? &job : NULL;
        CHECK(!stop_is_raised(&scopes[i].stop));
    }
}

static void check_that_it_stops(struct stop *request, size_t from)
{
    nest();
    stop_raise(request);
    for (size_t i = DEPTH; i-- > 0;)
        CHECK(stop_is_raised(&scopes[i].stop) == (i >= from));
}

Test(stop_scopes, heed_every_request_around_them)
{
    check_that_it_stops(&pool, 0);
    check_that_it_stops(&job, JOB_DEPTH);
    check_that_it_stops(&other_pool, JOB_DEPTH);
    for (size_t i = 0; i < DEPTH; i++)
        check_that_it_stops(&scopes[i].stop, i);
}

Test(stop_scopes, are_not_walked_again_for_a_request_that_is_not_around_them)
{
    nest();
    struct stop *innermost = &scopes[DEPTH - 1].stop;
    uint64_t verdict = scopes[0].verdict;
    stop_raise(&(struct stop){.outer = &pool});

    struct stop_scope leaf;
    stop_scope_init(&leaf, innermost, NEVER);
    CHECK(!stop_is_raised(&leaf.stop));
    stop_raise(&leaf.stop);
    CHECK(stop_is_raised(&leaf.stop) && !stop_is_raised(innermost));
    cr_assert_eq(scopes[0].verdict, verdict);
}
