/* The table of victims: scans that pass over inactive victims, and tables in which active bits
 * are shared. */
#include "rig.h"

#include "sched/steal/table.h"
#include "sched/this_thread.h"
#include "support/rng.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    MOST_PLACES = 400
};

static struct victim victims[MOST_PLACES];

static void check_scan(struct table *table, size_t used, uint64_t active_bits, uint32_t first)
{
    struct table_scan scan = table_scan(table, active_bits, first);
    for (size_t step = 0; step < used; step++) {
        size_t place = (first + step) % used;
        if (table->array->victims[place] && (active_bits >> place % ACTIVE_BITS & 1))
            CHECK(table_next(&scan) == &victims[place]);
    }
    CHECK(!table_next(&scan));
    CHECK(!table_next(&scan));
}

Test(table, a_scan_visits_the_active_victims_once_and_in_order)
{
    struct rng rng = rng_seeded();
    struct table_array *array =
        calloc(1, sizeof *array + MOST_PLACES * sizeof(ATOMIC(struct victim *)));
    cr_assert_not_null(array);
    struct table table = {.array = array};
    for (size_t used = 0; used <= MOST_PLACES; used++) {
        array->used = used;
        for (size_t place = 0; place < MOST_PLACES; place++)
            array->victims[place] = rng_next(&rng) % 4 ? &victims[place] : NULL;
        for (uint32_t first = 0; first <= used; first++) {
            uint64_t active_bits = ALL_ACTIVE_BITS;
            for (uint64_t thinnings = rng_next(&rng) % 8; thinnings > 0; thinnings--)
                active_bits &= rng_next(&rng);
            check_scan(&table, used, active_bits, first < used ? first : (uint32_t)rng_next(&rng));
        }
    }
    table_destroy(&table);
}

Test(table, a_scan_of_a_table_that_was_never_used_is_empty)
{
    struct table table = {0};
    check_scan(&table, 0, ALL_ACTIVE_BITS, 5);
}

static void have_one_stolen(void *place)
{
    *(uint32_t *)place = this_thread.current->victim.table_index;
    unsigned runs = 0;
    struct theft theft;
    have_stolen(&theft, count_task, &runs);
    skua_sync(&theft.task);
    CHECK(runs == 1);
}

static size_t parked_workers(skua_pool *pool)
{
    skua_stats stats = skua_pool_stats(pool);
    return (size_t)(stats.parks - stats.wakeups);
}

Test(table, parked_workers_serve_a_context_that_shares_its_active_bit_with_them)
{
    const size_t workers = 2 * ACTIVE_BITS + 3;
    skua_pool *pool = open_pool(workers);
    struct gate gate = GATE_INIT;
    occupy(pool, workers, &gate);
    gate_open(&gate);
    for (int round = 0; round < 20; round++) {
        POLL_UNTIL(parked_workers(pool) == workers);
        uint32_t place = 0;
        skua_run(pool, have_one_stolen, &place);
        cr_assert_eq(place, workers);
    }
    close_pool(pool);
}
