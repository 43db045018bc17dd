#include "executor/walk.h"

#include "executor/composite.h"
#include "executor/dependency.h"
#include "os/memory.h"

#include <string.h>

#define FIRST_SET_BITS 4

/* Where it is, or else belongs. */
static uintptr_t *slot_of(const struct address_set *set, uintptr_t address)
{
    size_t index = (size_t)(hash_address(address) >> (64 - set->bits));
    while (set->slots[index] != 0 && set->slots[index] != address)
        index = (index + 1) & (((size_t)1 << set->bits) - 1);
    return &set->slots[index];
}

/* Room for one more, with half of the slots empty. False if memory has run out. */
static bool make_room(struct address_set *set)
{
    size_t size = set->slots ? (size_t)1 << set->bits : 0;
    if (set->count < size / 2)
        return true;
    unsigned bits = set->slots ? set->bits + 1 : FIRST_SET_BITS;
    struct address_set larger = {calloc((size_t)1 << bits, sizeof(uintptr_t)), set->count, bits};
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < size; i++)
        if (set->slots[i] != 0)
            *slot_of(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
    return true;
}

/* Whether to look at what it waits for, which a round does once. The mark is not kept in the
 * future, where other waiters would erase it. */
static bool pass(struct walk *walk, skua_future *future, struct parker *parker)
{
    struct address_set *passed = &walk->passed;
    if (passed->slots && *slot_of(passed, (uintptr_t)future) != 0)
        return false;
    future_follow(future, parker); /* so that we do not sleep if its address is used again */
    if (future_has_settled(future, NULL))
        return false;
    if (make_room(passed)) {
        *slot_of(passed, (uintptr_t)future) = (uintptr_t)future;
        passed->count++;
    } else if (walk->depth > WALK_STEPS_WITHOUT_MEMORY) { /* there may be 2^depth ways to it */
        walk->has_gaps = true;
        return false;
    }
    return true;
}

static bool grow(struct walk *walk)
{
    struct walk_step *steps = malloc(2 * walk->capacity * sizeof *steps);
    if (!steps)
        return false;
    memcpy(steps, walk->steps, walk->depth * sizeof *steps);
    if (walk->steps != walk->first_steps)
        free(walk->steps);
    walk->steps = steps;
    walk->capacity *= 2;
    return true;
}

void walk_put_back(struct walk *walk, struct candidate candidate)
{
    if (walk->depth < walk->capacity || grow(walk))
        walk->steps[walk->depth++] =
            (struct walk_step){future_retain(candidate.future), 0, candidate.is_optional};
    else
        walk->has_gaps = true;
}

void walk_enter(struct walk *walk, struct candidate candidate, struct parker *parker)
{
    if (!walk_is_in_round(walk)) {
        walk->steps = walk->first_steps;
        walk->capacity = WALK_STEPS_WITHOUT_MEMORY;
        walk->passed = (struct address_set){0};
    }
    if (future_has_job(candidate.future)) {
        future_follow_progress(candidate.future, parker);
        walk_put_back(walk, candidate);
    } else if (future_is_composite(candidate.future) && pass(walk, candidate.future, parker)) {
        walk_put_back(walk, candidate);
    }
    walk->has_met_promise |= future_may_need_promise(candidate.future);
}

/* A handle of the next pending future that the step waits for, or NULL. */
static skua_future *next_awaited(struct walk *walk, struct walk_step *step, struct parker *parker)
{
    if (future_is_composite(step->future))
        return composite_next_pending(step->future, &step->next);
    if (step->next++ > 0 || !walk->follows_dependencies)
        return NULL;
    skua_future *dependency = dependency_get_pending(step->future);
    if (dependency && pass(walk, step->future, parker))
        return dependency;
    skua_future_release(dependency);
    return NULL;
}

struct candidate walk_next(struct walk *walk, struct parker *parker)
{
    while (walk->depth > 0) {
        struct walk_step *top = &walk->steps[walk->depth - 1];
        skua_future *awaited = next_awaited(walk, top, parker);
        if (awaited) {
            bool is_optional = top->is_optional || top->future->kind == JOB_WHEN_ANY;
            walk_enter(walk, (struct candidate){awaited, is_optional}, parker);
            skua_future_release(awaited);
            continue;
        }
        walk->depth--;
        if (future_has_job(top->future) && !future_has_settled(top->future, NULL))
            return (struct candidate){top->future, top->is_optional};
        skua_future_release(top->future);
    }
    return (struct candidate){NULL, false};
}

static void shorten(struct walk *walk, size_t depth)
{
    while (walk->depth > depth)
        skua_future_release(walk->steps[--walk->depth].future);
}

void walk_prune(struct walk *walk)
{
    if (walk->depth > 0 && future_has_settled(walk->steps[0].future, NULL))
        shorten(walk, 0);
    for (size_t i = walk->depth - least(walk->depth, WALK_STEPS_PRUNED); i < walk->depth; i++)
        if (future_has_settled(walk->steps[i].future, NULL))
            shorten(walk, i);
}

void walk_end_round(struct walk *walk)
{
    shorten(walk, 0);
    free(walk->passed.slots);
    if (walk->steps != walk->first_steps)
        free(walk->steps);
    walk_init(walk);
}
