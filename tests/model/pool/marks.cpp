/* The marks that tell searchers which lanes to visit (I5), and the fan-out of wake-ups.
 *
 * Bounds and method: as in jobs.cpp, with up to four workers and four tasks.
 */
#include "pool.hpp"

namespace
{

/* Three tasks or jobs each need a worker, as none ends until all have started. */
struct wake_ups_fan_out : pool_scenario {
    work pieces[3];
    bool as_jobs = model::random(3) == 0;

    wake_ups_fan_out()
    {
        config.core_threads = config.max_threads = prestarted = 4;
        config.queue_capacity = 3;
        for (work &piece : pieces)
            piece.body = [this] { meet(); };
    }

    void meet()
    {
        for (work &piece : pieces)
            piece.started.await();
    }

    void after_fan_out(unsigned woken) override
    {
        if (woken == 2 && as_jobs)
            MODEL_REACHED("a woken worker wakes two more for jobs");
        else if (woken == 2)
            MODEL_REACHED("a woken worker wakes two more for tasks");
    }

    void use(unsigned) override
    {
        for (work &piece : pieces)
            as_jobs ? MODEL_CHECK(admit(piece) == SKUA_OK) : piece.spawn();
        meet();
        for (work &piece : pieces)
            as_jobs ? piece.finished.await() : piece.sync();
    }
};
MODEL(wake_ups_fan_out, 5, 600);

/* The only worker spawns a child that only the waiter can take. A third thread takes the worker's
 * mark out just then, as any thread that stops running may, and wakes no waiter to put it back. */
struct waiter_sleeps_while_a_mark_is_out : pool_scenario {
    work parent;
    work child;
    uint64_t mark = 0;
    event marked;
    event spawned;
    bool confirmed = false;

    waiter_sleeps_while_a_mark_is_out()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
        config.spin_ns = 0;
        parent.body = [this] {
            struct lane *waiter = lane_scope(this_thread.current)->waiter;
            deque_ask(&waiter->deque, clock_now(), 0); /* so that its deque is quiet */
            mark = this_thread.current->mark;
            idle_announce_tasks(sched, mark, nullptr); /* a mark may be wrongly there */
            marked.raise();
            for (uint64_t due = operations + model::random(24); operations < due && !confirmed;)
                model::yield();
            child.spawn();
            spawned.raise();
            child.started.await();
            child.sync();
        };
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            marked.await();
            odds[me] = 4;
            idle_confirm_forking(sched);
            confirmed = true;
            return;
        }
        parent.spawn();
        spawned.await();
        while ((sched->idle.forking & mark) && !confirmed)
            model::yield();
        if (!(sched->idle.forking & mark))
            MODEL_REACHED("a wait begins while the mark of its work is out");
        parent.sync();
    }
};
MODEL(waiter_sleeps_while_a_mark_is_out, 5, 1500);

/* No lane is kept between visits, so each visit adds one to the table: beyond its end, or in the
 * place of another, whose mark may still be in or be on its way out. */
struct places_are_reused : pool_scenario {
    work tasks[2][2];
    struct lane *occupied = nullptr;
    unsigned holders[model::max_threads] = {}; /* of each place: the last client, plus one */
    uint64_t marks[2] = {};

    places_are_reused()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
    }

    void build() override
    {
        pool_scenario::build();
        occupied = static_cast<struct lane *>(model::allocate_block(sizeof *occupied));
        occupied->taken = true;
        for (auto &resident : sched->visitors.residents)
            resident = occupied;
    }

    void destroy() override
    {
        for (auto &resident : sched->visitors.residents)
            STORE(resident, nullptr, RELAXED);
        free(occupied);
        pool_scenario::destroy();
    }

    void note_place(unsigned me, const struct lane &lane)
    {
        if (holders[lane.table_index] == 2 - me)
            MODEL_REACHED("a lane takes the place of another thread's");
        holders[lane.table_index] = 1 + me;
        marks[me] = lane.mark;
        if (marks[0] == marks[1])
            MODEL_REACHED("two forking lanes share a mark");
    }

    void use(unsigned me) override
    {
        for (work &task : tasks[me]) {
            dally(32);
            task.spawn();
            note_place(me, *this_thread.current);
            if (model::random(4) != 0)
                task.started.await();
            marks[me] = 0;
            task.sync();
        }
    }
};
MODEL(places_are_reused, 5, 1200);

/* A spawn in a new lane finds its mark in, and so only loads it, while another thread takes the
 * mark out. That thread must see the task, and the lane: at the end of the table, in a gap, or in
 * a table that has just grown. */
struct spawn_meets_the_removal_of_its_mark : pool_scenario {
    work task;
    struct lane *fillers[7] = {}; /* with the worker's, they fill the first table */

    spawn_meets_the_removal_of_its_mark()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
        config.spin_ns = 0;
    }

    void build() override
    {
        static const unsigned counts[] = {0, 3, 7};
        unsigned count = counts[model::random(3)];
        pool_scenario::build();
        for (unsigned i = 0; i < count; i++)
            fillers[i] = lane_create(sched);
        if (count == 3) {
            remove(fillers[0]);
            remove(fillers[1]);
        }
    }

    void remove(struct lane *&filler)
    {
        table_remove(&sched->table, filler);
        lane_free(filler);
        filler = nullptr;
    }

    void destroy() override
    {
        pool_scenario::destroy();
        for (struct lane *filler : fillers)
            if (filler)
                lane_free(filler);
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            FETCH_OR(sched->idle.forking, ALL_MARKS, SEQ_CST);
            dally(64);
            idle_confirm_forking(sched);
            return;
        }
        task.spawn();
        task.started.await();
        task.sync();
    }
};
MODEL(spawn_meets_the_removal_of_its_mark, 5, 3000);

} // namespace
