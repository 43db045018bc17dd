/* A listener's place and filter are relaxed: its seq_cst change of a word publishes them to whoever
 * changes that word next. */
#include "sched/listen.h"

#include "os/memory.h"
#include "sched/idle.h"
#include "sched/spin.h"

#define FIRST_BIT (64 - LISTENER_CHANNELS)
#define FILTER_WORDS 4

#define ROW_PLACES 64

/* Each place holds a single thread, but for this one in a channel's first row. Threads that find
 * their channel full and memory exhausted share it, and wake each other needlessly. */
#define SHARED_PLACE 0

struct listener {
    CACHE_ALIGNED struct doorbell bell;
    ATOMIC(uint64_t) filter[FILTER_WORDS];
    ATOMIC(size_t) channel; /* relaxed: each of its takers stores the same */
};

struct row {
    CACHE_ALIGNED ATOMIC(uint64_t) taken; /* a bit for each place */
    ATOMIC(struct row *) next;            /* never freed, because a waker may come at any time */
    struct listener listeners[ROW_PLACES];
};

/* The first row of each. Together they hold some 3,000 sleepers. */
static struct row channels[LISTENER_CHANNELS];

static size_t own_channel(void)
{
    static ATOMIC(unsigned) handed_out;
    static THREAD_LOCAL unsigned plus_one;
    if (plus_one == 0) /* relaxed: any channel will do */
        plus_one = 1 + FETCH_ADD(handed_out, 1, RELAXED) % LISTENER_CHANNELS;
    return plus_one - 1;
}

static struct row *next_row(struct row *row)
{
    return LOAD(row->next, ACQUIRE); /* acquire: pairs with provide_next_row() */
}

/* NULL if memory has run out. */
static struct row *provide_next_row(struct row *row)
{
    struct row *none = NULL;
    struct row *made = next_row(row) ? NULL : (struct row *)memory_lines(sizeof *made);
    if (made && !CAS(row->next, none, made, RELEASE)) /* release: pairs with next_row() */
        free(made);
    return next_row(row);
}

/* NULL if the row is full. */
static struct listener *take_from_row(struct row *row)
{
    uint64_t taken = LOAD(row->taken, RELAXED);
    for (uint64_t vacant; (vacant = ~(taken | 1 << SHARED_PLACE));)
        /* acquire: pairs with give_listener_back(), whose clearing must not erase our filter. */
        if (CAS(row->taken, taken, taken | (vacant & -vacant), ACQUIRE))
            return &row->listeners[__builtin_ctzll(vacant)];
    return NULL;
}

/* Sets `*row` to the listener's, or to NULL for the shared one. */
static struct listener *take_listener(struct row **row)
{
    size_t channel = own_channel();
    struct listener *listener = NULL;
    for (*row = &channels[channel]; *row && !(listener = take_from_row(*row));)
        *row = provide_next_row(*row);
    if (!listener)
        listener = &channels[channel].listeners[SHARED_PLACE];
    STORE(listener->channel, channel, RELAXED);
    return listener;
}

static void give_listener_back(struct listener *listener, struct row *row)
{
    if (!row)
        return;
    for (size_t i = 0; i < FILTER_WORDS; i++)
        STORE(listener->filter[i], 0, RELAXED);
    /* release: pairs with take_from_row(). */
    FETCH_AND(row->taken, ~(UINT64_C(1) << (listener - row->listeners)), RELEASE);
}

/* What stands for an address in a filter: two bits of one word. */
struct fingerprint {
    size_t word;
    uint64_t bits;
};

static struct fingerprint fingerprint_of(const void *address)
{
    uint64_t hash = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 48;
    return (struct fingerprint){(hash >> 12) % FILTER_WORDS,
                                UINT64_C(1) << (hash >> 6) % 64 | UINT64_C(1) << hash % 64};
}

uint64_t listeners_add(ATOMIC(uint64_t) *word, struct listener *listener)
{
    struct fingerprint print = fingerprint_of(word);
    FETCH_OR(listener->filter[print.word], print.bits, RELAXED);
    size_t channel = LOAD(listener->channel, RELAXED);
    return FETCH_OR(*word, UINT64_C(1) << (FIRST_BIT + channel), SEQ_CST);
}

static void wake_row(struct row *row, struct fingerprint print)
{
    uint64_t places = LOAD(row->taken, RELAXED) | 1 << SHARED_PLACE;
    for (; places; places &= places - 1) {
        struct listener *listener = &row->listeners[__builtin_ctzll(places)];
        if ((LOAD(listener->filter[print.word], RELAXED) & print.bits) == print.bits)
            doorbell_ring(&listener->bell);
    }
}

void listeners_wake(const void *address, uint64_t bits)
{
    struct fingerprint print = fingerprint_of(address);
    for (; bits; bits &= bits - 1)
        for (struct row *row = &channels[__builtin_ctzll(bits) - FIRST_BIT]; row;
             row = next_row(row))
            wake_row(row, print);
}

int64_t deadline_after(int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return 0;
    return timeout_ns == SKUA_FOREVER ? NEVER : clock_after(clock_now(), timeout_ns);
}

/* Sleep until a ring or the deadline, unless check() is true. */
static bool check_or_sleep(wait_check check, void *arg, struct stop *stop, int64_t deadline)
{
    struct row *row;
    struct listener *listener = take_listener(&row);
    uint32_t ticket = doorbell_ticket(&listener->bell);
    bool is_over = check(arg, listener);
    if (!is_over && !stop_listen(stop, listener)) {
        int64_t stop_due = stop_deadline(stop);
        idle_sleep_aside(&listener->bell, ticket, stop_due < deadline ? stop_due : deadline);
    }
    give_listener_back(listener, row);
    return is_over;
}

skua_status listen_until(wait_check check, void *arg, struct patience patience)
{
    if (check(arg, NULL))
        return SKUA_OK;
    struct stop *stop = patience.stoppable ? this_thread.stop : NULL;
    struct spin spin = spin_begin();
    do {
        if (stop_is_raised(stop))
            return SKUA_STOPPED;
        if (spin.now >= patience.deadline)
            return SKUA_TIMEOUT;
        if (!spin_exceeds(&spin, patience.spin_ns))
            spin_turn(&spin);
        else if (check_or_sleep(check, arg, stop, patience.deadline))
            break;
        else
            spin.now = clock_now();
    } while (!check(arg, NULL));
    return SKUA_OK;
}
