/* A gang's loops and counts: gang_loop.c and gang_count.c.
 *
 * Bounds and method: as in jobs.cpp, with three members, two loops of up to 14 units, and a count
 * that is raised six times.
 */
#include "pool.hpp"

extern "C" {
#include "parallel/gangs/gang_count.h"
#include "parallel/gangs/gang_loop.h"
}

namespace
{

constexpr unsigned members = 3;
constexpr unsigned max_units = 14;

/* A member that comes to a `blocker` stays in it until all that it still holds has run. So a unit
 * that no thief can reach is a deadlock, for a member that has waited to be that thief. */
struct loop {
    gang_loop shared = {};
    gang_share shares[members] = {};
    unsigned count = model::random(max_units + 1);
    bool is_guided = model::random(4) == 0;
    bool has_blocker = model::random(3) == 0;
    bool is_blocked = false;
    ATOMIC(bool) may_steal = false;
    event ran[max_units];

    void run(unsigned unit)
    {
        MODEL_CHECK(unit < count && !ran[unit].happened); /* GL1 */
        ran[unit].raise();
        model::step();
    }

    void block(range held, uint64_t origin)
    {
        is_blocked = true;
        publish(may_steal);
        for (unsigned unit = held.first; unit < held.end; unit++)
            ran[origin + unit].await();
        MODEL_REACHED("a thief takes all that a silent member holds");
    }

    void take_part(unsigned me)
    {
        if (has_blocker && me == 1)
            acquire(may_steal);
        gang_taker taker = {};
        gang_loop_join(&taker, &shared, shares, me, members, count, is_guided);
        for (bool has_last = false;;) {
            if (model::random(4) > 0)
                taker.piece_start = NEVER / 2; /* so that its units seem tiny */
            units taken;
            if (gang_loop_take_hidden(&taker, &taken.first))
                taken.end = taken.first + 1;
            else if (taken = gang_loop_take(&taker); taken.first == taken.end)
                break;
            MODEL_CHECK(!has_last); /* GL3 */
            has_last = taken.end == count;
            for (unsigned unit = taken.first; unit < taken.end; unit++)
                run(unit);
            if (has_blocker && me == 0 && !is_blocked && range_length(taker.hidden) > 0)
                block(taker.hidden, taker.origin);
            if (model::random(4) == 0)
                dally(24);
        }
        if (me == 0)
            publish(may_steal);
    }

    void check()
    {
        for (unsigned unit = 0; unit < count; unit++)
            MODEL_CHECK(ran[unit].happened);
        for (gang_share &share : shares)
            MODEL_CHECK(range_length(range_in(share.range)) == 0);
        MODEL_CHECK(shared.holders == 0);
    }
};

struct units_run_once : pool_scenario {
    loop loops[2];

    units_run_once()
    {
        clients = threads = members;
        prestarted = 0;
        model::os.has_membarrier = model::random(8) > 0;
    }

    void use(unsigned me) override
    {
        for (loop &each : loops)
            each.take_part(me);
    }

    void destroy() override
    {
        for (loop &each : loops)
            each.check();
        pool_scenario::destroy();
    }
};
MODEL(units_run_once, 3, 10000);

/* Members take turns by one count, so a lost wake-up is a deadlock. */
struct turns_pass : pool_scenario {
    static constexpr unsigned turns = 6;
    gangs list = {};
    gang_count count = {};
    ATOMIC(uint64_t) is_called_off = 0;
    bool is_light = model::random(2) == 0;
    unsigned last_turn = model::random(2 * turns); /* its owner calls off the rest */
    unsigned owners[turns];
    char data = 0;
    unsigned turn_now = 0;

    turns_pass()
    {
        threads = members;
        config.core_threads = config.max_threads = members - 1;
        for (unsigned &owner : owners)
            owner = model::random(members);
    }

    static void run(gang_member *member, const gang_call *call)
    {
        auto &self = *static_cast<turns_pass *>(call->shared);
        for (unsigned turn = 0; turn < turns; turn++) {
            if (self.owners[turn] != member->index)
                continue;
            count_wait wait = {&self.count, turn, self.is_light, &self.is_called_off};
            uint64_t reached = gang_count_await(member, &wait);
            if (turn > self.last_turn)
                return;
            MODEL_CHECK(reached == turn && self.turn_now++ == turn);
            model::writes(&self.data);
            dally(24);
            if (turn == self.last_turn) {
                STORE(self.is_called_off, 1, SEQ_CST);
                gang_wake_all(member->gang);
                return;
            }
            gang_count_raise(member, &self.count, turn + 1, self.is_light);
        }
    }

    void use(unsigned) override
    {
        list.sched = sched;
        gang_options options = {config.spin_ns};
        gang *own = gang_take(&list, &options);
        gang_call call = {run, nullptr, this};
        MODEL_CHECK(gang_start(own, members, &call));
        run(gang_leader(own), &call);
        gang_finish(own);
        gang_give_back(own);
    }

    void destroy() override
    {
        executor_end(executor);
        gangs_destroy(&list);
        executor_destroy(executor);
        free(executor);
    }
};
MODEL(turns_pass, 3, 2000);

} // namespace
