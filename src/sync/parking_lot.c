/* A parker's place and filter are relaxed: its seq_cst change of a word publishes them to whoever
 * changes that word next. */
#include "sync/parking_lot.h"

#include "os/event_count.h"
#include "os/memory.h"
#include "os/thread_local.h"

#define FIRST_BIT (64 - PARKER_CHANNELS)
#define FILTER_WORDS 4

#define ROW_PLACES 64

/* Each place holds a single thread, but for this one in a channel's first row. Threads that find
 * their channel full and memory exhausted share it, and wake each other needlessly. */
#define SHARED_PLACE 0

struct parker {
    CACHE_ALIGNED struct event_count event_count;
    ATOMIC(uint64_t) filter[FILTER_WORDS];
    ATOMIC(size_t) channel; /* relaxed: each of its takers stores the same */
};

struct parker_row {
    CACHE_ALIGNED ATOMIC(uint64_t) taken; /* a bit for each place */
    ATOMIC(struct parker_row *) next;     /* never freed, because a waker may come at any time */
    struct parker parkers[ROW_PLACES];
};

/* The first row of each. Together they hold some 3,000 sleepers. */
static struct parker_row channels[PARKER_CHANNELS];

static size_t own_channel(void)
{
    static ATOMIC(unsigned) handed_out;
    static THREAD_LOCAL unsigned plus_one;
    if (plus_one == 0) /* relaxed: any channel will do */
        plus_one = 1 + FETCH_ADD(handed_out, 1, RELAXED) % PARKER_CHANNELS;
    return plus_one - 1;
}

static struct parker_row *next_row(struct parker_row *row)
{
    return LOAD(row->next, ACQUIRE); /* acquire: pairs with provide_next_row() */
}

/* NULL if memory has run out. */
static struct parker_row *provide_next_row(struct parker_row *row)
{
    struct parker_row *none = NULL;
    struct parker_row *made =
        next_row(row) ? NULL : (struct parker_row *)memory_lines(sizeof *made);
    if (made && !CAS(row->next, none, made, RELEASE)) /* release: pairs with next_row() */
        free(made);
    return next_row(row);
}

/* NULL if the row is full. */
static struct parker *take_from_row(struct parker_row *row)
{
    uint64_t taken = LOAD(row->taken, RELAXED);
    for (uint64_t vacant; (vacant = ~(taken | 1 << SHARED_PLACE));)
        /* acquire: pairs with parking_end(), whose clearing must not erase our filter. */
        if (CAS(row->taken, taken, taken | (vacant & -vacant), ACQUIRE))
            return &row->parkers[__builtin_ctzll(vacant)];
    return NULL;
}

/* Sets `*row` to the parker's, or to NULL for the shared one. */
static struct parker *take_parker(struct parker_row **row)
{
    size_t channel = own_channel();
    struct parker *parker = NULL;
    for (*row = &channels[channel]; *row && !(parker = take_from_row(*row));)
        *row = provide_next_row(*row);
    if (!parker)
        parker = &channels[channel].parkers[SHARED_PLACE];
    STORE(parker->channel, channel, RELAXED);
    return parker;
}

struct parking parking_begin(void)
{
    struct parker_row *row;
    struct parker *parker = take_parker(&row);
    return (struct parking){parker, &parker->event_count, row};
}

void parking_end(struct parking parking)
{
    struct parker *parker = parking.parker;
    struct parker_row *row = parking.row;
    if (!row)
        return;
    for (size_t i = 0; i < FILTER_WORDS; i++)
        STORE(parker->filter[i], 0, RELAXED);
    /* release: pairs with take_from_row(). */
    FETCH_AND(row->taken, ~(UINT64_C(1) << (parker - row->parkers)), RELEASE);
}

/* What stands for an address in a filter: two bits of one word. */
struct fingerprint {
    size_t word;
    uint64_t bits;
};

static struct fingerprint fingerprint_of(const void *address)
{
    uint64_t hash = hash_address((uintptr_t)address) >> 48;
    return (struct fingerprint){(hash >> 12) % FILTER_WORDS,
                                UINT64_C(1) << (hash >> 6) % 64 | UINT64_C(1) << hash % 64};
}

uint64_t parkers_add(ATOMIC(uint64_t) *word, struct parker *parker)
{
    struct fingerprint print = fingerprint_of(word);
    FETCH_OR(parker->filter[print.word], print.bits, RELAXED);
    size_t channel = LOAD(parker->channel, RELAXED);
    return FETCH_OR(*word, UINT64_C(1) << (FIRST_BIT + channel), SEQ_CST);
}

static void wake_row(struct parker_row *row, struct fingerprint print)
{
    uint64_t places = LOAD(row->taken, RELAXED) | 1 << SHARED_PLACE;
    for (; places; places &= places - 1) {
        struct parker *parker = &row->parkers[__builtin_ctzll(places)];
        if ((LOAD(parker->filter[print.word], RELAXED) & print.bits) == print.bits)
            event_count_notify(&parker->event_count);
    }
}

void parkers_wake(const void *address, uint64_t bits)
{
    struct fingerprint print = fingerprint_of(address);
    for (; bits; bits &= bits - 1)
        for (struct parker_row *row = &channels[__builtin_ctzll(bits) - FIRST_BIT]; row;
             row = next_row(row))
            wake_row(row, print);
}
