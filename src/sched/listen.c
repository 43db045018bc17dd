/* A listener's place and filter are relaxed: its seq_cst change of a word publishes them to whoever
 * changes that word next. */
#include "sched/listen.h"

#include "sched/idle.h"
#include "sched/spin.h"

#define FIRST_BIT (64 - LISTENER_CHANNELS)
#define FILTER_WORDS 4

/* Each place but this one holds a single thread. Threads that find their channel full, which takes
 * some 3,000 sleepers, share it and wake each other needlessly. */
#define SHARED_PLACE 0
#define CHANNEL_PLACES 64

struct listener {
    CACHE_ALIGNED struct doorbell bell;
    ATOMIC(uint64_t) filter[FILTER_WORDS];
};

static struct listener listeners[LISTENER_CHANNELS * CHANNEL_PLACES];

static struct {
    CACHE_ALIGNED ATOMIC(uint64_t) taken; /* a bit for each place */
} channels[LISTENER_CHANNELS];

static size_t own_channel(void)
{
    static ATOMIC(unsigned) handed_out;
    static THREAD_LOCAL unsigned plus_one;
    if (plus_one == 0) /* relaxed: any channel will do */
        plus_one = 1 + FETCH_ADD(handed_out, 1, RELAXED) % LISTENER_CHANNELS;
    return plus_one - 1;
}

static struct listener *take_listener(void)
{
    size_t channel = own_channel();
    struct listener *first = &listeners[channel * CHANNEL_PLACES];
    uint64_t taken = LOAD(channels[channel].taken, RELAXED);
    for (;;) {
        uint64_t vacant = ~(taken | 1 << SHARED_PLACE);
        if (!vacant)
            return &first[SHARED_PLACE];
        /* acquire: pairs with give_listener_back(), whose clearing must not erase our filter. */
        if (CAS(channels[channel].taken, taken, taken | (vacant & -vacant), ACQUIRE))
            return &first[__builtin_ctzll(vacant)];
    }
}

static void give_listener_back(struct listener *listener)
{
    size_t index = (size_t)(listener - listeners);
    if (index % CHANNEL_PLACES == SHARED_PLACE)
        return;
    for (size_t i = 0; i < FILTER_WORDS; i++)
        STORE(listener->filter[i], 0, RELAXED);
    /* release: pairs with take_listener(). */
    FETCH_AND(channels[index / CHANNEL_PLACES].taken, ~(UINT64_C(1) << index % CHANNEL_PLACES),
              RELEASE);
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
    size_t channel = (size_t)(listener - listeners) / CHANNEL_PLACES;
    return FETCH_OR(*word, UINT64_C(1) << (FIRST_BIT + channel), SEQ_CST);
}

void listeners_wake(const void *address, uint64_t bits)
{
    struct fingerprint print = fingerprint_of(address);
    for (; bits; bits &= bits - 1) {
        size_t channel = (size_t)__builtin_ctzll(bits) - FIRST_BIT;
        struct listener *first = &listeners[channel * CHANNEL_PLACES];
        uint64_t places = LOAD(channels[channel].taken, RELAXED) | 1 << SHARED_PLACE;
        for (; places; places &= places - 1) {
            struct listener *listener = &first[__builtin_ctzll(places)];
            if ((LOAD(listener->filter[print.word], RELAXED) & print.bits) == print.bits)
                doorbell_ring(&listener->bell);
        }
    }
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
    struct listener *listener = take_listener();
    uint32_t ticket = doorbell_ticket(&listener->bell);
    bool is_over = check(arg, listener);
    if (!is_over && !stop_listen(stop, listener)) {
        int64_t stop_due = stop_deadline(stop);
        idle_sleep_aside(&listener->bell, ticket, stop_due < deadline ? stop_due : deadline);
    }
    give_listener_back(listener);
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
