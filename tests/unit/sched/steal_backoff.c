/* A thief whose steals do not pay lets tasks wait a moment, and no longer (P2). */
#include "rig.h"

#include "sched/this_thread.h"

#include <criterion/criterion.h>

static struct deque victim;
static struct deque stranger;

static bool allows(struct steal_backoff *thief, uint64_t index, uint64_t end, int64_t now)
{
    return steal_backoff_allows(thief, &victim, &(struct peek){.index = index, .end = end}, now);
}

static void steal(struct steal_backoff *thief, int times, int64_t task_ns)
{
    for (; times > 0; times--)
        steal_backoff_learn(thief, &victim, task_ns);
}

/* Whether it would leave alone a task that it has not seen before. */
static bool backs_off(struct steal_backoff thief)
{
    return !allows(&thief, thief.seen_end, thief.seen_end + 1, MS);
}

Test(steal_backoff, a_thief_backs_off_once_short_steals_have_used_up_its_credit)
{
    struct steal_backoff thief = {0};
    cr_assert_not(backs_off(thief));
    steal(&thief, 1000, PAYING_STEAL_NS);
    steal(&thief, 1, 1000 * MS); /* which earns no more than the most */
    steal(&thief, MOST_CREDIT_NS / PAYING_STEAL_NS, 0);
    cr_assert_not(backs_off(thief));
    steal(&thief, 1, PAYING_STEAL_NS - 1);
    cr_assert(backs_off(thief));
}

Test(steal_backoff, one_long_steal_makes_up_for_any_number_of_short_ones)
{
    struct steal_backoff thief = {0};
    steal(&thief, 100000, 0);
    steal(&thief, 1, PAYING_STEAL_NS + MOST_CREDIT_NS);
    cr_assert_not(backs_off(thief));
}

Test(steal_backoff, only_the_last_victim_is_spared)
{
    struct steal_backoff thief = {0};
    steal(&thief, 100, 0);
    cr_assert_not(allows(&thief, 0, 1, MS));
    cr_assert(
        steal_backoff_allows(&thief, &stranger, &(struct peek){.index = 7, .end = 9}, MS + 1));
    cr_assert(allows(&thief, 0, 1, MS + HAND_OVER_NS), "and a stranger does not restart the wait");
    steal_backoff_learn(&thief, &stranger, 0);
    cr_assert_not(backs_off(thief));
}

Test(steal_backoff, what_was_seen_of_one_victim_says_nothing_of_the_next)
{
    struct steal_backoff thief = {0};
    steal(&thief, 100, 0);
    cr_assert_not(allows(&thief, 1000, 1001, MS));
    steal_backoff_learn(&thief, &stranger, 0);
    cr_assert_not(steal_backoff_allows(&thief, &stranger, &(struct peek){.end = 1}, 2 * MS));
}

Test(steal_backoff, tasks_that_were_seen_together_wait_once_even_across_a_wrap)
{
    const uint64_t firsts[] = {0, (UINT64_C(1) << 62) - 2, INT64_MAX - 1, UINT64_MAX - 1};
    for (size_t i = 0; i < LENGTH(firsts); i++) {
        uint64_t first = firsts[i];
        struct steal_backoff thief = {0};
        steal(&thief, 100, 0);
        cr_assert_not(allows(&thief, first, first + 4, MS));
        cr_assert_not(allows(&thief, first, first + 8, MS + HAND_OVER_NS - 1));
        for (uint64_t taken = 0; taken < 4; taken++) {
            cr_assert(allows(&thief, first + taken, first + 8, MS + HAND_OVER_NS));
            steal(&thief, 1, 0);
        }
        cr_assert_not(allows(&thief, first + 4, first + 8, 2 * MS));
        cr_assert(allows(&thief, first + 4, first + 8, 2 * MS + HAND_OVER_NS));
    }
}

struct tally_of_thefts {
    atomic_size_t all;
    atomic_size_t while_backing_off;
};

/* Its steal counts as a short one, however slow the machine is. */
static void tiny_task(void *arg)
{
    struct tally_of_thefts *thefts = arg;
    struct steal_backoff *thief = &this_thread.current->steal_backoff;
    thefts->while_backing_off += thief->debt_ns > MOST_CREDIT_NS && thief->seen_at != 0;
    thief->debt_ns = INT64_MAX / 2;
    thefts->all++;
}

static void spawn_batches_and_fall_silent(void *unused)
{
    (void)unused;
    struct tally_of_thefts thefts = {0};
    skua_task tasks[20];
    size_t spawned = 0;
    for (size_t batch = 1; batch <= LENGTH(tasks); batch++) {
        for (size_t i = 0; i < batch; i++, spawned++)
            skua_spawn(&tasks[i], tiny_task, &thefts);
        POLL_UNTIL(thefts.all == spawned);
        for (size_t i = 0; i < batch; i++)
            skua_sync(&tasks[i]);
    }
    CHECK(thefts.while_backing_off > 0);
}

Test(steal_backoff, a_thief_that_backs_off_takes_every_task_of_a_silent_owner)
{
    const int64_t spins[] = {0, 50000, SKUA_FOREVER};
    for (size_t i = 0; i < LENGTH(spins); i++) {
        for (size_t workers = 2; workers <= 3; workers++) {
            skua_config config = fixed_size(workers);
            config.spin_ns = spins[i];
            skua_pool *pool = open_pool_with(config);
            skua_run(pool, spawn_batches_and_fall_silent, NULL);
            close_pool(pool);
        }
    }
}
