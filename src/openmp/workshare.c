#include "openmp/workshare.h"

#include "openmp/fatal.h"
#include "os/process.h"
#include "sync/tuning.h"

#include <string.h>

struct workshare_block {
    struct workshare each[WORKSHARES_PER_BLOCK];
    CACHE_ALIGNED ATOMIC(void *) next;
    ATOMIC(uint32_t) departures;
    struct gang_share shares[]; /* the members' for the first workshare, and so on */
};

/* --- What one member makes for all --- */

static char being_made;

static bool is_made(void *place)
{
    return LOAD(*(ATOMIC(void *) *)place, SEQ_CST) != &being_made; /* as gang_wait() asks */
}

void *workshare_await(struct member *member, ATOMIC(void *) *place)
{
    /* acquire, each: pairs with workshare_publish() and recycle(). */
    void *found = LOAD(*place, ACQUIRE);
    if (!found && CAS(*place, found, &being_made, ACQUIRE))
        return NULL;
    if (found != &being_made)
        return found;
    gang_wait(member->thread, is_made, (void *)place);
    return LOAD(*place, ACQUIRE);
}

void workshare_publish(struct member *member, ATOMIC(void *) *place, void *made)
{
    STORE(*place, made, SEQ_CST); /* seq_cst: pairs with is_made() */
    if (member->thread)           /* a forked child has no others */
        gang_wake_all(member->region->gang);
}

/* --- The chain --- */

static struct workshare_block *block_at(struct member *member, ATOMIC(void *) *link)
{
    struct workshare_block *block = workshare_await(member, link);
    if (!block) {
        size_t shares = WORKSHARES_PER_BLOCK * (size_t)member->size;
        block = lines_or_die(1, sizeof *block + shares * sizeof *block->shares);
        workshare_publish(member, link, block);
    }
    return block;
}

/* Its shares are empty already. It is freed if the chain is long enough without it. */
static void recycle(struct workshare_block *block, struct workshare_block *next)
{
    memset(block, 0, sizeof *block);
    void *none = NULL;
    if (!CAS(next->next, none, block, RELEASE)) /* release: pairs with workshare_await() */
        free(block);
}

static void enter_next_block(struct member *member)
{
    ATOMIC(void *) *oldest = &member->region->workshares.oldest_block;
    struct workshare_block *block = member->workshares.block;
    struct workshare_block *next = block_at(member, block ? &block->next : oldest);
    member->workshares.block = next;
    member->workshares.used = 0;
    /* acq_rel: pairs with itself, so that the last has the block to itself. */
    if (block && FETCH_ADD(block->departures, 1, ACQ_REL) + 1 == member->size) {
        STORE(*oldest, next, RELAXED); /* relaxed: only workshares_destroy() will read it */
        recycle(block, next);
    }
}

struct workshare *workshare_enter(struct member *member)
{
    struct member_workshares *own = &member->workshares;
    if (!own->block || own->used == WORKSHARES_PER_BLOCK)
        enter_next_block(member);
    return &own->block->each[own->used++];
}

struct gang_share *workshare_shares(const struct member *member)
{
    return &member->workshares.block->shares[(member->workshares.used - 1) * (size_t)member->size];
}

/* relaxed throughout: the end of the last region and the start of the next order it. */
void workshares_destroy(struct region *region)
{
    struct region_workshares *shared = &region->workshares;
    struct workshare_block *block = LOAD(shared->oldest_block, RELAXED);
    if (block || LOAD(shared->singles, RELAXED) > 0 || region_is_cancelled(region))
        for (size_t i = 0; i < shared->size; i++)
            region->members[i]->workshares = (struct member_workshares){0};
    for (struct workshare_block *next; block; block = next) {
        for (size_t i = 0; i < WORKSHARES_PER_BLOCK; i++)
            free(LOAD(block->each[i].memory, RELAXED));
        next = LOAD(block->next, RELAXED);
        free(block);
    }
    STORE(shared->oldest_block, NULL, RELAXED);
    STORE(shared->singles, 0, RELAXED);
    if (region->facts.size > 1)
        shared->size = region->facts.size;
}

/* --- A child that is forked inside a region ---
 *
 * The other members were anywhere, perhaps halfway through changing the chain. So that is left
 * unfreed, and the survivor goes on with a new one, as a member whose team never comes.
 */

static void forget_others(struct region *region, const struct member *survivor)
{
    for (size_t i = 0; i < region->capacity; i++) {
        struct member *member = region->members[i];
        if (member == survivor)
            continue;
        member->workshares = (struct member_workshares){0};
        if (member->led)
            forget_others(member->led, NULL);
    }
    STORE(region->workshares.oldest_block, NULL, RELAXED);
    STORE(region->workshares.singles, 0, RELAXED);
    if (!survivor) { /* so it will never end */
        STORE(region->workshares.cancelled_at, 0, RELAXED);
        region_clear_cancellation(region);
    }
}

/* It finishes the loop that it is in, but for what the others held. */
static void go_on_alone(struct member_workshares *own)
{
    own->block = NULL;
    own->singles = own->singles_seen = 0;
    own->loop.ordering = UNORDERED;
    own->loop.held.first = own->loop.held.end;
    if (own->loop.dealing == STOLEN)
        gang_loop_forget_others(&own->loop.taker);
}

static void forget_teams(void)
{
    for (struct member *member = this_member; member; member = member->region->facts.parent)
        if (member->size > 1) {
            forget_others(member->region, member);
            go_on_alone(&member->workshares);
        }
}
IN_FORKED_CHILD(forget_teams)
