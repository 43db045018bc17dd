/* Every access to `asleep` is seq_cst. Setting a bit comes before the sleeper is counted and reads
 * its deadline, and pairs with those who change either and then look for sleepers.
 *
 * Adding to `taken` or to the list is seq_cst too, and pairs with roster_next(): a producer that
 * collects idle permits must see every worker that held one before it began. Storing a worker is a
 * release, which pairs with the acquiring loads here. */
#include "sched/workers/roster.h"

#define FULL_BLOCK (UINT64_MAX >> (ROSTER_WORD_BITS - ROSTER_BLOCK_SIZE))

static uint64_t bit_of(const struct worker *worker)
{
    return UINT64_C(1) << worker->number % ROSTER_BLOCK_SIZE;
}

bool roster_add(struct roster *roster, struct worker *worker)
{
    size_t first = 0;
    uint64_t taken;
    /* relaxed: only the lock's holder writes these. */
    for (; (taken = LOAD(roster->taken, RELAXED)) == FULL_BLOCK; first += ROSTER_BLOCK_SIZE) {
        if (!LOAD(roster->next, RELAXED))
            STORE(roster->next, memory_lines(sizeof *roster), SEQ_CST);
        roster = LOAD(roster->next, RELAXED);
        if (!roster)
            return false;
    }
    worker->number = first + (size_t)__builtin_ctzll(~taken);
    worker->roster_block = roster;
    STORE(roster->workers[worker->number - first], worker, RELEASE);
    STORE(roster->taken, taken | bit_of(worker), SEQ_CST);
    return true;
}

void roster_remove(struct worker *worker)
{
    struct roster *block = worker->roster_block;
    /* relaxed: the grace period orders it before the worker is freed. */
    STORE(block->workers[worker->number % ROSTER_BLOCK_SIZE], NULL, RELAXED);
    /* release: pairs with roster_next(), for the workers that remain. */
    STORE(block->taken, LOAD(block->taken, RELAXED) & ~bit_of(worker), RELEASE);
}

void roster_destroy(struct roster *roster)
{
    /* relaxed: no other thread is left. */
    for (struct roster *block = LOAD(roster->next, RELAXED), *next; block; block = next) {
        next = LOAD(block->next, RELAXED);
        free(block);
    }
}

struct worker *roster_at(struct roster *roster, size_t number)
{
    for (; roster && number >= ROSTER_BLOCK_SIZE; number -= ROSTER_BLOCK_SIZE)
        roster = LOAD(roster->next, ACQUIRE);
    return roster ? LOAD(roster->workers[number], ACQUIRE) : NULL;
}

size_t roster_end(struct roster *roster)
{
    size_t end = 0;
    for (size_t first = 0; roster; roster = LOAD(roster->next, ACQUIRE)) {
        uint64_t taken = LOAD(roster->taken, ACQUIRE);
        end = taken ? first + ROSTER_WORD_BITS - (size_t)__builtin_clzll(taken) : end;
        first += ROSTER_BLOCK_SIZE;
    }
    return end;
}

struct worker *roster_next(struct roster_scan *scan)
{
    while (scan->block) {
        uint64_t bits = scan->only_asleep ? LOAD(scan->block->asleep, SEQ_CST)
                                          : LOAD(scan->block->taken, SEQ_CST);
        bits = scan->next < ROSTER_BLOCK_SIZE ? bits >> scan->next : 0;
        if (!bits) {
            *scan = (struct roster_scan){LOAD(scan->block->next, SEQ_CST), scan->only_asleep, 0};
            continue;
        }
        scan->next += (unsigned)__builtin_ctzll(bits) + 1;
        struct worker *worker = LOAD(scan->block->workers[scan->next - 1], ACQUIRE);
        if (worker)
            return worker;
    }
    return NULL;
}

void roster_set_asleep(struct worker *worker)
{
    FETCH_OR(worker->roster_block->asleep, bit_of(worker), SEQ_CST);
}

bool roster_is_asleep(const struct worker *worker)
{
    return LOAD(worker->roster_block->asleep, SEQ_CST) & bit_of(worker);
}

bool roster_claim(struct worker *worker)
{
    return FETCH_AND(worker->roster_block->asleep, ~bit_of(worker), SEQ_CST) & bit_of(worker);
}

struct worker *roster_claim_first(struct roster *roster)
{
    for (; roster; roster = LOAD(roster->next, ACQUIRE))
        for (uint64_t asleep = LOAD(roster->asleep, SEQ_CST); asleep;)
            if (CAS(roster->asleep, asleep, asleep & (asleep - 1), SEQ_CST))
                return LOAD(roster->workers[__builtin_ctzll(asleep)], ACQUIRE);
    return NULL;
}

static uint64_t awake_in(struct roster *block)
{
    return LOAD(block->taken, RELAXED) & ~LOAD(block->asleep, RELAXED); /* relaxed: a hint */
}

size_t roster_count_awake(struct roster *roster)
{
    size_t count = 0;
    for (; roster; roster = LOAD(roster->next, ACQUIRE))
        count += (size_t)__builtin_popcountll(awake_in(roster));
    return count;
}

struct worker *roster_awake_after(struct roster *roster, const struct worker *worker, size_t steps,
                                  size_t skipped)
{
    struct roster *block = worker->roster_block;
    size_t first = worker->number - worker->number % ROSTER_BLOCK_SIZE;
    uint64_t ahead = ~(2 * bit_of(worker) - 1);
    for (unsigned laps = 0; laps < 2; ahead = UINT64_MAX) {
        ahead &= awake_in(block);
        if (skipped - first < ROSTER_BLOCK_SIZE)
            ahead &= ~(UINT64_C(1) << (skipped - first));
        for (; ahead; ahead &= ahead - 1)
            if (--steps == 0)
                return LOAD(block->workers[__builtin_ctzll(ahead)], ACQUIRE);
        block = LOAD(block->next, ACQUIRE);
        first = block ? first + ROSTER_BLOCK_SIZE : 0;
        laps += !block;
        block = block ? block : roster;
    }
    return NULL;
}
