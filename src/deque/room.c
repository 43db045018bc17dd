#include "deque/room.h"

#include "os/cache.h"

/* More than memory can hold, and well short of the counters' wrap. */
#define ENDLESS_CAPACITY (ROOM_MAX_CAPACITY * 4)

/* See room_watch_peak() */
#define EXACT_PEAK_JOBS 1024
#define PEAK_SLACK 15

static uint64_t units(uint64_t counter)
{
    return counter & ~(ROOM_UNIT - 1);
}

void room_init(struct room *room, size_t capacity)
{
    room->capacity = (capacity == SKUA_UNBOUNDED ? ENDLESS_CAPACITY : capacity) * ROOM_UNIT;
    /* relaxed: whoever shares the room publishes it. */
    STORE(room->granted, room->capacity, RELAXED);
}

static skua_status take_unit(struct room *room, uint64_t reserve, uint64_t refusing_flags)
{
    /* seq_cst: `taken` pairs with room_close() and room_waiting(), and `granted` with the three
     * givers. `granted_seen` passes on what those acquired; a stale store only costs a reload. */
    uint64_t taken = LOAD(room->taken, SEQ_CST);
    for (;;) {
        if (taken & refusing_flags)
            return SKUA_SHUTDOWN;
        if (!precedes(units(taken) + reserve, LOAD(room->granted_seen, ACQUIRE))) {
            uint64_t granted = units(LOAD(room->granted, SEQ_CST));
            if (!precedes(units(taken) + reserve, granted))
                return SKUA_FULL;
            STORE(room->granted_seen, granted, RELEASE);
        }
        if (CAS(room->taken, taken, taken + ROOM_UNIT, SEQ_CST))
            return SKUA_OK;
        cache_back_off();
        taken = LOAD(room->taken, SEQ_CST);
    }
}

skua_status room_take(struct room *room, enum room_limit limit)
{
    if (limit == ROOM_OVERDRAWN) {
        FETCH_ADD(room->taken, ROOM_UNIT, SEQ_CST); /* seq_cst: as in take_unit() */
        return SKUA_OK;
    }
    if (limit == ROOM_EXCESS)
        return take_unit(room, 0 - ENDLESS_CAPACITY * ROOM_UNIT, ROOM_CLOSED);
    return take_unit(room, limit == ROOM_LENT ? room->capacity : 0, ROOM_CLOSED);
}

skua_status room_take_surplus(struct room *room, uint64_t reserved)
{
    return take_unit(room, reserved * ROOM_UNIT, ROOM_CLOSED);
}

bool room_recall_loan(struct room *room)
{
    if (take_unit(room, 0, 0) != SKUA_OK)
        return false;
    room_use_loan(room);
    room_depart(room);
    return true;
}

void room_default_on_loan(struct room *room)
{
    room_take(room, ROOM_OVERDRAWN);
    room_use_loan(room);
    room_depart(room);
}

void room_close(struct room *room)
{
    /* seq_cst: pairs with take_unit(), and comes before the caller wakes blocked producers. */
    FETCH_OR(room->taken, ROOM_CLOSED, SEQ_CST);
}

bool room_is_closed(struct room *room)
{
    /* seq_cst: pairs with room_close(). */
    return LOAD(room->taken, SEQ_CST) & ROOM_CLOSED;
}

static int64_t count_waiting(const struct room *room, uint64_t taken, uint64_t granted)
{
    uint64_t loans = granted % ROOM_UNIT * ROOM_UNIT;
    return (int64_t)(units(taken) - units(granted) + room->capacity + loans) / (int64_t)ROOM_UNIT;
}

uint64_t room_waiting(struct room *room)
{
    /* seq_cst: pairs with take_unit(). Reading `taken` last makes a race count too many. */
    uint64_t granted = LOAD(room->granted, SEQ_CST);
    uint64_t taken = LOAD(room->taken, SEQ_CST);
    return (uint64_t)count_waiting(room, taken, granted);
}

void room_note_peak(struct room *room)
{
    /* acquire: keeps `taken` first, so that a race counts too few. The rest orders nothing. */
    uint64_t taken = LOAD(room->taken, ACQUIRE);
    int64_t waiting = count_waiting(room, taken, LOAD(room->granted, RELAXED));
    waiting = waiting > 0 ? waiting : 0;
    uint64_t peak = LOAD(room->peak, RELAXED);
    while ((int64_t)peak < waiting)
        if (CAS(room->peak, peak, (uint64_t)waiting, RELAXED))
            peak = (uint64_t)waiting;

    uint64_t headroom = peak - (uint64_t)waiting;
    if (headroom < PEAK_SLACK && taken / ROOM_UNIT >= EXACT_PEAK_JOBS)
        headroom = PEAK_SLACK;
    /* A busy queue soon reaches its capacity, and then there is nothing more to learn. */
    if (taken / ROOM_UNIT >= EXACT_PEAK_JOBS && (peak + PEAK_SLACK) * ROOM_UNIT >= room->capacity)
        headroom = ROOM_MAX_CAPACITY;
    STORE(room->peak_due, taken + headroom * ROOM_UNIT, RELAXED);
}

uint64_t room_granted(struct room *room)
{
    return units(LOAD(room->granted, RELAXED));
}

bool room_would_answer(struct room *room)
{
    /* seq_cst: as in take_unit(). */
    uint64_t taken = LOAD(room->taken, SEQ_CST);
    return (taken & ROOM_CLOSED) || precedes(units(taken), units(LOAD(room->granted, SEQ_CST)));
}

uint64_t room_epoch(struct room *room)
{
    return LOAD(room->taken, SEQ_CST); /* seq_cst: pairs with take_unit() */
}

bool room_is_deserted(struct room *room)
{
    /* acquire: pairs with room_depart(). The room is closed, so `taken` no longer changes. */
    return LOAD(room->departed, ACQUIRE) == units(LOAD(room->taken, RELAXED));
}
