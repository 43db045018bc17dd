#include "executor/bulk.h"

#include "executor/admission.h"
#include "executor/await.h"
#include "executor/job.h"
#include "executor/wait.h"
#include "os/backoff.h"
#include "os/clock.h"
#include "os/guard.h"

/* One bulk call under way. */
struct batch {
    const struct bulk *bulk;
    int64_t deadline;
    skua_future **futures;
    size_t submitted;
    /* For the jobs that the caller runs, since it cannot cancel them meanwhile. It holds from the
     * deadline, the caller's own request or a first success. */
    struct stop_scope scope;
};

static skua_status begin(struct batch *batch, const struct bulk *bulk)
{
    *batch = (struct batch){.bulk = bulk, .deadline = deadline_after(bulk->timeout_ns)};
    stop_scope_init(&batch->scope, thread_stop(), batch->deadline);
    if (!bulk->executor)
        return bulk->is_inherited ? SKUA_SHUTDOWN : SKUA_NO_RESOURCES;
    batch->futures = calloc(bulk->count, sizeof(skua_future *));
    return batch->futures ? SKUA_OK : SKUA_NO_RESOURCES;
}

static skua_status submit_next(struct batch *batch)
{
    if (stop_is_raised(thread_stop()))
        return SKUA_STOPPED;
    struct submission submission = {
        .job = &batch->bulk->jobs[batch->submitted],
        .future = &batch->futures[batch->submitted],
        .manner = IN_BULK,
        .deadline = batch->deadline,
        .owner = &batch->scope.stop,
    };
    skua_status status = admission_submit(batch->bulk->executor, &submission);
    if (status == SKUA_OK)
        batch->submitted++;
    return status;
}

static bool is_overdue(const struct batch *batch)
{
    return batch->deadline != NEVER && clock_now() >= batch->deadline;
}

/* Whether the caller ran the job, and the call's end came meanwhile. */
static bool was_cut_short(skua_future *future)
{
    return stop_is_own_raised(&future->stop);
}

/* What a call that has come to `status` would have said, had it only been waiting. */
static skua_status verdict(struct batch *batch, skua_status status)
{
    if (status == SKUA_OK && stop_is_raised(&batch->scope.stop))
        for (size_t i = 0; i < batch->submitted; i++)
            if (was_cut_short(batch->futures[i]))
                status = SKUA_STOPPED;
    return status == SKUA_STOPPED && !stop_is_raised(thread_stop()) ? SKUA_TIMEOUT : status;
}

/* Cancel what has not ended, release what was never submitted, and wait for the rest. */
static void call_off(struct batch *batch)
{
    /* Waiting jobs first, or a job that heeds its request would free a worker for them. */
    for (size_t i = batch->submitted; i-- > 0;)
        skua_future_remove(batch->futures[i]);
    for (size_t i = 0; i < batch->submitted; i++)
        skua_future_cancel(batch->futures[i]);
    for (size_t i = batch->submitted; i < batch->bulk->count; i++) {
        const skua_job *job = &batch->bulk->jobs[i];
        if (job->release)
            GUARDED(job->release(job->arg));
    }
    await_all(batch->futures, batch->submitted, NEVER, NULL);
}

static void finish(struct batch *batch)
{
    for (size_t i = 0; i < batch->submitted; i++)
        skua_future_release(batch->futures[i]);
    free(batch->futures);
}

skua_status bulk_invoke_all(const struct bulk *bulk, skua_outcome *outcomes)
{
    if (bulk->count == 0)
        return SKUA_OK;
    struct batch batch;
    skua_status status = begin(&batch, bulk);
    while (status == SKUA_OK && batch.submitted < bulk->count)
        status = is_overdue(&batch) ? SKUA_TIMEOUT : submit_next(&batch);
    if (status == SKUA_OK)
        status = await_all(batch.futures, batch.submitted, batch.deadline, &batch.scope.stop);
    status = verdict(&batch, status);
    if (status != SKUA_OK)
        call_off(&batch);

    for (size_t i = 0; outcomes && i < bulk->count; i++)
        outcomes[i] = (skua_outcome){SKUA_CANCELLED, 0};
    for (size_t i = 0; outcomes && i < batch.submitted; i++)
        outcomes[i].status = future_read(batch.futures[i], &outcomes[i].code);
    finish(&batch);
    return status;
}

#define NOBODY SIZE_MAX

/* The jobs of an invoke-any, in the order in which they end. Every access is seq_cst, and pairs
 * with is_decided() as parking_lot.h asks. */
struct race {
    struct batch batch;
    struct wait wait;
    size_t next; /* to be proposed */
    struct entrant *entrants;
    ATOMIC(size_t) winner;
    ATOMIC(size_t) last;
    ATOMIC(size_t) ended;
    ATOMIC(uint64_t) parkers;
    ATOMIC(size_t) continuations_gone;
};

struct entrant {
    struct continuation continuation;
    struct race *race;
    bool is_reported; /* to the failure handler */
};

static void note_end(struct continuation *continuation, skua_future *future)
{
    struct entrant *entrant = CONTAINER_OF(continuation, struct entrant, continuation);
    struct race *race = entrant->race;
    size_t index = (size_t)(entrant - race->entrants);
    size_t nobody = NOBODY;
    if (skua_future_state(future) == SKUA_JOB_DONE && !was_cut_short(future) &&
        CAS(race->winner, nobody, index, SEQ_CST))
        stop_raise(&race->batch.scope.stop);
    skua_future_release(future);
    STORE(race->last, index, SEQ_CST);
    FETCH_ADD(race->ended, 1, SEQ_CST);
    parkers_notify(&race->parkers);
    FETCH_ADD(race->continuations_gone, 1, SEQ_CST);
}

static bool is_won(struct race *race)
{
    return LOAD(race->winner, SEQ_CST) != NOBODY;
}

static bool is_decided(struct wait *wait, struct parker *parker)
{
    struct race *race = CONTAINER_OF(wait, struct race, wait);
    parkers_register(&race->parkers, parker);
    return LOAD(race->ended, SEQ_CST) == race->batch.submitted || is_won(race);
}

static bool propose_entrant(struct wait *wait, struct parker *parker)
{
    struct race *race = CONTAINER_OF(wait, struct race, wait);
    return await_propose_any(wait, race->batch.futures, race->batch.submitted, &race->next, parker);
}

static bool reveal_entrants(struct wait *wait, struct wait *searcher, struct parker *parker)
{
    struct race *race = CONTAINER_OF(wait, struct race, wait);
    return !is_decided(wait, NULL) &&
           await_reveal_any(searcher, race->batch.futures, race->batch.submitted, parker);
}

static skua_status enter_next(struct race *race)
{
    size_t index = race->batch.submitted;
    skua_status status = submit_next(&race->batch);
    if (status == SKUA_OK) {
        race->entrants[index] = (struct entrant){.continuation.notify = note_end, .race = race};
        continuation_add(race->batch.futures[index], &race->entrants[index].continuation);
    }
    return status;
}

static skua_status run_race(struct race *race)
{
    struct batch *batch = &race->batch;
    skua_status status = SKUA_OK;
    /* As in Java, a time-out of zero still submits. */
    while (status == SKUA_OK && batch->submitted < batch->bulk->count && !is_won(race))
        status = enter_next(race);
    if (status != SKUA_OK)
        return status;

    race->wait = (struct wait){
        .is_over = is_decided,
        .propose = propose_entrant,
        .reveal = reveal_entrants,
        .timeout = {batch->deadline, batch->bulk->executor->spin_ns, .stoppable = true},
        .owner = &batch->scope.stop,
    };
    return wait_until_over(&race->wait);
}

skua_status bulk_invoke_any(const struct bulk *bulk, size_t *index, int *code)
{
    struct race race = {.winner = NOBODY};
    skua_status status = begin(&race.batch, bulk);
    if (status == SKUA_OK) {
        race.entrants = calloc(bulk->count, sizeof *race.entrants);
        status = race.entrants ? verdict(&race.batch, run_race(&race)) : SKUA_NO_RESOURCES;
    }
    /* What ends after this has been told to stop, and its result means nothing. */
    bool won = is_won(&race);
    size_t chosen = won ? LOAD(race.winner, SEQ_CST) : LOAD(race.last, SEQ_CST);
    bool has_answer = won || status == SKUA_OK;
    /* Losing, or heeding our own request to stop, is no cause for a report. */
    for (size_t i = 0; !has_answer && i < race.batch.submitted; i++)
        race.entrants[i].is_reported =
            skua_future_state(race.batch.futures[i]) == SKUA_JOB_FAILED &&
            !was_cut_short(race.batch.futures[i]);
    call_off(&race.batch);
    struct backoff backoff = {0};
    while (LOAD(race.continuations_gone, SEQ_CST) != race.batch.submitted)
        backoff_wait(&backoff); /* they follow their futures at once */
    for (size_t i = 0; i < race.batch.submitted; i++)
        if (!race.entrants[i].is_reported)
            future_read(race.batch.futures[i], NULL);

    if (has_answer) {
        status = future_read(race.batch.futures[chosen], code);
        if (index)
            *index = chosen;
    }
    finish(&race.batch);
    free(race.entrants);
    return status;
}
