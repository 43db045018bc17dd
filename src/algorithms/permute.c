#include "algorithms/permute.h"

#include "algorithms/moves.h"
#include "os/cache.h"
#include "os/memory.h"

#include <stdatomic.h>
#include <string.h>

/* One element in this many is an anchor. */
#define ANCHOR_SPACING ((size_t)128)

/* About as many misses as a core can have under way. */
#define CHAINS_AT_ONCE 8
#define CHAINS_PER_PIECE 64

/* Only by design does a longer cycle miss every anchor. It is left for one thread, so that looking
 * for the lowest place cannot take quadratic time. */
#define LONGEST_SHARED_CYCLE (16 * ANCHOR_SPACING)

struct permutation {
    char *items;
    size_t size;
    char **sources; /* an element that is in its place is its own source */
    size_t anchors;
    char *set_aside;
    size_t longest_cycle;
    atomic_bool has_longer; /* relaxed: read once the tasks have been joined */
};

static char *element(const struct permutation *all, size_t place)
{
    return all->items + place * all->size;
}

/* relaxed, here and below: a thread that looks for the lowest place of a cycle may read what the
 * one that has it is writing. Whichever value it sees, it leaves the cycle alone. */
static size_t source_of(const struct permutation *all, size_t place)
{
    return (size_t)(__atomic_load_n(&all->sources[place], __ATOMIC_RELAXED) - all->items) /
           all->size;
}

static void mark_done(const struct permutation *all, size_t place)
{
    __atomic_store_n(&all->sources[place], element(all, place), __ATOMIC_RELAXED);
}

static size_t anchor_place(size_t anchor)
{
    return sample_place(anchor, ANCHOR_SPACING);
}

static void set_aside(size_t begin, size_t end, void *arg)
{
    const struct permutation *all = arg;
    for (size_t i = begin; i < end; i++)
        memcpy(all->set_aside + i * all->size, element(all, anchor_place(i)), all->size);
}

/* A place whose element has gone, and the place of the one that belongs there. */
struct hole {
    size_t place;
    size_t source;
};

static struct hole open_hole(const struct permutation *all, size_t place)
{
    size_t source = source_of(all, place);
    cache_fetch(&all->sources[source], 1);
    cache_fetch(element(all, source), least(all->size + CACHE_LINE - 1, 8 * CACHE_LINE));
    return (struct hole){place, source};
}

static void follow_chains(size_t next, size_t end, void *arg)
{
    const struct permutation *all = arg;
    struct hole holes[CHAINS_AT_ONCE];
    for (size_t open = 0; open > 0 || next < end;) {
        while (open < CHAINS_AT_ONCE && next < end)
            holes[open++] = open_hole(all, anchor_place(next++));
        for (size_t i = open; i-- > 0;) {
            struct hole hole = holes[i];
            size_t anchor = hole.source / ANCHOR_SPACING;
            bool ends = anchor < all->anchors && anchor_place(anchor) == hole.source;
            memcpy(element(all, hole.place),
                   ends ? all->set_aside + anchor * all->size : element(all, hole.source),
                   all->size);
            mark_done(all, hole.place);
            holes[i] = ends ? holes[--open] : open_hole(all, hole.source);
        }
    }
}

static bool leads_its_cycle(struct permutation *all, size_t start)
{
    size_t place = start;
    for (size_t steps = 0; steps < all->longest_cycle; steps++) {
        size_t source = source_of(all, place);
        if (source == place || source <= start)
            return source != place && source == start;
        place = source;
    }
    atomic_store_explicit(&all->has_longer, true, memory_order_relaxed);
    return false;
}

static void turn_cycles(size_t begin, size_t end, void *arg)
{
    struct permutation *all = arg;
    for (size_t start = begin; start < end; start++) {
        if (!leads_its_cycle(all, start))
            continue;
        size_t place = start;
        for (size_t source; (source = source_of(all, place)) != start; place = source) {
            swap_bytes(element(all, place), element(all, source), all->size);
            mark_done(all, place);
        }
        mark_done(all, place);
    }
}

void permute(char *items, size_t count, size_t size, char **sources)
{
    struct permutation all = {
        items, size, sources, count / ANCHOR_SPACING, NULL, LONGEST_SHARED_CYCLE, false};
    all.set_aside = all.anchors > 0 ? malloc(all.anchors * size) : NULL;
    if (all.set_aside) {
        for_pieces(0, all.anchors, per_piece(size), set_aside, &all);
        for_pieces(0, all.anchors, CHAINS_PER_PIECE, follow_chains, &all);
        for_pieces(0, count, CHAINS_PER_PIECE * ANCHOR_SPACING, turn_cycles, &all);
    }
    if (!all.set_aside || all.has_longer) {
        all.longest_cycle = SIZE_MAX;
        turn_cycles(0, count, &all);
    }
    free(all.set_aside);
}
