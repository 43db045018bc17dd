/* thief.hpp: a thief with a random temper. */
#ifndef MODEL_DEQUE_THIEF_HPP
#define MODEL_DEQUE_THIEF_HPP

#include "world.hpp"

class thief
{
  public:
    thief(world &shared, unsigned number) : w(shared), own_watch(shared.watches[number])
    {
    }

    void work()
    {
        while (!w.over) {
            try_once();
            if (w.owner_is_silent)
                model::yield();
            else if (!w.over && one_in(rests_one_in))
                model::sleep(&w); /* until the owner's next move */
        }
    }

  private:
    world &w;
    watch &own_watch;
    unsigned rests_one_in = 1 + model::random(4);
    unsigned steals_one_in = 1U << model::random(4);
    unsigned asks_one_in = 1 + model::random(3);
    int64_t timeout = model::random(3);

    void try_once()
    {
        if (w.watched)
            STORE(own_watch.round, own_watch.round + 1, SEQ_CST);
        rcu_enter();
        peek oldest;
        deque_view view = deque_peek(&w.deque, &oldest);
        if (view == DEQUE_OFFERS && oldest.task)
            model::reads(oldest.label);

        slot *stolen = nullptr;
        if (view == DEQUE_QUIET)
            own_watch.quiet_round = own_watch.round;
        else if (view == DEQUE_HIDING && one_in(asks_one_in))
            ask();
        else if (view == DEQUE_OFFERS && one_in(steals_one_in))
            stolen = steal(oldest);
        rcu_leave();
        if (stolen)
            finish(stolen, oldest.label);
    }

    void ask()
    {
        silent_owners silent;
        silent.count = 0;
        deque_ask(&w.deque, ++model::os.now, timeout, &silent);
        if (silent.count > 0 && one_in(2) && !deque_seems_to_hide(&silent))
            deque_leave_alone(&silent);
        else
            deque_force(&silent);
    }

    /* The slot, if the owner will sync it. */
    slot *steal(const peek &oldest)
    {
        slot copies[STEAL_BATCH];
        size_t count = w.has(NO_SYNCS) ? deque_steal_copies(&w.deque, &oldest, copies, STEAL_BATCH)
                                       : deque_steal(&w.deque, &oldest);
        if (count > 0 && !oldest.is_offered)
            MODEL_REACHED("a forced steal");
        if (!w.has(NO_SYNCS))
            return count > 0 ? oldest.task : nullptr;
        if (count > 1)
            MODEL_REACHED("a batch is stolen");
        for (size_t i = 0; i < count; i++)
            MODEL_CHECK(w.run(&copies[i]).label == oldest.label);
        return nullptr;
    }

    void finish(slot *stolen, void *label)
    {
        MODEL_CHECK(w.run(stolen).label == label);
        slot_finish(stolen);
        if (LOAD(w.awaiting, SEQ_CST) == stolen)
            event_count_notify(&w.event_count);
    }
};

#endif
