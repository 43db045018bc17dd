#include "sched/lane.h"

#include "os/memory.h"
#include "sched/sched.h"
#include "sched/team.h"

/* An idle lane keeps up to this much deque, which is deeper than any balanced recursion. */
#define DEQUE_BYTES_KEPT ((size_t)256 << 10)

/* And this many scopes, for the same reason. */
#ifndef SCOPES_KEPT
#define SCOPES_KEPT 64
#endif

THREAD_LOCAL skua_port_ skua_port_v1_;
THREAD_LOCAL struct thread_state this_thread;

static void dispose(struct retired *retired)
{
    struct lane *lane = CONTAINER_OF(retired, struct lane, retired);
    if (lane->is_worker)
        thread_exit_await(&lane->exit, lane->thread);
    lane_free(lane);
}

static void free_scope(struct retired *retired)
{
    struct scope *scope = CONTAINER_OF(retired, struct scope, retired);
    free(scope->enclosures);
    free(scope);
}

struct lane *lane_create(struct sched *sched)
{
    struct lane *lane = memory_lines(sizeof *lane);
    if (!lane)
        return NULL;
    lane->sched = sched;
    lane->random = (uintptr_t)lane;
    lane->retired.dispose = dispose;
    /* relaxed: table_add() publishes the lane. */
    STORE(lane->deque.label, &lane->root, RELAXED);
    /* With one scope in hand an idle worker can always steal. */
    if (lane_reserve_scope(lane) && table_add(sched, lane))
        return lane;
    free(lane->spare_scopes);
    free(lane);
    return NULL;
}

void lane_free(struct lane *lane)
{
    deque_destroy(&lane->deque);
    while (lane->spare_scopes)
        free_scope(&lane_take_scope(lane)->retired);
    team_free_spares(lane);
    free(lane);
}

struct lane *lane_switch(struct lane *lane)
{
    struct lane *previous = this_thread.current;
    if (lane == previous)
        return previous;
    if (previous)
        deque_detach(&previous->deque);
    if (lane)
        deque_attach(&lane->deque, &skua_port_v1_);
    this_thread.current = lane;
    return previous;
}

/* A thread may be inside any number of pools. So the lanes that it holds, but for the first on its
 * list, also form a digital search tree, by the bits of a hash of their pools' addresses. */
static struct lane **place_in_index(const struct sched *sched)
{
    uint64_t path = (uintptr_t)sched * UINT64_C(0x9e3779b97f4a7c15);
    struct lane **place = &this_thread.held_index;
    for (; *place && (*place)->sched != sched; path <<= 1)
        place = &(*place)->held_children[path >> 63];
    return place;
}

/* Any leaf below it can take its place. */
static void remove_from_index(struct lane *lane)
{
    struct lane **place = place_in_index(lane->sched);
    struct lane **leaf = place;
    while ((*leaf)->held_children[0] || (*leaf)->held_children[1])
        leaf = &(*leaf)->held_children[(*leaf)->held_children[0] == NULL];
    struct lane *heir = *leaf;
    *leaf = NULL;
    if (heir == lane)
        return;
    for (size_t i = 0; i < 2; i++) {
        heir->held_children[i] = lane->held_children[i];
        lane->held_children[i] = NULL;
    }
    *place = heir;
}

struct lane *lane_held_earlier_in(const struct sched *sched)
{
    return *place_in_index(sched);
}

void lane_add_held(struct lane *lane)
{
    struct lane *next = lane->next_held = this_thread.held;
    this_thread.held = lane;
    if (next) {
        next->previous_held = lane;
        *place_in_index(next->sched) = next;
    }
}

void lane_remove_held(struct lane *lane)
{
    struct lane *next = lane->next_held;
    if (lane == this_thread.held) {
        this_thread.held = next;
        if (next)
            remove_from_index(next);
        return;
    }
    lane->previous_held->next_held = next;
    if (next)
        next->previous_held = lane->previous_held;
    remove_from_index(lane);
}

bool thread_is_inside(const struct sched *sched)
{
    return enclosure_includes(this_thread.enclosure, sched) || lane_held_in(sched);
}

void lane_trim(struct lane *lane)
{
    size_t bytes = lane->deque.chunks.bytes;
    if (bytes > DEQUE_BYTES_KEPT)
        reaper_add(&lane->sched->reaper, deque_shed(&lane->deque), bytes);
}

bool lane_reserve_scope(struct lane *lane)
{
    if (!lane->spare_scopes) {
        lane->spare_scopes = memory_lines(sizeof(struct scope));
        lane->spare_scope_count = lane->spare_scopes != NULL;
    }
    return lane->spare_scopes != NULL;
}

void lane_return_scope(struct lane *lane, struct scope *scope)
{
    if (lane->spare_scope_count == SCOPES_KEPT) {
        scope->retired.dispose = free_scope;
        reaper_add(&lane->sched->reaper, &scope->retired, sizeof *scope);
        return;
    }
    scope->next_spare = lane->spare_scopes;
    lane->spare_scopes = scope;
    lane->spare_scope_count++;
}

bool lane_wake(struct lane *lane, const void *key)
{
    /* seq_cst: pairs with the store in sleep_in_wait(). Either we see the waiter, or it sees what
     * our caller stored. The exchange lets only one of many wakers pay for the system call. */
    if (LOAD(lane->awaiting, SEQ_CST) != key || !CAS(lane->awaiting, key, NULL, SEQ_CST))
        return false;
    doorbell_ring(&lane->bell);
    return true;
}
