/* P2 and P3: an owner or a thief that is frozen at any atomic step withholds only its own task. */
#include "freezer.h"

#include "deque/deque.h"
#include "os/barrier.h"
#include "support/check.h"
#include "support/deques.h"

#include <criterion/criterion.h>

enum {
    MOST_TASKS = 4 * CHUNK_SLOTS,
    NONE = MOST_TASKS
};

/* The freezer orders the threads, so plain variables do. */
static struct world {
    struct deque deque;
    skua_port_ port;
    size_t pushed;
    slot *slots[MOST_TASKS]; /* NULL once synced */
    unsigned runs[MOST_TASKS];
    size_t in_hand; /* the task that the owner is syncing */
} world;

static const char *script;
static uint64_t first_index;

static void push(void)
{
    slot *task = LOAD(world.port.cursor, RELAXED);
    if (!task)
        task = deque_find_slot(&world.deque);
    CHECK(task && world.pushed < MOST_TASKS);
    memcpy(task->payload, &world.pushed, sizeof world.pushed);
    if (!skua_port_push_(&world.port, task + 1))
        deque_finish_push(&world.deque);
    world.slots[world.pushed++] = task;
}

/* False if a thief has the task, and is frozen. */
static bool sync_task(size_t number)
{
    slot *task = world.slots[number];
    world.in_hand = number;
    if (skua_port_pop_(&world.port, task + 1) || deque_take_back(&world.deque, task))
        world.runs[number]++;
    else if (slot_is_done(task))
        deque_release(&world.deque, task);
    else
        return false;
    world.slots[number] = NULL;
    world.in_hand = NONE;
    return true;
}

/* Whether a task was taken. A silent owner is forced at once. */
static bool steal(void)
{
    struct peek oldest;
    bool has_asked = false;
    for (;;) {
        enum deque_view view = deque_peek(&world.deque, &oldest);
        if (view == DEQUE_QUIET || (view == DEQUE_HIDING && has_asked))
            return false;
        if (view == DEQUE_HIDING) {
            deque_demand(&world.deque, 0, 0);
            has_asked = true;
        } else if (view == DEQUE_OFFERS && deque_steal(&world.deque, &oldest)) {
            size_t number;
            memcpy(&number, oldest.task->payload, sizeof number);
            world.runs[number]++;
            slot_finish(oldest.task);
            return true;
        }
    }
}

static void steal_one(void)
{
    steal();
}

/* A second thief takes all that it can. Returns how many tasks it could not. */
static size_t steal_all_but(size_t excused)
{
    while (steal())
        continue;
    size_t withheld = 0;
    for (size_t i = 0; i < world.pushed; i++)
        withheld += world.runs[i] == 0 && i != excused;
    return withheld;
}

static size_t find_unsynced(bool newest)
{
    size_t found = NONE;
    for (size_t i = 0; i < world.pushed && (newest || found == NONE); i++)
        if (world.slots[i])
            found = i;
    return found;
}

/* + pushes, - syncs the newest, o syncs the oldest, s steals, and * pushes a chunk's worth. */
static void play(const char *moves)
{
    for (; *moves; moves++) {
        if (*moves == 's')
            steal();
        else if (*moves == '-' || *moves == 'o')
            CHECK(sync_task(find_unsynced(*moves == '-')));
        else
            for (int pushes = *moves == '*' ? CHUNK_SLOTS : 1; pushes > 0; pushes--)
                push();
    }
}

static void set_up(void)
{
    barrier_setup();
    world = (struct world){.in_hand = NONE};
    start_deque_at(&world.deque, first_index);
    deque_attach(&world.deque, &world.port);
}

static void check_each_ran_once(void)
{
    for (size_t i = world.pushed; i-- > 0;) {
        CHECK(!world.slots[i] || sync_task(i));
        CHECK(world.runs[i] == 1);
    }
    CHECK(deque_unsynced(&world.deque) == 0);
    deque_detach(&world.deque);
    deque_destroy(&world.deque);
}

/* At index 0, and just below the wrap. */
static void for_each_script(const char *const *scripts, bool (*round)(size_t step))
{
    for (; (script = *scripts); scripts++) {
        first_index = 0;
        for_each_step(round, 5);
        first_index = 0 - (uint64_t)CHUNK_SLOTS;
        for_each_step(round, 5);
    }
}

/* --- The owner is frozen --- */

static void steal_all_but_the_owners(void)
{
    CHECK(steal_all_but(world.in_hand) == 0);
}

static void (*beside_the_owner)(void);

/* The moves before the colon only set the scene. */
static bool freeze_owner(size_t step)
{
    set_up();
    char scene[16] = {0};
    size_t length = strcspn(script, ":");
    play(memcpy(scene, script, length));
    freeze_at(step, beside_the_owner);
    play(script + length + 1);
    bool was_frozen = freeze_end();
    steal_all_but_the_owners();
    check_each_ran_once();
    return was_frozen;
}

static const char *const owner_scripts[] = {
    ":+-+",                /* alone in the deque */
    ":++++----",           /* hidden */
    "++++s:-+--+",         /* forced into view */
    "++++++++s+:+-------", /* offered, and hidden again */
    "+++++:o-o+oo",        /* buried */
    "*--:++++-----",       /* across a chunk's edge, growing */
    "***-:++---",          /* growing the directory */
    NULL,
};

Test(frozen_owner, hides_no_task_from_thieves)
{
    beside_the_owner = steal_all_but_the_owners;
    for_each_script(owner_scripts, freeze_owner);
}

Test(frozen_owner, goes_on_after_one_steal)
{
    beside_the_owner = steal_one;
    for_each_script(owner_scripts, freeze_owner);
}

/* --- A thief is frozen --- */

static size_t awaited;

static void steal_all_but_one(void)
{
    CHECK(steal_all_but(NONE) <= 1);
}

/* The owner syncs what it can, and then reuses its slots and chunks under the thief's feet. */
static void sync_all_and_start_again(void)
{
    for (size_t i = world.pushed; i-- > 0;) {
        if (world.slots[i] && !sync_task(i)) {
            CHECK(awaited == NONE);
            awaited = i;
        }
    }
    play("*++");
    steal_all_but_one();
    for (int i = 0; i < CHUNK_SLOTS + 2; i++)
        play("-");
    play("+++");
}

static void (*beside_the_thief)(void);

static bool freeze_thief(size_t step)
{
    set_up();
    play(script);
    awaited = NONE;
    freeze_at(step, beside_the_thief);
    steal();
    bool was_frozen = freeze_end();
    if (awaited != NONE) {
        CHECK(slot_is_done(world.slots[awaited]));
        deque_release(&world.deque, world.slots[awaited]);
        world.slots[awaited] = NULL;
    }
    CHECK(steal_all_but(NONE) == 0);
    check_each_ran_once();
    return was_frozen;
}

static const char *const thief_scripts[] = {"+", "++++", "++++s", "++++ss", "++++o", "*+s", NULL};

Test(frozen_thief, stops_no_other_thief)
{
    beside_the_thief = steal_all_but_one;
    for_each_script(thief_scripts, freeze_thief);
}

Test(frozen_thief, stops_no_owner_and_wins_nothing_stale)
{
    beside_the_thief = sync_all_and_start_again;
    for_each_script(thief_scripts, freeze_thief);
}
