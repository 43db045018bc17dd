/* scenarios.hpp: an owner and two thieves, with chunks of CHUNK_SLOTS slots. */
#ifndef MODEL_DEQUE_SCENARIOS_HPP
#define MODEL_DEQUE_SCENARIOS_HPP

#include "owner.hpp"
#include "thief.hpp"

template <unsigned features> struct deque_scenario : model::scenario {
    world w = {};
    owner the_owner{w};

    deque_scenario()
    {
        static const uint64_t wraps[] = {0, UINT64_C(1) << 62, UINT64_C(1) << 63};
        uint64_t start = wraps[model::random(3)] - model::random(3) * CHUNK_SLOTS;
        w.deque.top = tagged(start, 0);
        w.deque.split = w.deque.own_split = w.deque.settled = w.deque.answers = start;
        world::current = &w;
        w.features = features;
        w.watched = one_in(3);
        model::allow_early_seq_cst_loads();
        model::os.has_membarrier = !w.has(NO_BARRIER);
        model::os.allocation_fails_one_in = w.has(NO_MEMORY) ? 3 : 0;
    }

    void thread(unsigned index) override
    {
        if (index == 0)
            the_owner.work();
        else
            thief(w, index - 1).work();
    }

    void after() override
    {
        for (unsigned i = 0; i < w.task_count; i++)
            MODEL_CHECK(w.tasks[i].ran);
        deque_destroy(&w.deque);
        the_owner.free_labels();
    }
};

#define DEQUE_MODEL(name, features, runs)  \
    using name = deque_scenario<features>; \
    MODEL(name, 1 + thief_count, runs)

DEQUE_MODEL(newest_first, 0, 4000);
DEQUE_MODEL(silence, SILENCE | ANY_ORDER, 2000);
DEQUE_MODEL(any_order, ANY_ORDER, 4000);
DEQUE_MODEL(relabelling, LABELS | ANY_ORDER, 4000);
DEQUE_MODEL(freed_labels, LABELS | FREE_LABELS | ANY_ORDER, 2000);
DEQUE_MODEL(slow_thieves, SLOW_THIEVES | LABELS | ANY_ORDER, 1000);
DEQUE_MODEL(detaching, MOVES | SILENCE, 2000);
DEQUE_MODEL(membarrier_refused, NO_BARRIER | ANY_ORDER | LABELS | SILENCE, 1000);
DEQUE_MODEL(membarrier_refused_later, LOSE_BARRIER | ANY_ORDER, 1000);
DEQUE_MODEL(out_of_memory, NO_MEMORY | ANY_ORDER | MOVES, 1000);
DEQUE_MODEL(tasks_by_value, NO_SYNCS | SILENCE, 3000);
DEQUE_MODEL(everything, ANY_ORDER | LABELS | MOVES | SILENCE, 2000);

#endif
