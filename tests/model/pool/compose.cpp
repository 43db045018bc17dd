/* Promises, composites and results (composite.h), with the shipped submit layer.
 *
 * Bounds: three threads, and a pool with no worker. Two promises, and one or two composites of up
 * to three inputs. Schedules and stale reads are sampled, not enumerated.
 */
#include "executor.hpp"

extern "C" {
#include "executor/composite.h"
}

namespace
{

/* A promise, and the truth about it. */
struct pledge {
    skua_promise *promise = nullptr;
    skua_future *future = nullptr;
    int code = model::random(3) == 0 ? 7 : 0;
    unsigned wins = 0;
    unsigned results = 0; /* that have not been destroyed */
    unsigned reports = 0;
    bool was_read = false;

    void settle(int offset)
    {
        auto **result = static_cast<pledge **>(model::allocate_block(sizeof this));
        *result = this;
        model::writes(result);
        results++;
        wins += skua_promise_settle(promise, code ? code + offset : 0, result, destroy);
    }

    static void destroy(void *result)
    {
        model::writes(result);
        (*static_cast<pledge **>(result))->results--;
        free(result);
    }

    void check_end() const
    {
        MODEL_CHECK(results == 0 && wins <= 1 && reports == (wins && code && !was_read));
    }
};

struct compose_scenario : pool_scenario {
    pledge pledges[2];

    compose_scenario()
    {
        clients = 3;
        prestarted = 0;
        config.hooks.on_failure = [](const skua_job *, int code, void *) {
            static_cast<compose_scenario &>(self()).pledges[code - 7].reports++;
        };
    }

    void build() override
    {
        executor = make_executor(config);
        sched = &executor->sched;
        for (pledge &each : pledges)
            MODEL_CHECK(promise_create(executor, &each.promise, &each.future) == SKUA_OK);
    }

    void get(skua_future *future)
    {
        int code;
        if (skua_future_get(future, SKUA_FOREVER, &code) == SKUA_FAILED)
            pledges[code - 7].was_read = true;
        if (void *result = skua_future_result(future))
            model::reads(result);
    }

    void after() override
    {
        for (pledge &each : pledges)
            each.check_end();
    }
};

/* F1 and F4: two settlers and a cancel meet, and then all try to take the result. */
struct settlers_meet : compose_scenario {
    unsigned takes = 0;
    bool was_cancelled = false;

    void build() override
    {
        compose_scenario::build();
        for (unsigned other = 1; other < clients; other++)
            future_retain(pledges[0].future);
    }

    void use(unsigned me) override
    {
        pledge &contested = pledges[0];
        if (me == 2 && model::random(2))
            was_cancelled = skua_future_cancel(contested.future);
        else
            contested.settle(0);
        if (void *result = skua_future_take_result(contested.future)) {
            takes++;
            pledge::destroy(result);
        }
        skua_future_release(contested.future);
    }

    void destroy() override
    {
        compose_scenario::destroy();
        MODEL_CHECK(pledges[0].wins + was_cancelled == 1 && takes <= 1);
        skua_future_release(pledges[1].future);
        for (pledge &each : pledges)
            skua_promise_release(each.promise);
    }
};
MODEL(settlers_meet, 5, 1000);

/* F5 to F8: client 0 makes a composite, and gets, searches, cancels or abandons it, while each of
 * the others settles or abandons an input. */
struct inputs_meet_their_composite : compose_scenario {
    bool is_any = model::random(2);
    bool second_lasts = is_any && model::random(2); /* so that only the first can end a get */

    skua_future *compose()
    {
        skua_future *inputs[] = {pledges[0].future, pledges[1].future,
                                 model::random(3) == 0 ? pledges[0].future : nullptr};
        skua_future *made;
        MODEL_CHECK((is_any ? skua_when_any : skua_when_all)(inputs, 3, &made) == SKUA_OK);
        for (pledge &each : pledges)
            skua_future_release(each.future);
        if (model::random(3) != 0)
            return made;
        skua_future *inner = made;
        MODEL_CHECK((is_any ? skua_when_any : skua_when_all)(&inner, 1, &made) == SKUA_OK);
        skua_future_release(inner);
        return made;
    }

    static void search(skua_future *composite)
    {
        uint32_t next = 0;
        while (skua_future *input = composite_next_pending(composite, &next))
            skua_future_release(input);
    }

    void hold(skua_future *composite)
    {
        if (model::random(2))
            search(composite);
        if (model::random(3) == 0 && skua_future_cancel(composite)) {
            MODEL_CHECK(skua_future_state(composite) == SKUA_JOB_CANCELLED);
            MODEL_REACHED("a cancel wins");
        }
        if (model::random(3) != 0) {
            get(composite);
            skua_job_state state = skua_future_state(composite);
            bool has_input = skua_future_which(composite) != SIZE_MAX;
            MODEL_CHECK(state == SKUA_JOB_CANCELLED ||
                        has_input == (is_any || state != SKUA_JOB_DONE));
            MODEL_CHECK(!!skua_future_result(composite) == (is_any && state == SKUA_JOB_DONE));
        } else if (!future_is_claimed(composite)) {
            MODEL_REACHED("a pending composite is released");
        }
        skua_future_release(composite);
    }

    void use(unsigned me) override
    {
        dally(8);
        if (me == 0) {
            hold(compose());
            return;
        }
        if (me == 2 && second_lasts)
            acquire(returned[0]);
        if (model::random(4) != 0)
            pledges[me - 1].settle(static_cast<int>(me - 1));
        skua_promise_release(pledges[me - 1].promise);
    }
};
MODEL(inputs_meet_their_composite, 5, 5000);

} // namespace
