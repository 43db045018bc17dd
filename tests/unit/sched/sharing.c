/* Thieves let young work wait a moment, and no longer (P2). */
#include "rig.h"

#include "sched/this_thread.h"

#include <criterion/criterion.h>

Test(sharing, work_with_no_delay_is_shared_at_once)
{
    struct age age;
    age_reset(&age, 0);
    cr_assert(age_allows_sharing(&age, 1));
}

Test(sharing, the_delay_runs_from_the_first_look)
{
    struct age age;
    age_reset(&age, 1000);
    cr_assert_not(age_allows_sharing(&age, 5 * MS));
    cr_assert_not(age_allows_sharing(&age, 5 * MS + 999));
    cr_assert(age_allows_sharing(&age, 5 * MS + 1000));
    age_reset(&age, 1000);
    cr_assert_not(age_allows_sharing(&age, 6 * MS));
}

static void count_theft(void *thefts)
{
    ++*(atomic_size_t *)thefts;
}

static void spawn_batches_and_fall_silent(void *last_length)
{
    struct victim *self = &this_thread.current->victim;
    atomic_size_t thefts = 0;
    skua_task tasks[20];
    size_t spawned = 0;
    bool has_aged = false;
    for (size_t batch = 1; batch <= LENGTH(tasks); batch++) {
        STORE(self->last_stolen, (uint8_t) * (int *)last_length, RELAXED);
        for (size_t i = 0; i < batch; i++, spawned++)
            skua_spawn(&tasks[i], count_theft, &thefts);
        POLL_UNTIL(atomic_load(&thefts) == spawned);
        has_aged |= LOAD(self->age.shared_from, RELAXED) > 0;
        for (size_t i = 0; i < batch; i++)
            skua_sync(&tasks[i]);
    }
    CHECK(has_aged == (*(int *)last_length == TASK_BRIEF));
}

Test(sharing, thieves_take_every_task_of_a_silent_owner_whatever_they_remember)
{
    const int64_t spins[] = {0, 50000, SKUA_FOREVER};
    for (size_t i = 0; i < LENGTH(spins); i++) {
        for (size_t workers = 2; workers <= 5; workers += 3) {
            skua_config config = fixed_size(workers);
            config.spin_ns = spins[i];
            skua_pool *pool = open_pool_with(config);
            for (int length = TASK_UNKNOWN; length <= TASK_WORTH_SHARING; length++)
                skua_run(pool, spawn_batches_and_fall_silent, &length);
            close_pool(pool);
        }
    }
}
