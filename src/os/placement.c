#include "os/placement.h"

#include <stdint.h>
#include <unistd.h>

void placement_init(struct placement *placement, const unsigned *cpus, size_t count)
{
    *placement = (struct placement){.is_listed = cpus != NULL};
    pthread_mutex_init(&placement->lock, NULL);
    if (cpus)
        placement->cpus.set = affinity_from_list(cpus, count);
    else
        placement->cpus = process_cpus_read();
}

void placement_destroy(struct placement *placement)
{
    pthread_mutex_destroy(&placement->lock);
}

static void move(struct pinned_thread *thread, unsigned cpu)
{
    struct affinity one = affinity_from_list(&cpu, 1);
    affinity_apply(thread->id, &one);
    thread->cpu = cpu;
}

static void deal_again(struct placement *placement)
{
    unsigned cpu = 0;
    for (struct pinned_thread *thread = placement->pinned; thread; thread = thread->next) {
        move(thread, affinity_next(&placement->cpus.set, cpu));
        cpu = thread->cpu + 1;
    }
}

static void lock_and_update(struct placement *placement)
{
    pthread_mutex_lock(&placement->lock);
    if (placement->is_listed)
        return;
    struct affinity before = placement->cpus.set;
    process_cpus_update(&placement->cpus);
    if (!affinity_equals(&before, &placement->cpus.set))
        deal_again(placement);
}

unsigned placement_count(struct placement *placement)
{
    lock_and_update(placement);
    unsigned count = affinity_count(&placement->cpus.set);
    pthread_mutex_unlock(&placement->lock);
    return count;
}

void placement_adopt(struct placement *placement)
{
    lock_and_update(placement);
    struct affinity set = placement->cpus.set;
    pthread_mutex_unlock(&placement->lock);
    affinity_apply(CALLING_THREAD, &set);
}

/* How many workers each CPU has. */
struct loads {
    uint32_t of[AFFINITY_CPUS];
};

static void count_loads(const struct placement *placement, struct loads *loads)
{
    *loads = (struct loads){0};
    for (const struct pinned_thread *thread = placement->pinned; thread; thread = thread->next)
        loads->of[thread->cpu]++;
}

/* This and the next are out of line so that a worker's jobs get the stack that `loads` took. */
__attribute__((noinline)) void placement_pin(struct placement *placement,
                                             struct pinned_thread *self, size_t turn)
{
    lock_and_update(placement);
    const struct affinity *set = &placement->cpus.set;
    unsigned count = affinity_count(set);
    struct loads loads;
    count_loads(placement, &loads);
    *self = (struct pinned_thread){.next = placement->pinned, .id = gettid()};
    placement->pinned = self;
    if (count > 0) {
        unsigned cpu = affinity_next(set, 0);
        for (size_t i = 0; i < turn % count; i++)
            cpu = affinity_next(set, cpu + 1);
        unsigned best = cpu;
        for (unsigned i = 1; i < count; i++) {
            cpu = affinity_next(set, cpu + 1);
            best = loads.of[cpu] < loads.of[best] ? cpu : best;
        }
        move(self, best);
    }
    pthread_mutex_unlock(&placement->lock);
}

__attribute__((noinline)) void placement_unpin(struct placement *placement,
                                               struct pinned_thread *self)
{
    pthread_mutex_lock(&placement->lock);
    struct pinned_thread **link = &placement->pinned;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;

    struct loads loads;
    count_loads(placement, &loads);
    struct pinned_thread *crowded = placement->pinned;
    while (crowded && loads.of[crowded->cpu] < loads.of[self->cpu] + 2)
        crowded = crowded->next;
    if (crowded)
        move(crowded, self->cpu);
    pthread_mutex_unlock(&placement->lock);
}
