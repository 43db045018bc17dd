#include "inject/injector.h"

#include "os/backoff.h"
#include "os/cache.h"
#include "os/inlining.h"

static void retire_ring(void *reaper, struct retired *ring, size_t bytes)
{
    reaper_add(reaper, ring, bytes);
}

bool injector_init(struct injector *injector, const skua_config *config, struct reaper *reaper,
                   struct record_type records)
{
    permits_init(&injector->permits, config->queue_capacity);
    wait_queue_init(&injector->producers);
    injector->claim = records.claim;
    struct queue_client client = {retire_ring, reaper, records.place_of};
    return priorities_init(&injector->priorities, config->queue_capacity, config->timing, client);
}

void injector_close(struct injector *injector)
{
    permits_close(&injector->permits);
    parkers_notify(&injector->nappers);
    injector_wake_producers(injector);
}

void injector_destroy(struct injector *injector)
{
    /* A producer is a few instructions or one wake-up from its return: not worth an event count,
     * which every submit would have to check. */
    struct backoff backoff = {0};
    while (!permits_are_unused(&injector->permits))
        backoff_wait(&backoff);
    wait_queue_destroy(&injector->producers);
    priorities_destroy(&injector->priorities);
}

uint64_t injector_peak(struct injector *injector)
{
    return LOAD(injector->permits.peak, RELAXED); /* relaxed: statistics order nothing */
}

uint64_t injector_epoch(struct injector *injector, struct parker *parker)
{
    if (parker)
        parkers_register(&injector->doubters, parker);
    return permits_epoch(&injector->permits);
}

static void give_permit(struct injector *injector)
{
    permits_give(&injector->permits);
    injector_wake_producers(injector);
}

skua_status injector_take_permits(struct injector *injector, const struct offer *offer,
                                  size_t *count)
{
    struct permits *permits = &injector->permits;
    skua_status status = offer->kind == PERMIT_ANY
                             ? permits_take_some(permits, count, offer->reserved)
                             : permits_take(permits, offer->kind);
    if (injector_gave_permit_back(injector, status))
        parkers_notify(&injector->doubters);
    /* A permit that we held for a moment, and then left to a waiter, may have put it to sleep. */
    if (status == SKUA_FULL && offer->reserved > 0 && permits_have_overshot(permits))
        injector_wake_producers(injector);
    return status;
}

bool injector_provide(struct injector *injector, skua_priority priority)
{
    return priorities_provide(&injector->priorities, priority) != NULL;
}

size_t injector_push(struct injector *injector, const struct item *jobs, size_t count,
                     const struct offer *offer)
{
    struct queue *queue = priorities_provide(&injector->priorities, offer->priority);
    size_t pushed = 0;
    for (; queue && pushed < count; pushed++) {
        struct item job = jobs[pushed];
        if (!queue_push(queue, job, item_is_record(job) ? queue->client.place_of(job) : NULL))
            break;
    }
    return pushed;
}

void injector_depart(struct injector *injector, const struct offer *offer, size_t count,
                     size_t pushed)
{
    if (pushed < count) {
        for (size_t unused = count - pushed; unused > 0; unused--)
            give_permit(injector);
        parkers_notify(&injector->doubters);
    } else if (offer->kind == PERMIT_OVERDRAWN) {
        permits_note_peak(&injector->permits, true);
    }
    permits_depart(&injector->permits, count);
}

/* Whether an entry just taken out is a job to be had. If so, the caller returns its permit. */
static bool claim(struct injector *injector, struct item job, bool to_run)
{
    return !item_is_record(job) || injector->claim(job, to_run);
}

FLATTENED bool injector_take(struct injector *injector, struct consumer *consumer, struct item *job)
{
    do {
        if (injector_is_sealed(injector) ||
            !priorities_take(&injector->priorities, job, &consumer->cursor))
            return false;
    } while (!claim(injector, *job, true));
    const struct item *upcoming = &consumer->cursor.upcoming;
    consumer->cursor.looks_ahead = item_is_record(*job);
    if (consumer->cursor.looks_ahead && item_is_record(*upcoming)) { /* it may be torn */
        cache_claim(upcoming->arg);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a guess, which is never dereferenced */
        cache_claim((const void *)((uintptr_t)upcoming->arg + CLAIMED_BYTES - 1));
    }
    /* relaxed: census_is_idle() reads it after the permits, whose change below publishes it. */
    STORE(consumer->has_job, true, RELAXED);
    if (consumer->has_idle_permit) {
        consumer->has_idle_permit = false;
        permits_use_idle(&injector->permits);
    } else {
        give_permit(injector);
    }
    return true;
}

static void post_idle_permit(struct injector *injector)
{
    permits_add_idle(&injector->permits);
    injector_wake_producers(injector);
}

void injector_add_idle_permit(struct injector *injector, struct consumer *consumer)
{
    if (consumer->has_idle_permit)
        return;
    consumer->has_idle_permit = true;
    post_idle_permit(injector);
}

void injector_add_idle_permit_early(struct injector *injector, struct consumer *consumer)
{
    if (!consumer->has_idle_permit && !injector_has_jobs(injector))
        injector_add_idle_permit(injector, consumer);
}

/* seq_cst, for each access to `holds_permit`: pairs with a producer that has begun a collection. */
static bool holds_permit(struct consumer *consumer)
{
    return LOAD(consumer->holds_permit, SEQ_CST);
}

static bool take_held_permit(struct consumer *consumer)
{
    return holds_permit(consumer) && EXCHANGE(consumer->holds_permit, false, SEQ_CST);
}

void injector_hold_idle_permit(struct injector *injector, struct consumer *consumer)
{
    if (consumer->has_idle_permit || holds_permit(consumer)) {
        injector_add_idle_permit(injector, consumer);
        return;
    }
    consumer->has_idle_permit = true;
    STORE(consumer->holds_permit, true, SEQ_CST);
    if (LOAD(injector->holding, SEQ_CST) != NEWLY_HELD)
        STORE(injector->holding, NEWLY_HELD, SEQ_CST);
    injector_wake_producers(injector);
}

void injector_post_held_permit(struct injector *injector, struct consumer *consumer)
{
    if (take_held_permit(consumer))
        post_idle_permit(injector);
}

bool injector_recall_idle_permit(struct injector *injector, struct consumer *consumer)
{
    if (consumer->has_idle_permit && !take_held_permit(consumer)) {
        if (!permits_recall_idle(&injector->permits))
            return false;
        parkers_notify(&injector->doubters); /* it took a permit for a moment */
    }
    consumer->has_idle_permit = false;
    return true;
}

void injector_revoke_idle_permit(struct injector *injector, struct consumer *consumer)
{
    if (consumer->has_idle_permit && !take_held_permit(consumer))
        permits_revoke_idle(&injector->permits);
}

bool injector_evict(struct injector *injector, skua_priority priority, struct item *job)
{
    struct queue *queue = priorities_find(&injector->priorities, priority);
    do {
        if (!queue || !queue_take(queue, job, NULL))
            return false;
    } while (!claim(injector, *job, false));
    give_permit(injector);
    return true;
}

bool injector_erase(struct injector *injector, skua_priority priority, const struct place *place)
{
    struct queue *queue = priorities_find(&injector->priorities, priority);
    bool erased = queue_erase(queue, place);
    give_permit(injector);
    queue_tidy(queue, injector_waiting(injector));
    return erased;
}

bool injector_extract(struct injector *injector, skua_priority priority, struct item *job,
                      struct erase_cursor *cursor)
{
    struct queue *queue = priorities_find(&injector->priorities, priority);
    if (!queue_erase_first(queue, job, cursor))
        return false;
    bool is_ours = claim(injector, *job, true);
    if (is_ours)
        give_permit(injector);
    queue_tidy(queue, injector_waiting(injector));
    return is_ours;
}
