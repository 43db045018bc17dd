/* The deque at its real size: against a trivial model, against real thieves, and its memory. */
#include "deque/deque.h"
#include "os/barrier.h"
#include "os/clock.h"
#include "os/thread.h"
#include "support/check.h"
#include "support/deques.h"
#include "support/rng.h"
#include "support/sizes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LIVE ((size_t)24 * CHUNK_SLOTS) /* enough for the directory to grow three times */
#define THIEVES 3

static struct deque deque;
static skua_port_ port;
static bool by_value;

/* Start a few chunks below the wrap of the indices. */
static void set_up(void)
{
    barrier_setup();
    start_deque_at(&deque, UINT64_C(0) - 8 * CHUNK_SLOTS);
    deque_attach(&deque, &port);
}

static void tear_down(void)
{
    deque_detach(&deque);
    deque_destroy(&deque);
}

TestSuite(deque, .init = set_up, .fini = tear_down);

/* Rounded down, so that a small directory counts as none. */
static size_t chunks_held(void)
{
    return deque.chunks.bytes / (CHUNK_SLOTS * sizeof(slot));
}

static size_t number_in(const slot *task)
{
    size_t number;
    memcpy(&number, task->payload, sizeof number);
    return number;
}

static void put_number(slot *task, size_t number)
{
    memcpy(task->payload, &number, sizeof number);
}

static slot *push(size_t number)
{
    slot *task = port.cursor ? port.cursor : deque_find_slot(&deque);
    CHECK(task != NULL);
    put_number(task, number);
    if (!skua_port_push_(&port, task + 1)) {
        deque_finish_push(&deque);
        if (by_value)
            deque_allow_batches(&deque);
    }
    return task;
}

static bool pop(slot *task)
{
    return skua_port_pop_(&port, task + 1) || deque_take_back(&deque, task);
}

/* Steal the oldest task, forcing it into view if need be. With `copies`, a batch leaves by value.
 * Returns how many it has taken, which is 0 once the deque is quiet. */
static size_t steal(struct peek *oldest, slot *copies, int64_t timeout)
{
    size_t count = 0;
    for (enum deque_view view; count == 0 && (view = deque_peek(&deque, oldest)) != DEQUE_QUIET;)
        if (view == DEQUE_HIDING)
            deque_demand(&deque, clock_now(), timeout);
        else if (view == DEQUE_OFFERS)
            count = copies ? deque_steal_copies(&deque, oldest, copies, STEAL_BATCH)
                           : deque_steal(&deque, oldest);
    return count;
}

/* --- The unsynced tasks, oldest first --- */

struct entry {
    slot *task;
    size_t number;
    void *label;
};

static struct entry live[MAX_LIVE];
static size_t live_count;
static size_t pushed;

static void push_live(void)
{
    live[live_count++] = (struct entry){push(pushed), pushed, deque.label};
    pushed++;
}

static struct entry remove_live(size_t place)
{
    struct entry removed = live[place];
    live_count--;
    memmove(&live[place], &live[place + 1], (live_count - place) * sizeof live[0]);
    return removed;
}

/* Mostly the newest, as programs do. */
static size_t place_to_sync(struct rng *rng)
{
    return rng_below(rng, 8) != 0 ? live_count - 1 : rng_below(rng, live_count);
}

/* Wander towards a depth, and then draw another: as often a small one as a large one. */
static bool should_push(struct rng *rng)
{
    static size_t goal;
    if (live_count == goal)
        goal = rng_below(rng, rng_below(rng, 2) ? MAX_LIVE : 8);
    if (live_count == 0 || live_count == MAX_LIVE)
        return live_count == 0;
    return (live_count < goal) == (rng_below(rng, 4) != 0);
}

/* --- One thread --- */

/* The model: steals take the oldest, so the stolen tasks are the first of `live`. */
static size_t stolen_count;

static void steal_as_modelled(void)
{
    struct peek oldest;
    bool found = steal(&oldest, NULL, 0) > 0;
    CHECK(found == (stolen_count < live_count));
    if (!found)
        return;
    struct entry expected = live[stolen_count++];
    CHECK(oldest.task == expected.task && oldest.label == expected.label);
    CHECK(number_in(oldest.task) == expected.number && !slot_is_done(oldest.task));
    put_number(oldest.task, ~expected.number);
    slot_finish(oldest.task);
}

static void sync_as_modelled(size_t place)
{
    struct entry entry = remove_live(place);
    bool stolen = place < stolen_count;
    CHECK(pop(entry.task) == !stolen);
    if (stolen) {
        CHECK(slot_is_done(entry.task) && number_in(entry.task) == ~entry.number);
        deque_release(&deque, entry.task);
        stolen_count--;
    }
}

static void reattach(void)
{
    deque_detach(&deque);
    struct retired *storage = live_count == 0 ? deque_shed(&deque) : NULL;
    if (storage)
        storage->dispose(storage);
    deque_attach(&deque, &port);
}

Test(deque, agrees_with_a_list)
{
    static char labels[3];
    struct rng rng = rng_seeded();
    for (size_t step = test_size(400000, 20000000); step > 0; step--) {
        uint64_t choice = rng_below(&rng, 100);
        if (choice < 4)
            steal_as_modelled();
        else if (choice == 4)
            deque_relabel(&deque, &labels[rng_below(&rng, sizeof labels)]);
        else if (choice == 5)
            reattach();
        else if (should_push(&rng))
            push_live();
        else
            sync_as_modelled(place_to_sync(&rng));
        CHECK(deque_unsynced(&deque) == live_count);
    }
    while (live_count > 0)
        sync_as_modelled(live_count - 1);
    cr_expect_eq(deque_unsynced(&deque), 0);
}

Test(deque, tasks_by_value_agree_with_a_list)
{
    struct rng rng = rng_seeded();
    size_t largest_batch = 0;
    by_value = true;
    for (size_t step = test_size(200000, 10000000); step > 0; step--) {
        struct peek oldest;
        slot copies[STEAL_BATCH];
        bool from_top = rng_below(&rng, 100) == 0;
        if (!from_top && should_push(&rng)) {
            push_live();
            continue;
        }
        size_t count = from_top ? steal(&oldest, copies, 0) : deque_pop_copy(&deque, copies);
        CHECK((count > 0) == (live_count > 0) && count <= (live_count + 1) / 2);
        for (size_t i = 0; i < count; i++)
            CHECK(number_in(&copies[i]) == remove_live(from_top ? 0 : live_count - 1).number);
        largest_batch = count > largest_batch ? count : largest_batch;
    }
    cr_expect_eq(largest_batch, STEAL_BATCH);
    /* Whoever took a task gave its slot back. */
    cr_expect_leq(chunks_held(), MAX_LIVE / CHUNK_SLOTS + 2);
}

/* --- Memory --- */

/* Push many tasks above those that are there, syncing the oldest of the last `width`. */
static void slide_window(size_t width, size_t laps)
{
    size_t below = live_count;
    for (size_t i = 0; i < laps * CHUNK_SLOTS; i++) {
        push_live();
        if (live_count > below + width)
            sync_as_modelled(below);
    }
    while (live_count > below)
        sync_as_modelled(below);
}

static void expect_bounded_window(size_t width, size_t chunks)
{
    slide_window(width, 8);
    const struct directory *directory = deque.chunks.directory;
    slide_window(width, 400);
    cr_expect_leq(chunks_held(), chunks);
    cr_expect_eq(deque.chunks.directory, directory, "the directory grew");
}

Test(deque, a_sliding_window_keeps_memory_bounded)
{
    expect_bounded_window(1, 2);
    expect_bounded_window(CHUNK_SLOTS + 10, 3);
}

Test(deque, a_window_above_a_stolen_task_keeps_memory_bounded)
{
    push_live();
    steal_as_modelled();
    expect_bounded_window(10, 3);
    sync_as_modelled(0);
}

/* The directory must span the window and the old task, at one pointer for each chunk between. */
Test(deque, a_window_above_a_queued_task_reuses_its_chunks)
{
    push_live();
    slide_window(10, 400);
    cr_expect_leq(chunks_held(), 3);
    sync_as_modelled(0);
}

/* --- Real thieves --- */

static unsigned char *run_counts; /* plain, so that a sanitizer sees any missing ordering */
static ATOMIC(size_t) steal_count;
static ATOMIC(bool) owner_has_finished;

static void *thieve(void *unused)
{
    while (!LOAD(owner_has_finished, RELAXED)) {
        struct peek oldest;
        slot copies[STEAL_BATCH];
        size_t count = steal(&oldest, by_value ? copies : NULL, MICROSECOND);
        if (count == 0)
            thread_yield();
        for (size_t i = 0; i < count; i++) {
            size_t number = number_in(by_value ? &copies[i] : oldest.task);
            run_counts[number]++;
            if (!by_value) {
                put_number(oldest.task, ~number);
                slot_finish(oldest.task);
            }
        }
        FETCH_ADD(steal_count, count, RELAXED);
    }
    return unused;
}

static void sync_one(struct rng *rng)
{
    struct entry entry = remove_live(place_to_sync(rng));
    if (pop(entry.task)) {
        run_counts[entry.number]++;
        return;
    }
    while (!slot_is_done(entry.task))
        thread_yield();
    CHECK(number_in(entry.task) == ~entry.number);
    deque_release(&deque, entry.task);
}

static void pop_one_copy(struct rng *unused)
{
    (void)unused;
    slot copy;
    if (deque_pop_copy(&deque, &copy)) {
        CHECK(number_in(&copy) == remove_live(live_count - 1).number);
        run_counts[number_in(&copy)]++;
    } else {
        live_count = 0;
    }
}

static void race_thieves(void (*take_one)(struct rng *))
{
    struct rng rng = rng_seeded();
    size_t total = test_size(300000, 20000000);
    run_counts = calloc(total, 1);
    cr_assert_not_null(run_counts);
    pthread_t thieves[THIEVES];
    for (size_t i = 0; i < THIEVES; i++)
        cr_assert_eq(pthread_create(&thieves[i], NULL, thieve, NULL), 0);

    /* The thieves must reach these without the owner's help (P2). */
    while (live_count < CHUNK_SLOTS / 2)
        push_live();
    while (LOAD(steal_count, RELAXED) < pushed)
        thread_yield();

    while (pushed < total) {
        if (should_push(&rng))
            push_live();
        else
            take_one(&rng);
    }
    while (live_count > 0)
        take_one(&rng);
    STORE(owner_has_finished, true, RELAXED);
    for (size_t i = 0; i < THIEVES; i++)
        thread_join(thieves[i]);

    for (size_t i = 0; i < total; i++)
        if (run_counts[i] != 1)
            FAIL("task %zu ran %d times", i, run_counts[i]);
    free(run_counts);
}

Test(deque, each_task_runs_once_among_thieves)
{
    race_thieves(sync_one);
    cr_expect_eq(deque_unsynced(&deque), 0);
}

Test(deque, each_task_by_value_runs_once_among_thieves)
{
    by_value = true;
    race_thieves(pop_one_copy);
}
