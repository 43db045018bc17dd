#include "sched/listen.h"

#include "sched/idle.h"
#include "sched/spin.h"

#define FIRST_BIT (64 - LISTENER_BELLS)

static struct {
    CACHE_ALIGNED struct doorbell bell;
} bells[LISTENER_BELLS];

/* The position of this thread's bit. */
static unsigned own_position(void)
{
    static ATOMIC(unsigned) handed_out;
    static THREAD_LOCAL unsigned position;
    if (position == 0) /* relaxed: any bell will do */
        position = FIRST_BIT + FETCH_ADD(handed_out, 1, RELAXED) % LISTENER_BELLS;
    return position;
}

void listeners_ring(uint64_t word)
{
    for (word &= LISTENERS; word; word &= word - 1)
        doorbell_ring(&bells[__builtin_ctzll(word) - FIRST_BIT].bell);
}

int64_t deadline_after(int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return 0;
    return timeout_ns == SKUA_FOREVER ? NEVER : clock_after(clock_now(), timeout_ns);
}

skua_status listen_until(bool (*check)(void *arg, uint64_t bit), void *arg,
                         struct patience patience)
{
    if (check(arg, 0))
        return SKUA_OK;
    struct stop *stop = patience.stoppable ? this_thread.stop : NULL;
    struct doorbell *bell = &bells[own_position() - FIRST_BIT].bell;
    struct spin spin = spin_begin();
    for (;;) {
        if (stop_is_raised(stop))
            return SKUA_STOPPED;
        if (spin.now >= patience.deadline)
            return SKUA_TIMEOUT;

        if (spin_exceeds(&spin, patience.spin_ns)) {
            uint32_t ticket = doorbell_ticket(bell);
            uint64_t bit = UINT64_C(1) << own_position();
            if (check(arg, bit))
                return SKUA_OK;
            if (!stop_listen(stop, bit))
                idle_sleep_aside(bell, ticket, patience.deadline);
            spin.now = clock_now();
        } else {
            spin_turn(&spin);
        }
        if (check(arg, 0))
            return SKUA_OK;
    }
}
