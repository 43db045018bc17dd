#include "coherence.h"

#include "cores.h"
#include "profile.h"

#include <err.h>
#include <stdlib.h>

enum {
    LINE_BYTES = 64,
    LINES_PER_PAGE = 64,
    PAGE_SLOT_BITS = 16,
    PAGE_SLOTS = 1 << PAGE_SLOT_BITS,
    MAX_PAGES = PAGE_SLOTS / 2
};

struct line {
    double free_at;   /* when its next transfer may begin */
    unsigned sockets; /* a bit for each that has a copy; none until the first access */
    bool is_owned;    /* its only holder may write */
    uint64_t holders[MAX_CORES / 64];
};

struct page {
    uintptr_t number;
    struct line lines[LINES_PER_PAGE];
};

/* The transfers that a core has begun and not waited for. */
struct in_flight {
    double stores_done;
    double prefetches_done;
    struct prefetch {
        const struct line *line;
        double arrival;
    } prefetches[PREFETCHES_IN_FLIGHT];
};

static struct page pages[MAX_PAGES];
static size_t page_count;
static struct page *page_slots[PAGE_SLOTS];
static struct in_flight in_flight[MAX_CORES];

static struct page *new_page(uintptr_t number)
{
    if (page_count == MAX_PAGES)
        errx(EXIT_FAILURE, "the workload touches more memory than the simulator can follow");
    pages[page_count].number = number;
    return &pages[page_count++];
}

/* No line is ever forgotten, so the results do not depend on how addresses collide here. */
static inline struct line *line_at(uintptr_t address)
{
    uintptr_t number = address / LINE_BYTES / LINES_PER_PAGE;
    size_t slot = number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PAGE_SLOT_BITS);
    while (page_slots[slot] && page_slots[slot]->number != number)
        slot = (slot + 1) % PAGE_SLOTS;
    if (!page_slots[slot])
        page_slots[slot] = new_page(number);
    return &page_slots[slot]->lines[address / LINE_BYTES % LINES_PER_PAGE];
}

static inline bool is_at_hand(const struct line *line, enum access access)
{
    bool is_held = line->holders[this_core->number / 64] >> this_core->number % 64 & 1;
    return is_held && (access == READ || line->is_owned);
}

static void add_holder(struct line *line)
{
    line->holders[this_core->number / 64] |= UINT64_C(1) << this_core->number % 64;
    line->sockets |= 1U << this_core->socket;
}

/* A reader is served by the nearest copy, and a writer must hear from the farthest. */
static double transfer_ns(const struct line *line, enum access access)
{
    unsigned home = 1U << this_core->socket;
    bool crosses = access == READ ? !(line->sockets & home) : line->sockets != home;
    return machine.line_ns * (crosses ? ACROSS_SOCKETS : 1);
}

/* Bring the line to this core, and return when it arrives. Its first user has it for nothing. */
static double transfer(struct line *line, enum access access, const void *site)
{
    bool is_new = line->sockets == 0;
    double start = fmax(this_core->now, line->free_at);
    double duration = is_new ? 0 : transfer_ns(line, access);
    if (!is_new)
        profile_transfer(site);

    if (access == READ && !is_new) {
        line->free_at = start + duration * (line->is_owned ? 1 : SHARED_READ);
        line->is_owned = false;
    } else {
        *line = (struct line){.free_at = start + duration, .is_owned = true};
    }
    add_holder(line);
    return start + duration;
}

static void wait_until(double time, const void *site)
{
    if (time <= this_core->now)
        return;
    profile_wait(site, time - this_core->now);
    this_core->now = time;
}

/* When a line that is this core's already will really be here. */
static inline double prefetch_arrival(const struct line *line)
{
    const struct in_flight *own = &in_flight[this_core->number];
    double arrival = 0;
    if (own->prefetches_done > this_core->now)
        for (size_t i = 0; i < PREFETCHES_IN_FLIGHT; i++)
            if (own->prefetches[i].line == line)
                arrival = fmax(arrival, own->prefetches[i].arrival);
    return arrival;
}

static void drain_stores(const void *site)
{
    wait_until(in_flight[this_core->number].stores_done, site);
    this_core->now += LOCKED_NS;
}

static inline void use(struct line *line, enum access access, const void *site)
{
    this_core->now += HIT_NS;
    bool is_hit = is_at_hand(line, access);
    double arrival = is_hit ? prefetch_arrival(line) : transfer(line, access, site);
    if (arrival > this_core->now && access == WRITE) {
        struct in_flight *own = &in_flight[this_core->number];
        own->stores_done = fmax(own->stores_done, arrival);
        if (!is_hit)
            wait_until(this_core->now + machine.line_ns * BUFFERED_STORE, site);
    } else {
        wait_until(arrival, site);
    }
    if (access == LOCKED)
        drain_stores(site);
}

/* No other core can tell when a plain access hits, so that need not wait for its turn. */
void access_plain(const volatile void *address, enum access access, const void *site)
{
    struct line *line = line_at((uintptr_t)address);
    if (!is_at_hand(line, access))
        core_await_turn();
    use(line, access, site);
}

void access_atomic(const volatile void *address, enum access access, const void *site)
{
    core_await_turn();
    use(line_at((uintptr_t)address), access, site);
}

void access_range(const void *start, size_t size, enum access access, const void *site)
{
    if (size == 0)
        return;
    access_plain(start, access, site);
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t at = ((uintptr_t)start | (LINE_BYTES - 1)) + 1; at < end; at += LINE_BYTES) {
        struct line *line = line_at(at);
        if (is_at_hand(line, access)) {
            use(line, access, site);
        } else {
            double latency = transfer(line, access, site) - this_core->now;
            wait_until(this_core->now + latency * STREAMED, site);
        }
    }
}

void access_prefetch(const volatile void *address, enum access access, const void *site)
{
    core_spend(HIT_NS);
    struct line *line = line_at((uintptr_t)address);
    if (line->sockets == 0 || is_at_hand(line, access))
        return;
    struct in_flight *own = &in_flight[this_core->number];
    for (size_t i = 0; i < PREFETCHES_IN_FLIGHT; i++) {
        if (own->prefetches[i].arrival <= this_core->now) {
            own->prefetches[i] = (struct prefetch){line, transfer(line, access, site)};
            own->prefetches_done = fmax(own->prefetches_done, own->prefetches[i].arrival);
            return;
        }
    }
}

void access_fence(const void *site)
{
    core_await_turn();
    drain_stores(site);
}
