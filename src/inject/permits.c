#include "inject/permits.h"

#include "os/cache.h"

/* More than memory can hold, and well short of the counters' wrap. */
#define ENDLESS_CAPACITY (PERMITS_MAX_CAPACITY * 4)

/* See permits_watch_peak() */
#define EXACT_PEAK_JOBS 1024
#define PEAK_SLACK 15

static uint64_t units(uint64_t counter)
{
    return counter & ~(PERMIT - 1);
}

void permits_init(struct permits *permits, size_t capacity)
{
    permits->capacity = (capacity == SKUA_UNBOUNDED ? ENDLESS_CAPACITY : capacity) * PERMIT;
    /* relaxed: whoever shares them publishes them. */
    STORE(permits->granted, permits->capacity + PERMITS_IDLE_BIAS, RELAXED);
}

static skua_status take_unit(struct permits *permits, uint64_t reserve, uint64_t refusing_flags)
{
    /* seq_cst: `taken` pairs with permits_close() and permits_waiting(), and `granted` with the
     * three givers. `granted_seen` passes on what those acquired; a stale store only costs a
     * reload. */
    uint64_t taken = LOAD(permits->taken, SEQ_CST);
    for (;;) {
        if (taken & refusing_flags)
            return SKUA_SHUTDOWN;
        if (!precedes(units(taken) + reserve, LOAD(permits->granted_seen, ACQUIRE))) {
            uint64_t granted = units(LOAD(permits->granted, SEQ_CST));
            if (!precedes(units(taken) + reserve, granted))
                return SKUA_FULL;
            STORE(permits->granted_seen, granted, RELEASE);
        }
        if (CAS(permits->taken, taken, taken + PERMIT, SEQ_CST))
            return SKUA_OK;
        cache_back_off();
        taken = LOAD(permits->taken, SEQ_CST);
    }
}

skua_status permits_take(struct permits *permits, enum permit_kind kind)
{
    if (kind == PERMIT_OVERDRAWN) {
        FETCH_ADD(permits->taken, PERMIT, SEQ_CST); /* seq_cst: as in take_unit() */
        return SKUA_OK;
    }
    if (kind == PERMIT_EXCESS)
        return take_unit(permits, 0 - ENDLESS_CAPACITY * PERMIT, PERMITS_CLOSED);
    return take_unit(permits, kind == PERMIT_IDLE ? permits->capacity : 0, PERMITS_CLOSED);
}

skua_status permits_take_surplus(struct permits *permits, uint64_t reserved)
{
    return take_unit(permits, reserved * PERMIT, PERMITS_CLOSED);
}

bool permits_recall_idle(struct permits *permits)
{
    if (take_unit(permits, 0, 0) != SKUA_OK)
        return false;
    permits_use_idle(permits);
    permits_depart(permits);
    return true;
}

void permits_revoke_idle(struct permits *permits)
{
    permits_take(permits, PERMIT_OVERDRAWN);
    permits_use_idle(permits);
    permits_depart(permits);
}

void permits_close(struct permits *permits)
{
    /* seq_cst: pairs with take_unit(), and comes before the caller wakes blocked producers. */
    FETCH_OR(permits->taken, PERMITS_CLOSED, SEQ_CST);
}

bool permits_are_closed(struct permits *permits)
{
    /* seq_cst: pairs with permits_close(). */
    return LOAD(permits->taken, SEQ_CST) & PERMITS_CLOSED;
}

static int64_t count_waiting(const struct permits *permits, uint64_t taken, uint64_t granted)
{
    uint64_t idle_permits = (granted % PERMIT - PERMITS_IDLE_BIAS) * PERMIT;
    return (int64_t)(units(taken) - units(granted) + permits->capacity + idle_permits) /
           (int64_t)PERMIT;
}

uint64_t permits_waiting(struct permits *permits)
{
    /* seq_cst: pairs with take_unit(). Reading `taken` last makes a race count too many. */
    uint64_t granted = LOAD(permits->granted, SEQ_CST);
    uint64_t taken = LOAD(permits->taken, SEQ_CST);
    return (uint64_t)count_waiting(permits, taken, granted);
}

void permits_note_peak(struct permits *permits)
{
    /* acquire: keeps `taken` first, so that a race counts too few. The rest orders nothing. */
    uint64_t taken = LOAD(permits->taken, ACQUIRE);
    int64_t waiting = count_waiting(permits, taken, LOAD(permits->granted, RELAXED));
    waiting = waiting > 0 ? waiting : 0;
    uint64_t peak = LOAD(permits->peak, RELAXED);
    while ((int64_t)peak < waiting)
        if (CAS(permits->peak, peak, (uint64_t)waiting, RELAXED))
            peak = (uint64_t)waiting;

    uint64_t headroom = peak - (uint64_t)waiting;
    if (headroom < PEAK_SLACK && taken / PERMIT >= EXACT_PEAK_JOBS)
        headroom = PEAK_SLACK;
    /* A busy queue soon reaches its capacity, and then there is nothing more to learn. */
    if (taken / PERMIT >= EXACT_PEAK_JOBS && (peak + PEAK_SLACK) * PERMIT >= permits->capacity)
        headroom = PERMITS_MAX_CAPACITY;
    STORE(permits->peak_due, taken + headroom * PERMIT, RELAXED);
}

uint64_t permits_granted(struct permits *permits)
{
    return units(LOAD(permits->granted, RELAXED));
}

bool permits_would_answer(struct permits *permits)
{
    /* seq_cst: as in take_unit(). */
    uint64_t taken = LOAD(permits->taken, SEQ_CST);
    return (taken & PERMITS_CLOSED) ||
           precedes(units(taken), units(LOAD(permits->granted, SEQ_CST)));
}

uint64_t permits_epoch(struct permits *permits)
{
    return LOAD(permits->taken, SEQ_CST); /* seq_cst: pairs with take_unit() */
}

bool permits_are_unused(struct permits *permits)
{
    /* acquire: pairs with permits_depart(). They are closed, so `taken` no longer changes. */
    return LOAD(permits->departed, ACQUIRE) == units(LOAD(permits->taken, RELAXED));
}
