#include "sched/visit.h"

#include "os/guard.h"
#include "os/pin.h"
#include "sched/frame.h"
#include "sched/sched.h"

/* Where this thread last found a lane free. Its cache lines may still be ours. */
static THREAD_LOCAL unsigned usual_place;

/* A new lane, taken; a resident one if there is a place for it. */
static struct lane *take_new_lane(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    struct lane *lane = lane_create(sched);
    for (unsigned place = 0; lane && !lane->resident && place < RESIDENT_LANES; place++) {
        /* relaxed: written under the lock, and published by the release. */
        if (LOAD(sched->visitors.residents[place], RELAXED))
            continue;
        lane->resident = true;
        STORE(lane->taken, true, RELAXED);
        /* release: pairs with take_lane(). */
        STORE(sched->visitors.residents[place], lane, RELEASE);
        usual_place = place;
    }
    pthread_mutex_unlock(&sched->lock);
    return lane;
}

static struct lane *take_lane(struct sched *sched)
{
    for (unsigned i = 0; i < RESIDENT_LANES; i++) {
        unsigned place = (usual_place + i) % RESIDENT_LANES;
        /* acquire, twice: pair with take_new_lane() and with the last holder's visit_drop(). */
        struct lane *lane = LOAD(sched->visitors.residents[place], ACQUIRE);
        if (lane && !LOAD(lane->taken, RELAXED) && !EXCHANGE(lane->taken, true, ACQUIRE)) {
            usual_place = place;
            return lane;
        }
    }
    return take_new_lane(sched);
}

static void give_lane_back(struct lane *lane)
{
    struct sched *sched = lane->sched;
    if (lane->resident) {
        lane_trim(lane);
        /* release: pairs with take_lane(). */
        STORE(lane->taken, false, RELEASE);
        return;
    }
    pthread_mutex_lock(&sched->lock);
    table_remove(&sched->table, lane);
    tally_add(&sched->crew.departed, &lane->tally, 0);
    pthread_mutex_unlock(&sched->lock);
    reaper_add(&sched->reaper, &lane->retired, sizeof *lane + lane->deque.chunks.bytes);
}

static void await_port_unpinned(void)
{
    if (this_thread.current) /* thieves may be at work on its stack */
        guard_abort_with("a thread exits with a missing skua_sync, or inside a pool");
    pin_wait(&skua_port_v1_);
}

struct lane *visit_hold(struct sched *sched)
{
    struct lane *lane = lane_held_in(sched);
    if (!lane) {
        if (!thread_at_exit(await_port_unpinned))
            return NULL;
        guests_enter(sched);
        lane = take_lane(sched);
        if (!lane) {
            guests_leave(sched);
            return NULL;
        }
        lane_add_held(lane);
        idle_step_in(lane);
    }
    lane->holds++;
    return lane;
}

void visit_drop(struct lane *lane)
{
    if (--lane->holds > 0)
        return;
    lane_remove_held(lane);

    struct sched *sched = lane->sched;
    idle_step_out(lane);
    lane->regions = 0;
    give_lane_back(lane);
    guests_leave(sched);
}

void visit_run(struct sched *sched, void (*fn)(void *), void *arg)
{
    struct lane *lane = sched ? visit_hold(sched) : NULL;
    struct scope *scope = lane ? frame_open_scope(lane) : NULL;
    if (scope) {
        frame_run(lane, scope, fn, arg);
        frame_close_scope(lane, scope);
    } else {
        fn(arg);
    }
    if (lane)
        visit_drop(lane);
}

void visitors_destroy(struct visitors *visitors)
{
    for (unsigned place = 0; place < RESIDENT_LANES; place++) {
        /* relaxed: no other thread is left. */
        struct lane *lane = LOAD(visitors->residents[place], RELAXED);
        if (lane)
            lane_free(lane);
    }
}
