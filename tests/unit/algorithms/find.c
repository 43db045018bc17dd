/* skua_find() against a serial search. */
#include "algorithm_rig.h"
#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>

struct haystack {
    size_t begin;
    size_t count;
    bool *matches;
    unsigned char *visits;
};

static size_t search_haystack(size_t begin, size_t end, void *arg)
{
    const struct haystack *haystack = arg;
    CHECK(haystack->begin <= begin && begin < end && end - haystack->begin <= haystack->count);
    for (; begin < end; begin++) {
        haystack->visits[begin - haystack->begin]++;
        if (haystack->matches[begin - haystack->begin])
            break;
    }
    CHECK(!skua_stop_requested());
    return begin;
}

static void find_in_any_range(skua_pool *pool, struct rng *rng)
{
    size_t count = any_magnitude(rng, 19);
    struct haystack haystack = {any_begin(rng, count), count, zeroed(count, 1), zeroed(count, 1)};
    size_t lowest = rng_below(rng, 4) ? rng_below(rng, count + 1) >> any_option(rng, 3) : count;
    for (size_t i = lowest, gap = any_magnitude(rng, 16) + 1; i < count; i += gap)
        haystack.matches[i] = true;

    limit_allocations(rng_below(rng, 4) ? SIZE_MAX : 0);
    size_t match =
        skua_find(pool, haystack.begin, haystack.begin + count, search_haystack, &haystack);
    limit_allocations(SIZE_MAX);

    CHECK(match == haystack.begin + lowest);
    for (size_t i = 0; i < count; i++)
        CHECK(haystack.visits[i] == 1 || (i > lowest && haystack.visits[i] == 0));
    free(haystack.matches);
    free(haystack.visits);
}

Test(find, gives_the_lowest_match_and_searches_nothing_twice)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(200, 10000), find_in_any_range);
}

struct needle {
    size_t index;
    atomic_size_t furthest;
};

static size_t search_needle(size_t begin, size_t end, void *arg)
{
    struct needle *needle = arg;
    for (size_t seen = 0;
         seen < end && !atomic_compare_exchange_weak(&needle->furthest, &seen, end);)
        continue;
    return begin <= needle->index && needle->index < end ? needle->index : end;
}

static void find_in_an_endless_range(skua_pool *pool, struct rng *rng)
{
    struct needle needle = {any_magnitude(rng, 40), 0};
    CHECK(skua_find(pool, 0, SIZE_MAX, search_needle, &needle) == needle.index);
    CHECK(needle.furthest <= 65 * (needle.index + 1024));
}

Test(find, stops_early_however_long_the_range)
{
    struct rng rng = rng_seeded();
    on_every_pool(&rng, test_size(30, 1000), find_in_an_endless_range);
}

/* Both indices match. The one at `slow` is reported once the other's search is about to return. */
struct race {
    size_t slow;
    struct gate both_began;
    atomic_bool other_found; /* opening a gate could hand its CPU to the slow one */
};

static size_t search_in_turn(size_t begin, size_t end, void *arg)
{
    struct race *race = arg;
    CHECK(end == begin + 1);
    gate_meet(&race->both_began, 2);
    if (begin == race->slow)
        POLL_UNTIL(atomic_load(&race->other_found));
    else
        atomic_store(&race->other_found, true);
    return begin;
}

static void race_for_the_match(size_t slow)
{
    skua_pool *pool = pool_of(2);
    for (int round = 0; round < 20; round++) {
        struct race race = {slow, GATE_INIT, false};
        cr_assert_eq(skua_find(pool, 0, 2, search_in_turn, &race), 0);
    }
    pool_end(pool);
}

Test(find, a_lower_match_wins_though_it_is_found_later)
{
    race_for_the_match(0);
}

Test(find, a_higher_match_that_is_found_later_changes_nothing)
{
    race_for_the_match(1);
}

Test(find, an_empty_or_reversed_range_gives_its_end)
{
    cr_assert_eq(skua_find(NULL, 5, 5, search_haystack, NULL), 5);
    cr_assert_eq(skua_find(NULL, 9, 5, search_haystack, NULL), 5);
}
