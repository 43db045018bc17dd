/* stalls.c: a searcher sleeps behind a stalled thread, and only then (P7). */
#include "api/pool.h"
#include "sched/steal/join.h"
#include "sched/steal/search.h"
#include "sched/teams/team.h"
#include "unit/sched/rig.h"
#include "unit/sched/shims.h"

#include <criterion/criterion.h>

enum {
    NAPS = 3,
    PASSES = 500 /* which take many times as long as a stall takes to notice */
};

static skua_pool *pool;
static bool is_producer_stalled;

__typeof__(injector_recall_idle_permit) real_recall __asm__("__real_injector_recall_idle_permit");
__typeof__(injector_recall_idle_permit)
    wrapped_recall __asm__("__wrap_injector_recall_idle_permit");

bool wrapped_recall(struct injector *injector, struct consumer *consumer)
{
    return !is_producer_stalled && real_recall(injector, consumer);
}

static void await_naps(void)
{
    size_t before = sleeps_begun;
    POLL_UNTIL(sleeps_begun >= before + NAPS);
}

/* --- An owner that cannot be forced --- */

static struct gate gate = GATE_INIT;

static void wait_at_gate(void *unused)
{
    (void)unused;
    gate_wait(&gate);
}

/* After a spawn the deque may be hiding, and nobody can find out. */
static void stay_silent(void *unused)
{
    unsigned counter = 0;
    skua_task task;
    skua_spawn(&task, count_task, &counter);
    await_naps();
    skua_sync(&task);
    (void)unused;
}

static void open_pool_and_refuse_membarrier(void)
{
    pool = open_pool(2);
    supply_limit(&membarrier_supply, 0);
}

Test(stalls, a_worker_naps_while_an_owner_cannot_be_forced)
{
    open_pool_and_refuse_membarrier();
    skua_run(pool, stay_silent, NULL);
    close_pool(pool);
}

static void await_a_silent_thief(void *unused)
{
    struct theft theft;
    have_stolen(&theft, stay_silent, unused);
    skua_sync(&theft.task);
}

Test(stalls, a_waiter_naps_while_its_thief_cannot_be_forced)
{
    open_pool_and_refuse_membarrier();
    skua_run(pool, await_a_silent_thief, NULL);
    close_pool(pool);
}

Test(stalls, a_helper_of_a_group_naps_and_still_leaves_for_a_job)
{
    open_pool_and_refuse_membarrier();
    CHECK(skua_pool_prestart(pool, 1) == 1);
    supply_limit(&thread_supply, 0);
    unsigned counter = 0;
    skua_group *group;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    skua_group_spawn(group, count_job, &counter, 0);
    await_naps();
    gate_open(&gate);
    run_as_job(pool, wait_at_gate, NULL);
    skua_group_destroy(group);
    close_pool(pool);
}

/* --- Single searches, by a second visitor to a pool that has no worker --- */

static void *search_in_vain(void *must_nap)
{
    struct thread_context *context = visit_hold(pool_sched(pool));
    struct search search = search_begin(context, (struct steal_filter){0});
    search.worker = &(struct worker){.context.sched = context->sched};
    size_t before = sleeps_begun;
    for (size_t passes = 0; (*(bool *)must_nap || passes < PASSES) && sleeps_begun == before;) {
        passes += search_is_due(&search);
        struct stolen_work stolen;
        CHECK(!search_try(&search, &stolen) && search.result == SEARCH_PENDING);
        spin_turn(&search.spin);
    }
    CHECK((sleeps_begun > before) == *(bool *)must_nap);
    visit_drop(context);
    return NULL;
}

static void withdraw(void *team)
{
    team_withdraw(*(struct team **)team);
}

static void search_beside_a_team(int64_t delay_ns, bool must_nap)
{
    pool = open_pool(1);
    struct team *team = NULL;
    team = team_open(pool_sched(pool), "group", 1, withdraw, (void *)&team);
    team_delay(team, delay_ns);
    team_advertise(team);
    on_threads(1, search_in_vain, &must_nap);
    team_withdraw(team);
    CHECK(join_team(team, NEVER));
    team_close(team);
    close_pool(pool);
}

Test(stalls, a_searcher_naps_behind_a_stalled_producer)
{
    is_producer_stalled = true;
    search_beside_a_team(0, true);
}

Test(stalls, a_searcher_stays_awake_beside_a_young_team)
{
    search_beside_a_team(3600 * SECOND, false);
}
