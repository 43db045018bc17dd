#include "cores.h"

#include "fiber.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>

#define STACKS_BASE ((uintptr_t)0x200000000000)
#define STACK_BYTES ((size_t)16 << 20)
#define PAGE_BYTES ((size_t)4096)
#define LAYOUT_STEP (7919 * PAGE_BYTES)

/* Stacks that all ended at the same offset in a page would fight over the real cache's sets. */
#define STACK_STAGGER ((size_t)5 * 64)

/* Some code takes a time of zero for "never yet". */
#define BOOT_TIME_NS 1e9

static struct core cores[MAX_CORES];
static struct fiber fibers[MAX_CORES];
static char *stacks;

/* Every core but the running one and the halted ones, in a binary heap by their clocks. */
static struct core *queue[MAX_CORES];
static unsigned queued;

/* Constructors run before the boot, on the real stack, as the only core. */
struct machine machine = {.cpus = 1, .sockets = 1};
struct core *this_core = cores;
double next_turn = FOR_EVER;

static void put(struct core *core, unsigned place)
{
    queue[place] = core;
    core->place_in_queue = place;
    if (place == 0)
        next_turn = core->now;
}

static void sift_up(struct core *core, unsigned place)
{
    while (place > 0 && core->now < queue[(place - 1) / 2]->now) {
        put(queue[(place - 1) / 2], place);
        place = (place - 1) / 2;
    }
    put(core, place);
}

static void sift_down(struct core *core, unsigned place)
{
    for (unsigned child = 2 * place + 1; child < queued; child = 2 * place + 1) {
        if (child + 1 < queued)
            child += queue[child + 1]->now < queue[child]->now;
        if (core->now < queue[child]->now)
            break;
        put(queue[child], place);
        place = child;
    }
    put(core, place);
}

static void check_for_deadlock(const struct core *earliest)
{
    if (!earliest || earliest->now == FOR_EVER)
        errx(EXIT_FAILURE, "deadlock: every simulated thread sleeps for ever");
}

static void switch_to(struct core *next)
{
    check_for_deadlock(next);
    struct core *previous = this_core;
    this_core = next;
    fiber_switch(&fibers[previous->number], &fibers[next->number]);
}

void core_give_way(void)
{
    struct core *earliest = queue[0];
    sift_down(this_core, 0);
    switch_to(earliest);
}

void core_halt(void)
{
    struct core *earliest = queued > 0 ? queue[0] : NULL;
    next_turn = FOR_EVER;
    if (queued > 0 && --queued > 0)
        sift_down(queue[queued], 0);
    switch_to(earliest);
}

char *map_repeatably(uintptr_t base, size_t size)
{
    char *wanted = (char *)(base + machine.layout * LAYOUT_STEP);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (mmap(wanted, size, PROT_READ | PROT_WRITE, flags, -1, 0) != wanted)
        errx(EXIT_FAILURE, "cannot reserve %zu MiB of addresses at %p", size >> 20, (void *)wanted);
    madvise(wanted, size, MADV_NOHUGEPAGE); /* most of it is never touched */
    return wanted;
}

/* Threads are dealt to the sockets in turn, as a kernel that spreads its load would. */
static struct core *prepare(unsigned number, double now, void (*entry)(void))
{
    char *stack = stacks + number * STACK_BYTES;
    mprotect(stack, PAGE_BYTES, PROT_NONE);
    fiber_prepare(&fibers[number], stack + PAGE_BYTES,
                  STACK_BYTES - PAGE_BYTES - number * STACK_STAGGER, entry);
    cores[number] = (struct core){.now = now, .number = number, .socket = number % machine.sockets};
    return &cores[number];
}

void cores_boot(void (*entry)(void))
{
    static struct fiber abandoned;
    stacks = map_repeatably(STACKS_BASE, MAX_CORES * STACK_BYTES);
    this_core = prepare(0, BOOT_TIME_NS, entry);
    fiber_switch(&abandoned, &fibers[0]);
}

uintptr_t core_start(unsigned number, double delay, void (*entry)(void))
{
    sift_up(prepare(number, this_core->now + delay, entry), queued++);
    return fibers[number].lender;
}

bool core_sleep(const void *key, double deadline)
{
    struct core *core = this_core;
    core->awaited = key;
    core->asleep_since = core->now;
    core->now = fmax(core->now, deadline);
    core_await_turn();
    check_for_deadlock(core);

    bool was_woken = !core->awaited;
    core->awaited = NULL;
    core->slept += core->now - core->asleep_since;
    return was_woken;
}

bool core_wake(const void *key)
{
    struct core *sleeper = NULL;
    for (unsigned i = 0; i < queued; i++)
        if (queue[i]->awaited == key &&
            (!sleeper || queue[i]->asleep_since < sleeper->asleep_since))
            sleeper = queue[i];
    if (!sleeper)
        return false;

    this_core->now += WAKER_NS;
    sleeper->awaited = NULL;
    sleeper->now = fmin(sleeper->now, this_core->now + WAKE_UP_NS);
    sift_up(sleeper, sleeper->place_in_queue);
    return true;
}

unsigned cores_interrupt(double ns)
{
    unsigned awake = 0;
    /* From the leaves up, so that each core sinks into a part of the heap that is in order. */
    for (unsigned place = queued; place-- > 0;) {
        struct core *core = queue[place];
        if (!core->awaited) {
            core->now += ns;
            awake++;
        }
        sift_down(core, place);
    }
    return awake;
}
