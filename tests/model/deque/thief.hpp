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
        if (view == DEQUE_OFFERS && oldest.task) {
            model::reads(oldest.label);
            MODEL_CHECK(w.was_pushed(oldest));
        }

        slot *stolen = nullptr;
        if (view == DEQUE_QUIET)
            own_watch.quiet_round = own_watch.round;
        else if (view == DEQUE_HIDING && one_in(asks_one_in))
            deque_ask(&w.deque, ++model::os.now, timeout);
        else if (view == DEQUE_OFFERS && one_in(steals_one_in))
            stolen = steal(oldest);
        rcu_leave();
        if (stolen)
            finish(stolen, oldest.label);
    }

    /* The slot, if the owner will sync it. */
    slot *steal(const peek &oldest)
    {
        bool forced = !precedes(oldest.index, w.deque.split);
        slot copy;
        if (w.has(NO_SYNCS) ? !deque_steal_copy(&w.deque, &oldest, &copy)
                            : !deque_steal(&w.deque, &oldest))
            return nullptr;
        if (forced)
            MODEL_REACHED("a forced steal");
        if (!w.has(NO_SYNCS))
            return oldest.task;
        MODEL_CHECK(w.run(&copy).label == oldest.label);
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
