/* The active bits that tell searchers which contexts to visit (I5), and the fan-out of wake-ups.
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

/* The only worker spawns a child that only the waiter can take. A third thread clears the worker's
 * active bit just then, as any thread that stops running may, and wakes no waiter when it sets it
 * again. */
struct waiter_sleeps_while_an_active_bit_is_clear : pool_scenario {
    work parent;
    work child;
    uint64_t active_bit = 0;
    event bit_is_set;
    event spawned;
    bool confirmed = false;

    waiter_sleeps_while_an_active_bit_is_clear()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
        config.spin_ns = 0;
        parent.body = [this] {
            struct victim *waiter = context_scope(this_thread.current)->waiter;
            deque_demand(&waiter->deque, clock_now(), 0); /* so that its deque is quiet */
            active_bit = this_thread.current->victim.active_bit;
            wake_for_tasks(sched, active_bit, nullptr); /* an active bit may be wrongly set */
            bit_is_set.raise();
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
            bit_is_set.await();
            odds[me] = 4;
            wake_recheck_active(sched, ALL_ACTIVE_BITS);
            confirmed = true;
            return;
        }
        parent.spawn();
        spawned.await();
        while ((sched->idle.forking & active_bit) && !confirmed)
            model::yield();
        if (!(sched->idle.forking & active_bit))
            MODEL_REACHED("a wait begins while the active bit of its work is clear");
        parent.sync();
    }
};
MODEL(waiter_sleeps_while_an_active_bit_is_clear, 5, 1500);

/* No context is kept between visits, so each visit adds one to the table: beyond its end, or in the
 * place of another, whose active bit may still be set, or about to be cleared. */
struct places_are_reused : pool_scenario {
    work tasks[2][2];
    struct visitor *occupied = nullptr;
    unsigned holders[model::max_threads] = {}; /* of each place: the last client, plus one */
    uint64_t active_bits[2] = {};

    places_are_reused()
    {
        clients = 2;
        prestarted = 1;
        threads = clients + prestarted;
    }

    void build() override
    {
        pool_scenario::build();
        occupied = static_cast<struct visitor *>(model::allocate_block(sizeof *occupied));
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

    void note_place(unsigned me, const struct victim &victim)
    {
        if (holders[victim.table_index] == 2 - me)
            MODEL_REACHED("a context takes the place of another thread's");
        holders[victim.table_index] = 1 + me;
        active_bits[me] = victim.active_bit;
        if (active_bits[0] == active_bits[1])
            MODEL_REACHED("two forking contexts share an active bit");
    }

    void use(unsigned me) override
    {
        for (work &task : tasks[me]) {
            dally(32);
            task.spawn();
            note_place(me, this_thread.current->victim);
            if (model::random(4) != 0)
                task.started.await();
            active_bits[me] = 0;
            task.sync();
        }
    }
};
MODEL(places_are_reused, 5, 1200);

/* A spawn in a new context finds its active bit set, and so only loads it, while another thread
 * clears it. That thread must see the task, and the context: at the end of the
 * table, in a gap, or in a table that has just grown. */
struct spawn_meets_the_clearing_of_its_active_bit : pool_scenario {
    work task;
    struct thread_context *fillers[7] = {}; /* with the worker's, they fill the first table */

    spawn_meets_the_clearing_of_its_active_bit()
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
            fillers[i] = context_create(sched, sizeof *fillers[i]);
        if (count == 3) {
            remove(fillers[0]);
            remove(fillers[1]);
        }
    }

    void remove(struct thread_context *&filler)
    {
        table_remove(&sched->table, &filler->victim);
        context_free(filler);
        filler = nullptr;
    }

    void destroy() override
    {
        pool_scenario::destroy();
        for (struct thread_context *filler : fillers)
            if (filler)
                context_free(filler);
    }

    void use(unsigned me) override
    {
        if (me == 1) {
            FETCH_OR(sched->idle.forking, ALL_ACTIVE_BITS, SEQ_CST);
            dally(64);
            wake_recheck_active(sched, ALL_ACTIVE_BITS);
            return;
        }
        task.spawn();
        task.started.await();
        task.sync();
    }
};
MODEL(spawn_meets_the_clearing_of_its_active_bit, 5, 3000);

} // namespace
