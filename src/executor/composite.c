#include "executor/composite.h"

#include "executor/continuation.h"
#include "executor/job.h"
#include "os/hazard.h"
#include "sync/join_counter.h"

#include <skua/compose.h>

#define NO_INPUT MOST_PREDECESSORS

struct input {
    struct continuation continuation; /* its handle is the claimer's; NULL for a NULL entry */
    struct composite *composite;
};

struct composite {
    struct proxy proxy;
    struct join_counter arrivals;
    ATOMIC(uint32_t) first_arrival; /* of a when-any */
    uint32_t which;                 /* once it has settled */
    uint32_t count;
    ATOMIC(bool) has_canceller;
    skua_future *below; /* on the stack of a cancel */
    struct continuation abandonment;
    struct input inputs[];
};

static struct composite *composite_of(skua_future *future)
{
    return CONTAINER_OF(future, struct composite, proxy.future);
}

static skua_future *input_at(const struct composite *composite, uint32_t index)
{
    return composite->inputs[index].continuation.future;
}

/* Release every input, and return how many of them will now never arrive. */
static uint32_t leave_inputs(struct composite *composite)
{
    uint32_t removed = 0;
    hazard_wait(composite); /* F8 */
    for (uint32_t i = 0; i < composite->count; i++) {
        skua_future *input = input_at(composite, i);
        /* The list of one that had settled before a fork may have been copied while locked. */
        if (input && !future_has_settled(input, NULL))
            removed += continuation_remove(input, &composite->inputs[i].continuation);
        skua_future_release(input);
    }
    return removed;
}

/* F5: end as the input at `which` has, or with `outcome` if that is NO_INPUT. */
static void conclude(struct composite *composite, uint32_t which, skua_job_state outcome)
{
    skua_future *future = &composite->proxy.future;
    int code = 0;
    composite->which = which;
    if (which != NO_INPUT) {
        skua_future *input = input_at(composite, which);
        outcome = skua_future_state(input);
        code = input->code;
        if (future_source(input))
            future_set_source(&composite->proxy, future_source(input));
    }
    uint32_t removed = leave_inputs(composite);
    if (removed > 0 && join_counter_arrive(&composite->arrivals, removed).is_last)
        future_entry_erased(future); /* F6 */
    continuations_settle(future, outcome, code);
}

/* The first that has failed, or else the first that is not done. All have settled. */
static uint32_t worst_input(const struct composite *composite)
{
    uint32_t worst = NO_INPUT;
    for (uint32_t i = 0; i < composite->count; i++) {
        skua_future *input = input_at(composite, i);
        skua_job_state state = input ? skua_future_state(input) : SKUA_JOB_DONE;
        if (state == SKUA_JOB_FAILED)
            return i;
        if (state != SKUA_JOB_DONE && worst == NO_INPUT)
            worst = i;
    }
    return worst;
}

/* F6. A when-any has been claimed by now. */
static void complete(struct composite *composite)
{
    skua_future *future = &composite->proxy.future;
    bool is_ours = future->kind == JOB_WHEN_ALL && future_claim(future, false);
    future_entry_erased(future);
    if (is_ours)
        conclude(composite, worst_input(composite), SKUA_JOB_DONE);
}

static void arrive_at_all(struct continuation *continuation, skua_future *input)
{
    (void)input;
    struct composite *composite = CONTAINER_OF(continuation, struct input, continuation)->composite;
    if (join_counter_arrive(&composite->arrivals, 1).is_last)
        complete(composite);
}

static void arrive_at_any(struct continuation *continuation, skua_future *input)
{
    struct input *self = CONTAINER_OF(continuation, struct input, continuation);
    struct composite *composite = self->composite;
    uint32_t index = (uint32_t)(self - composite->inputs);
    uint32_t none = NO_INPUT;
    /* seq_cst: pairs with attach(). Either its creator sees this, or we see the claim given up. */
    if (CAS(composite->first_arrival, none, index, SEQ_CST) &&
        future_claim(&composite->proxy.future, false))
        conclude(composite, index, SKUA_JOB_DONE);
    arrive_at_all(continuation, input);
}

static void end_abandoned(struct continuation *continuation, skua_future *future)
{
    (void)continuation;
    conclude(composite_of(future), NO_INPUT, SKUA_JOB_DROPPED);
}

/* Nobody can learn of its outcome any more, and its inputs may stay pending for ever. */
static void abandon(skua_future *future)
{
    if (!future_is_orphaned(future) && future_claim(future, false))
        continuation_call(future, &composite_of(future)->abandonment);
}

/* F7. */
static void attach(struct composite *composite, skua_future *const *futures)
{
    skua_future *future = &composite->proxy.future;
    uint32_t attached = 0;
    for (uint32_t i = 0; i < composite->count; i++) {
        if (futures[i]) {
            continuation_add(futures[i], &composite->inputs[i].continuation);
            attached++;
        }
    }
    future_unclaim(future);
    uint32_t first = LOAD(composite->first_arrival, SEQ_CST); /* seq_cst: see arrive_at_any() */
    bool has_winner = first != NO_INPUT && future_claim(future, false);
    if (join_counter_expect(&composite->arrivals, attached))
        complete(composite);
    if (has_winner)
        conclude(composite, first, SKUA_JOB_DONE);
}

/* The winner of a when-any, if it has one from the start. Waiting for that one's arrival would let
 * an input that settles meanwhile overtake it. */
static uint32_t first_settled(skua_future *const *futures, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (futures[i] && future_has_settled(futures[i], NULL))
            return i;
    return NO_INPUT;
}

/* Claimed by its creator, and with an entry. NULL if memory has run out. */
static struct composite *create(enum job_kind kind, uint32_t count, uint32_t first_arrival)
{
    size_t size;
    if (__builtin_mul_overflow(count, sizeof(struct input), &size) || size > PTRDIFF_MAX)
        return NULL;
    skua_future *future = future_create(&(skua_job){0}, sizeof(struct composite) + size, true);
    if (!future)
        return NULL;
    future->kind = (uint8_t)kind;
    future->stop.outer = NULL;
    job_note_child(future);
    future_prepare(future, true);
    future_claim(future, false);

    struct composite *composite = composite_of(future);
    composite->proxy.source = NULL;
    composite->proxy.abandon = abandon;
    join_counter_init(&composite->arrivals, 0);
    STORE(composite->first_arrival, first_arrival, RELAXED); /* relaxed: not shared yet */
    STORE(composite->has_canceller, false, RELAXED);
    composite->count = count;
    composite->abandonment =
        (struct continuation){.notify = end_abandoned, .kind = CONTINUATION_FOLLOW_UP};
    struct continuation arrival = {.notify = kind == JOB_WHEN_ALL ? arrive_at_all : arrive_at_any,
                                   .kind = CONTINUATION_FOLLOW_UP};
    for (uint32_t i = 0; i < count; i++)
        composite->inputs[i] = (struct input){arrival, composite};
    return composite;
}

static skua_status compose(enum job_kind kind, skua_future *const *futures, size_t count,
                           skua_future **composed)
{
    if (count > MOST_PREDECESSORS || (!futures && count > 0))
        return SKUA_INVALID;
    const skua_future *some_input = NULL;
    for (size_t i = 0; i < count; i++) {
        if (futures[i] && future_is_orphaned(futures[i]))
            return SKUA_SHUTDOWN;
        some_input = futures[i] ? futures[i] : some_input;
    }
    if (!some_input && kind == JOB_WHEN_ANY)
        return SKUA_INVALID;
    uint32_t winner = kind == JOB_WHEN_ANY ? first_settled(futures, (uint32_t)count) : NO_INPUT;
    struct composite *composite = create(kind, (uint32_t)count, winner);
    if (!composite)
        return SKUA_NO_RESOURCES;
    composite->proxy.future.spin_us = some_input ? some_input->spin_us : 0;
    attach(composite, futures);
    *composed = &composite->proxy.future;
    return SKUA_OK;
}

/* `composed` may point into `futures`, so it is written last. */
static skua_status compose_into(enum job_kind kind, skua_future *const *futures, size_t count,
                                skua_future **composed)
{
    if (!composed)
        return SKUA_INVALID;
    skua_future *future = NULL;
    skua_status status = compose(kind, futures, count, &future);
    *composed = future;
    return status;
}

skua_status skua_when_all(skua_future *const *futures, size_t count, skua_future **all)
{
    return compose_into(JOB_WHEN_ALL, futures, count, all);
}

skua_status skua_when_any(skua_future *const *futures, size_t count, skua_future **any)
{
    return compose_into(JOB_WHEN_ANY, futures, count, any);
}

size_t skua_future_which(skua_future *future)
{
    if (!future || !future_is_composite(future) || !future_has_settled(future, NULL))
        return SIZE_MAX;
    uint32_t which = composite_of(future)->which;
    return which == NO_INPUT ? SIZE_MAX : which;
}

skua_future *composite_next_pending(skua_future *future, uint32_t *next)
{
    struct composite *composite = composite_of(future);
    skua_future *pending = NULL;
    while (!pending && *next < composite->count) {
        skua_future *input = input_at(composite, (*next)++);
        hazard_protect(composite); /* F8, for each input, so as not to keep the claimer waiting */
        if (future_is_claimed(future))
            *next = composite->count;
        else if (input && !future_has_settled(input, NULL))
            pending = future_retain(input);
        hazard_clear(composite);
    }
    return pending;
}

bool composite_cancel(skua_future *future)
{
    if (!future_claim(future, false))
        return false;
    conclude(composite_of(future), NO_INPUT, SKUA_JOB_CANCELLED);
    return true;
}

bool composite_note_cancel(skua_future *future)
{
    stop_raise(&future->stop); /* so that no stop request cuts a get on it short (P9) */
    /* relaxed: it only picks the one thread that ever uses `below`. */
    return !EXCHANGE(composite_of(future)->has_canceller, true, RELAXED);
}

void composite_push(skua_future **stack, skua_future *future)
{
    composite_of(future)->below = *stack;
    *stack = future;
}

skua_future *composite_pop(skua_future **stack)
{
    skua_future *top = *stack;
    if (top)
        *stack = composite_of(top)->below;
    return top;
}
