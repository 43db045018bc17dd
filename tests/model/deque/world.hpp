/* world.hpp: the shipped deque, and a record of the truth that orders no memory. */
#ifndef MODEL_DEQUE_WORLD_HPP
#define MODEL_DEQUE_WORLD_HPP

#include "../seam.hpp"

#include <string.h>

#define FIRST_DIRECTORY_SIZE 1
#define STEAL_BATCH 3
#define OPEN_PUSHES 2
#define memcpy(to, from, size) (model::reads(from), model::writes(to), memcpy(to, from, size))
#include "deque/chunks.c"
#include "deque/owner.c"
inline slot *after_any_delay(slot *found);
#define chunks_find(...) after_any_delay(chunks_find(__VA_ARGS__))
#include "deque/thief.c"
#undef chunks_find
#undef memcpy

constexpr unsigned thief_count = 2;
constexpr unsigned max_tasks = 96;

inline bool one_in(unsigned odds)
{
    return model::random(odds) == 0;
}

/* What the owner may do in a scenario, beside pushing and syncing its newest task. */
enum feature : unsigned {
    ANY_ORDER = 1 << 0,   /* sync buried tasks */
    LABELS = 1 << 1,      /* relabel */
    FREE_LABELS = 1 << 2, /* and free old labels, after a grace period */
    MOVES = 1 << 3,       /* detach, and use the port elsewhere, change it, or shed the storage */
    SILENCE = 1 << 4,     /* do nothing until the thieves have taken everything */
    NO_SYNCS = 1 << 5,    /* tasks leave by value */
    NO_BARRIER = 1 << 6,
    LOSE_BARRIER = 1 << 7,
    NO_MEMORY = 1 << 8,
    SLOW_THIEVES = 1 << 9 /* they find a slot, and read it many of the owner's moves later */
};

struct task_record {
    slot *place;
    uint64_t index;
    void *label;
    bool pushed; /* its push has returned */
    bool ran;
    bool awaited; /* a thief has it, and the owner knows */
    bool synced;
};

/* A thief plays a worker that is about to park: it raises `round`, peeks, and would sleep if the
 * deque were quiet. A slow push reads `round`, and would wake it. */
struct watch {
    ATOMIC(unsigned) round;
    unsigned quiet_round;
    unsigned woken_round;
};

struct world {
    static inline world *current;

    struct deque deque;
    unsigned features;
    task_record tasks[max_tasks];
    unsigned task_count;
    watch watches[thief_count];
    ATOMIC(slot *) awaiting; /* the task for which the owner sleeps */
    struct event_count event_count;
    bool watched; /* not always, as the watch orders memory that the deque should order itself */
    bool owner_is_silent;
    bool over;

    bool has(unsigned feature) const
    {
        return features & feature;
    }

    /* Run the task whose payload is in `holder`, and leave its result there. */
    task_record &run(slot *holder)
    {
        model::reads(holder->payload);
        unsigned id = holder->payload[0];
        MODEL_CHECK(id < task_count);
        run(tasks[id]);
        model::writes(holder->payload);
        holder->payload[0] = result_of(tasks[id]);
        return tasks[id];
    }

    void run(task_record &task)
    {
        model::note("runs task", static_cast<uint64_t>(&task - tasks));
        MODEL_CHECK(!task.ran);
        task.ran = true;
    }

    unsigned char result_of(const task_record &task) const
    {
        return static_cast<unsigned char>(max_tasks + (&task - tasks));
    }

    uint64_t top() const
    {
        return untagged(deque.top, deque.own_split);
    }

    /* A thief that has moved `top` past a task is about to claim it. */
    bool has_unclaimed_task() const
    {
        for (unsigned i = 0; i < task_count; i++)
            if (tasks[i].pushed && !tasks[i].ran && !precedes(tasks[i].index, top()))
                return true;
        return false;
    }
};

inline slot *after_any_delay(slot *found)
{
    world &w = *world::current;
    if (found && w.has(SLOW_THIEVES))
        for (unsigned moves = model::random(4 * CHUNK_SLOTS); moves > 0 && !w.over; moves--)
            model::sleep(&w);
    return found;
}

#endif
