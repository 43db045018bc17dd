/* owner.hpp: an owner that runs a random program, calling the deque as sched/steal/fork.c does. */
#ifndef MODEL_DEQUE_OWNER_HPP
#define MODEL_DEQUE_OWNER_HPP

#include "world.hpp"

class owner
{
  public:
    explicit owner(world &shared) : w(shared), deque(&shared.deque)
    {
    }

    void work()
    {
        deque_attach(deque, port);
        relabel();
        if (w.has(SLOW_THIEVES))
            reuse_the_slot_at_top();
        unsigned push_odds = 0; /* in eight. It holds for a while, so the deque grows and drains. */
        for (unsigned steps = 2 + model::random(5 * CHUNK_SLOTS + 12); steps > 0; steps--) {
            if (push_odds == 0 || one_in(CHUNK_SLOTS + 2))
                push_odds = 2 + model::random(7);
            if (one_in(4))
                do_something_rare();
            else if (model::random(8) < push_odds || unsynced() == 0)
                push();
            else
                pop();
            check();
        }
        while (unsynced() > 0) {
            pop();
            check();
        }
        deque_detach(deque);
        drop_port();
        w.over = true;
        model::wake(&w);
    }

    void free_labels()
    {
        for (unsigned i = 0; i < label_count; i++)
            free(labels[i]);
    }

  private:
    world &w;
    struct deque *deque;
    skua_port_ *port = new_port();
    void *labels[max_tasks] = {};
    unsigned label_count = 0;
    unsigned wakes_one_in = 1 + model::random(4);
    bool ends_runs = one_in(2); /* or thieves would seldom have to look a slot up (D6) */
    slot scratch = {};

    static skua_port_ *new_port()
    {
        return static_cast<skua_port_ *>(model::allocate_block(sizeof(skua_port_)));
    }

    void drop_port()
    {
        hazard_wait(port);
        free(port);
    }

    unsigned unsynced() const
    {
        unsigned count = 0;
        for (unsigned i = 0; i < w.task_count; i++)
            count += !w.tasks[i].synced;
        return count;
    }

    void check()
    {
        if (!w.has(NO_SYNCS))
            MODEL_CHECK(deque_unsynced(deque) == unsynced());
        for (const watch &each : w.watches) {
            bool still_asleep = each.quiet_round > each.woken_round;
            MODEL_CHECK(!(still_asleep && w.has_unclaimed_task()));
        }
        if (one_in(wakes_one_in))
            model::wake(&w);
    }

    void push()
    {
        slot *place = port->cursor ? port->cursor : deque_find_slot(deque);
        if (!place) {
            MODEL_REACHED("a push without memory");
            MODEL_CHECK(!skua_port_push_(port, &scratch + 1));
            STORE(port->cursor, nullptr, RELAXED);
            return;
        }
        if (ends_runs)
            STORE(deque->run_chunk, nullptr, RELAXED);
        MODEL_CHECK(w.task_count < max_tasks);
        model::note("pushes task", w.task_count);
        model::writes(place->payload);
        place->payload[0] = static_cast<unsigned char>(w.task_count);
        task_record &task = w.tasks[w.task_count++];
        task = {place, untagged(place->state, deque->split), deque->label};
        note_rare_push(task);

        if (!skua_port_push_(port, place + 1)) {
            deque_finish_push(deque);
            if (w.has(NO_SYNCS))
                deque_allow_batches(deque);
            for (watch &each : w.watches)
                if (w.watched)
                    each.woken_round = LOAD(each.round, SEQ_CST);
        }
        task.pushed = true;
    }

    void note_rare_push(const task_record &task) const
    {
        if (deque->chunks.directory->size >= 4)
            MODEL_REACHED("two growths");
        if (task.index < w.tasks[0].index)
            MODEL_REACHED("the wrap of an index");
        else if (tagged(task.index, 0) < tagged(w.tasks[0].index, 0))
            MODEL_REACHED("the wrap of a tagged index");
        if (task.place == w.tasks[0].place && task.index != w.tasks[0].index)
            MODEL_REACHED("the reuse of a chunk");
    }

    void pop()
    {
        if (w.has(NO_SYNCS)) {
            pop_copy();
            return;
        }
        unsigned skips = w.has(ANY_ORDER) && one_in(2) ? model::random(unsynced()) : 0;
        task_record *task = &w.tasks[w.task_count - 1];
        while (task->synced || skips-- > 0)
            task--;
        sync(*task);
    }

    void sync(task_record &task)
    {
        model::note("syncs task", static_cast<uint64_t>(&task - w.tasks));
        if (!task.awaited &&
            (skua_port_pop_(port, task.place + 1) || deque_take_back(deque, task.place))) {
            w.run(task);
            task.synced = true;
            note_holes_at_edge();
            return;
        }
        task.awaited = true;
        if (one_in(3))
            return; /* a waiter runs other tasks meanwhile, and they push */
        await(task.place);
        model::reads(task.place->payload);
        MODEL_CHECK(task.place->payload[0] == w.result_of(task));
        deque_release(deque, task.place);
        task.synced = true;
    }

    void note_holes_at_edge() const
    {
        if (!port->cursor && precedes(w.top(), deque->split) && deque->split % CHUNK_SLOTS == 0 &&
            !has_unsynced_at(deque->split - 1))
            MODEL_REACHED("a hole stays under the edge of a chunk");
    }

    bool has_unsynced_at(uint64_t index) const
    {
        for (unsigned i = 0; i < w.task_count; i++)
            if (w.tasks[i].index == index && !w.tasks[i].synced)
                return true;
        return false;
    }

    void await(slot *stolen)
    {
        while (!slot_is_done(stolen)) {
            uint32_t epoch = event_count_epoch(&w.event_count);
            STORE(w.awaiting, stolen, SEQ_CST);
            if (!slot_is_done(stolen))
                event_count_wait(&w.event_count, epoch, NEVER);
        }
    }

    void pop_copy()
    {
        slot copy;
        if (deque_pop_copy(deque, &copy)) {
            task_record &task = w.run(&copy);
            task.synced = true;
            for (task_record *newer = &task + 1; newer < w.tasks + w.task_count; newer++)
                MODEL_CHECK(newer->synced);
            return;
        }
        MODEL_CHECK(!w.has_unclaimed_task());
        for (unsigned i = 0; i < w.task_count; i++)
            w.tasks[i].synced = true;
    }

    /* Leave `top` on a hole, which a thief may still see as queued, and give that hole's chunk to
     * new tasks with a new label. */
    void reuse_the_slot_at_top()
    {
        for (unsigned i = 0; i < 3 * CHUNK_SLOTS; i++)
            push();
        relabel();
        task_record *second_chunk = &w.tasks[CHUNK_SLOTS];
        for (unsigned i = 0; i < CHUNK_SLOTS; i++)
            sync(second_chunk[i]);
        while (precedes(w.top(), second_chunk->index)) {
            model::wake(&w);
            model::yield();
        }
        for (unsigned turns = model::random(16); turns > 0; turns--)
            model::yield();
        push();
        if (w.top() == second_chunk->index &&
            w.tasks[w.task_count - 1].place == second_chunk->place)
            MODEL_REACHED("the slot at top is reused");
    }

    void do_something_rare()
    {
        if (w.has(LABELS) && !one_in(3))
            relabel();
        else if (w.has(MOVES) && one_in(2))
            move();
        else if (w.has(SILENCE) && one_in(2))
            fall_silent();
        else if (w.has(SILENCE) && one_in(2))
            deque_stay_open(deque, 1 + model::random(2));
        else if (w.has(LOSE_BARRIER) && one_in(2))
            model::os.has_membarrier = false;
    }

    void relabel()
    {
        if (label_count > 1 && one_in(2)) {
            if (void *old = labels[model::random(label_count)]) {
                deque_relabel(deque, old);
                return;
            }
        }
        void *fresh = labels[label_count++] = model::allocate_block(1);
        deque_relabel(deque, fresh);
        if (w.has(FREE_LABELS))
            free_unused_labels();
    }

    void free_unused_labels()
    {
        rcu_wait_for_readers();
        for (unsigned i = 0; i < label_count; i++) {
            bool in_use = labels[i] == deque->label;
            for (unsigned t = 0; t < w.task_count; t++)
                in_use |= !w.tasks[t].synced && w.tasks[t].label == labels[i];
            if (!in_use) {
                free(labels[i]);
                labels[i] = nullptr;
            }
        }
    }

    void move()
    {
        model::note("detaches");
        deque_detach(deque);
        if (unsynced() == 0 && one_in(2)) {
            shed();
        } else if (one_in(2)) {
            visit_other_deque();
        } else {
            drop_port();
            port = new_port();
        }
        deque_attach(deque, port);
    }

    void shed()
    {
        retired *storage = deque_shed(deque);
        if (storage) {
            rcu_wait_for_readers();
            storage->dispose(storage);
        }
    }

    /* It has no thieves, so its storage is freed at once: ours must never look there. */
    void visit_other_deque()
    {
        auto *other = static_cast<struct deque *>(model::allocate_block(sizeof(struct deque)));
        deque_attach(other, port);
        if (slot *place = deque_find_slot(other)) {
            MODEL_CHECK(!skua_port_push_(port, place + 1));
            deque_finish_push(other);
            MODEL_CHECK(skua_port_pop_(port, place + 1) || deque_take_back(other, place));
        }
        deque_detach(other);
        deque_destroy(other);
        free(other);
    }

    /* A stranded task shows as a livelock. */
    void fall_silent()
    {
        model::note("falls silent");
        w.owner_is_silent = true;
        model::wake(&w);
        while (w.has_unclaimed_task())
            model::yield();
        w.owner_is_silent = false;
    }
};

#endif
