#include "inject/permits.h"

#include "os/cache.h"
#include "os/inlining.h"
#include "os/thread.h"
#include "os/thread_local.h"
#include "sync/tuning.h"

/* More than memory can hold, and well short of the counters' wrap. */
#define ENDLESS_CAPACITY (PERMITS_MAX_CAPACITY * 4)

/* See permits_note_peak() */
#define EXACT_PEAK_JOBS 1024
#define PEAK_SLACK 15

static THREAD_LOCAL struct draws own_permit_draws;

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

/* What a taker asks for. The first two are multiples of PERMIT. */
struct demand {
    uint64_t amount;
    uint64_t reserve; /* which must be left over. It may be negative */
    uint64_t refusing_flags;
    bool may_draw;
};

/* A view of `granted`, which may be old. acquire and release, on `granted_seen`: they pass on what
 * the load of `granted` acquired. A stale store only costs a reload. */
static uint64_t granted_seen(struct permits *permits)
{
    return LOAD(permits->granted_seen, ACQUIRE);
}

/* A fresh view, which is kept if it reaches `wanted`. */
static uint64_t see_granted(struct permits *permits, uint64_t wanted)
{
    uint64_t granted = units(LOAD(permits->granted, SEQ_CST)); /* pairs with the three givers */
    if (!precedes(granted, wanted))
        STORE(permits->granted_seen, granted, RELEASE);
    return granted;
}

/* How many permits are left after `taken`, times PERMIT. It is exact if it is below `enough`. */
static inline int64_t room_after(struct permits *permits, uint64_t taken, uint64_t enough)
{
    uint64_t granted = granted_seen(permits);
    if (precedes(granted, units(taken) + enough))
        granted = see_granted(permits, units(taken) + enough);
    return (int64_t)(granted - units(taken));
}

/* Whether to read the consumers' line after a take from `taken`: it may set a new peak. */
static inline bool is_peak_due(struct permits *permits, struct demand demand, uint64_t taken)
{
    /* relaxed: statistics order nothing. Only a recall, which is no job, refuses nothing. */
    return demand.refusing_flags &&
           precedes(LOAD(permits->peak_due, RELAXED), taken + demand.amount);
}

/* seq_cst, for `taken` here and below: pairs with permits_close() and permits_waiting(). */
static NOT_INLINED bool draw(struct permits *permits, struct demand demand)
{
    /* A view of `granted` counts only against a later one of `taken`. Otherwise it could include a
     * permit that a later draw has given back, and that never was one. */
    uint64_t granted = granted_seen(permits);
    uint64_t taken = FETCH_ADD(permits->taken, demand.amount, SEQ_CST);
    uint64_t needed = units(taken) + demand.amount + demand.reserve;
    uint64_t plenty = needed + DRAW_MARGIN * PERMIT;
    if (precedes(granted, plenty)) {
        granted = see_granted(permits, plenty);
        needed = units(LOAD(permits->taken, SEQ_CST)) + demand.reserve;
    }
    bool fits = !(taken & demand.refusing_flags) && !precedes(granted, needed);
    if (!fits || precedes(granted, plenty) || crowd_has_gone(&own_permit_draws, taken / PERMIT))
        STORE(permits->is_crowded, false, RELAXED);
    if (!fits) {
        STORE(permits->has_overshot, true, RELAXED);
        FETCH_ADD(permits->granted, demand.amount, SEQ_CST); /* seq_cst: as in permits_give() */
        permits_depart(permits, demand.amount / PERMIT);
    } else if (is_peak_due(permits, demand, taken)) {
        permits_note_peak(permits, false);
    }
    return fits;
}

/* After a lost race, which left the counter at `taken`. */
static NOT_INLINED bool draw_or_back_off(struct permits *permits, struct demand demand,
                                         uint64_t taken, unsigned losses)
{
    uint64_t plenty = demand.amount + demand.reserve + PERMIT * 2 * DRAW_MARGIN;
    if (!demand.may_draw || (taken & demand.refusing_flags) ||
        room_after(permits, taken, plenty) < (int64_t)plenty) {
        cache_back_off();
        return false;
    }
    if (crowd_wait_a_turn(&permits->turns, losses))
        return false;
    STORE(permits->is_crowded, true, RELAXED);
    return draw(permits, demand);
}

/* It may settle for less than the amount, and then lowers that. */
static inline skua_status take_units(struct permits *permits, struct demand *demand)
{
    if (LOAD(permits->is_crowded, RELAXED) && demand->may_draw && demand->amount == PERMIT &&
        demand->reserve <= DRAW_MARGIN * PERMIT && draw(permits, *demand))
        return SKUA_OK;
    for (unsigned losses = 0;;) {
        uint64_t taken = LOAD(permits->taken, SEQ_CST);
        if (taken & demand->refusing_flags)
            return SKUA_SHUTDOWN;
        int64_t room =
            room_after(permits, taken, demand->amount + demand->reserve) - (int64_t)demand->reserve;
        if (room <= 0)
            return SKUA_FULL;
        uint64_t amount = (uint64_t)room < demand->amount ? (uint64_t)room : demand->amount;
        bool may_peak = is_peak_due(permits, *demand, taken);
        if (CAS(permits->taken, taken, taken + amount, SEQ_CST)) {
            demand->amount = amount;
            if (may_peak)
                permits_note_peak(permits, (int64_t)demand->reserve < 0);
            return SKUA_OK;
        }
        if (draw_or_back_off(permits, *demand, taken, ++losses))
            return SKUA_OK;
    }
}

static skua_status take_unit(struct permits *permits, uint64_t reserve, uint64_t refusing_flags)
{
    struct demand demand = {PERMIT, reserve, refusing_flags, reserve == 0};
    return take_units(permits, &demand);
}

skua_status permits_take(struct permits *permits, enum permit_kind kind)
{
    if (kind == PERMIT_OVERDRAWN) {
        FETCH_ADD(permits->taken, PERMIT, SEQ_CST);
        return SKUA_OK;
    }
    if (kind == PERMIT_EXCESS)
        return take_unit(permits, 0 - ENDLESS_CAPACITY * PERMIT, PERMITS_CLOSED);
    return take_unit(permits, kind == PERMIT_IDLE ? permits->capacity : 0, PERMITS_CLOSED);
}

skua_status permits_take_some(struct permits *permits, size_t *count, uint64_t reserved)
{
    struct demand demand = {*count * PERMIT, reserved * PERMIT, PERMITS_CLOSED, true};
    skua_status status = take_units(permits, &demand);
    *count = demand.amount / PERMIT;
    return status;
}

void permits_close(struct permits *permits)
{
    /* seq_cst: pairs with take_units(), and comes before the caller wakes blocked producers. */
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
    /* seq_cst: pairs with take_units(). Reading `taken` last makes a race count too many. */
    uint64_t granted = LOAD(permits->granted, SEQ_CST);
    uint64_t taken = LOAD(permits->taken, SEQ_CST);
    return (uint64_t)count_waiting(permits, taken, granted);
}

/* The counters may have no room although no job waits, while busy workers hold the permits. */
static bool overdraw_if_none_waits(struct permits *permits)
{
    uint64_t taken = permits_epoch(permits);
    /* seq_cst: as in take_units(). */
    return permits_waiting(permits) == 0 && CAS(permits->taken, taken, taken + PERMIT, SEQ_CST);
}

bool permits_recall_idle(struct permits *permits)
{
    if (take_unit(permits, 0, 0) != SKUA_OK && !overdraw_if_none_waits(permits))
        return false;
    permits_use_idle(permits);
    permits_depart(permits, 1);
    return true;
}

void permits_revoke_idle(struct permits *permits)
{
    permits_take(permits, PERMIT_OVERDRAWN);
    permits_use_idle(permits);
    permits_depart(permits, 1);
}

NOT_INLINED void permits_note_peak(struct permits *permits, bool may_exceed)
{
    /* acquire: keeps `taken` first, so that a race counts too few. The rest orders nothing. */
    uint64_t taken = LOAD(permits->taken, ACQUIRE);
    uint64_t granted = LOAD(permits->granted, RELAXED);
    bool is_beyond = !may_exceed && precedes(units(granted), units(taken));
    int64_t waiting = count_waiting(permits, is_beyond ? granted : taken, granted);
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
    /* seq_cst: as in take_units(). */
    uint64_t taken = LOAD(permits->taken, SEQ_CST);
    return (taken & PERMITS_CLOSED) ||
           precedes(units(taken), units(LOAD(permits->granted, SEQ_CST)));
}

uint64_t permits_epoch(struct permits *permits)
{
    return LOAD(permits->taken, SEQ_CST); /* seq_cst: pairs with take_units() */
}

/* acquire and release, on every count of departures: they pair with each other, so that whoever
 * sees a departure sees its take, and all else that it has done to the pool. */
static uint64_t sum_stripes(struct permits *permits)
{
    uint64_t departed = 0;
    for (size_t stripe = 0; stripe < DEPARTURE_STRIPES; stripe++)
        departed += LOAD(permits->departed[stripe].count, ACQUIRE);
    return departed;
}

static NOT_INLINED void recount_stripes(struct permits *permits)
{
    STORE(permits->departed_seen, sum_stripes(permits), RELEASE);
}

/* A taker that finds all other permits departed is the only writer of `departed_alone`, and needs
 * no atomic addition: any later taker sees its permits, and misses their departure. */
static bool depart_alone(struct permits *permits, uint64_t amount)
{
    /* relaxed, for `taken`: the first load is a hint, and the counts order the second. */
    if (LOAD(permits->taken, RELAXED) / PERMIT % DEPARTURES_PER_RECOUNT == 0)
        recount_stripes(permits);
    uint64_t alone = LOAD(permits->departed_alone, ACQUIRE) + amount;
    uint64_t departed = alone + LOAD(permits->departed_seen, ACQUIRE);
    if (departed != units(LOAD(permits->taken, RELAXED)))
        return false;
    STORE(permits->departed_alone, alone, RELEASE);
    return true;
}

void permits_depart(struct permits *permits, size_t count)
{
    bool is_crowded = LOAD(permits->is_crowded, RELAXED);
    if (!is_crowded && depart_alone(permits, count * PERMIT))
        return;
    size_t stripe = is_crowded ? (size_t)thread_cpu() % DEPARTURE_STRIPES : 0;
    FETCH_ADD(permits->departed[stripe].count, count * PERMIT, RELEASE);
}

bool permits_are_unused(struct permits *permits)
{
    /* They are closed, so only a draw that is about to be refused still changes `taken`. */
    uint64_t departed = LOAD(permits->departed_alone, ACQUIRE) + sum_stripes(permits);
    return departed == units(LOAD(permits->taken, RELAXED));
}
