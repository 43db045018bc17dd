/* Waits inside a pool (P11), and crowds that wait outside (P7), with the shipped submit layer.
 *
 * Bounds: five threads, of which one to three are callers and the others are workers, spares or the
 * reaper. A start fails while none of them is free. One or two pools, and up to five jobs. Nothing
 * times out but a spare's standby, so a lost wake-up or a job that nobody runs is a deadlock.
 */
#include "executor.hpp"

extern "C" {
#include "executor/bulk.h"
}

#include <skua/completions.h>

namespace
{

/* One job, `parent`, waits in a pool of one or two that may have spares. */
struct wait_scenario : executor_scenario {
    subject parent;
    subject children[3];
    unsigned used = 0; /* of the children */
    bool has_spares = model::random(2);

    wait_scenario()
    {
        config.core_threads = config.max_threads = prestarted = 1 + model::random(2);
        config.queue_capacity = 4;
        config.spare_threads = !has_spares ? 0 : model::random(2) ? SKUA_AUTO : 1;
        parent.code = 0;
        for (subject &child : children)
            child.code = 0;
        parent.body = [this] {
            wait();
            return 0;
        };
    }

    virtual void wait() = 0;

    subject &submit_child()
    {
        subject &child = children[used++];
        submit(child);
        return child;
    }

    virtual void meanwhile()
    {
    }

    void use(unsigned) override
    {
        submit(parent);
        meanwhile();
        parent.get(SKUA_FOREVER);
        skua_future_release(parent.future);
        if (sched->workers.peak_threads > config.max_threads) {
            MODEL_CHECK(has_spares || stack_used > 0);
            MODEL_REACHED("a spare is started");
        }
        if (sched->workers.standby.count > 0)
            MODEL_REACHED("a spare stands by");
    }

    void destroy() override
    {
        executor_scenario::destroy();
        for (unsigned i = 0; i < used; i++)
            skua_future_release(children[i].future);
    }

    void after() override
    {
        for (unsigned i = 0; i < used; i++)
            children[i].check_end();
    }
};

struct get_sees_through_follow_ups : wait_scenario {
    void wait() override
    {
        submit_child();
        for (unsigned links = 1 + model::random(3); used < links; used++)
            follow(children[used - 1], children[used]);
        children[used - 1].get(SKUA_FOREVER);
    }
};
MODEL(get_sees_through_follow_ups, 5, 2000);

static void get_composite(std::initializer_list<skua_future *> inputs, bool is_any = false)
{
    skua_future *composite;
    MODEL_CHECK((is_any ? skua_when_any : skua_when_all)(inputs.begin(), inputs.size(),
                                                         &composite) == SKUA_OK);
    MODEL_CHECK(skua_future_get(composite, SKUA_FOREVER, nullptr) == SKUA_OK);
    skua_future_release(composite);
}

/* One input follows a promise, which a later input or a thread outside settles at any moment. */
struct get_sees_through_composites : wait_scenario {
    skua_promise *promise = nullptr;
    subject event;
    bool is_settled_outside = model::random(2);

    get_sees_through_composites()
    {
        children[1].body = [this] {
            if (!is_settled_outside)
                skua_promise_settle(promise, 0, nullptr, nullptr);
            return 0;
        };
    }

    void build() override
    {
        wait_scenario::build();
        MODEL_CHECK(promise_create(executor, &promise, &event.future) == SKUA_OK);
    }

    void wait() override
    {
        follow(event, children[used++]);
        skua_future *inner;
        MODEL_CHECK(skua_when_any(&children[0].future, 1, &inner) == SKUA_OK);
        get_composite({model::random(2) ? inner : children[0].future, submit_child().future});
        children[0].check_settled();
        children[1].check_settled();
        skua_future_release(inner);
    }

    void meanwhile() override
    {
        maybe_settle();
        if (is_settled_outside)
            skua_promise_settle(promise, 0, nullptr, nullptr);
    }

    void destroy() override
    {
        wait_scenario::destroy();
        skua_promise_release(promise);
        skua_future_release(event.future);
    }
};
MODEL(get_sees_through_composites, 5, 1200);

/* A cancel cuts a chain whose start stays pending, and the follow-up behind it runs always. */
struct cancel_cuts_a_chain : wait_scenario {
    skua_promise *promise = nullptr;
    subject never;

    void build() override
    {
        wait_scenario::build();
        MODEL_CHECK(promise_create(executor, &promise, &never.future) == SKUA_OK);
    }

    void use(unsigned me) override
    {
        used = 3;
        follow(never, children[0]);
        follow(children[0], children[1], true);
        follow(children[1], children[2]);
        wait_scenario::use(me);
    }

    void wait() override
    {
        children[2].get(SKUA_FOREVER);
    }

    void meanwhile() override
    {
        dally(200);
        maybe_settle();
        children[0].note_cancel(skua_future_cancel(children[0].future));
    }

    void destroy() override
    {
        wait_scenario::destroy();
        skua_promise_release(promise);
        skua_future_release(never.future);
    }
};
MODEL(cancel_cuts_a_chain, 5, 600);

/* Each child is waited for by the one before, so the waits nest, on stacks that may be full. */
struct waits_nest : wait_scenario {
    waits_nest()
    {
        stack_used = 40 * model::random(3);
        for (subject &child : children)
            child.body = [this] {
                if (used < 3)
                    wait();
                return 0;
            };
    }

    void wait() override
    {
        submit_child().get(SKUA_FOREVER);
    }
};
MODEL(waits_nest, 5, 2000);

struct take_or_wait_for_any : wait_scenario {
    void wait() override
    {
        skua_future *futures[] = {submit_child().future, submit_child().future};
        size_t index;
        if (model::random(2)) {
            MODEL_CHECK(skua_wait_any(futures, 2, SKUA_FOREVER, &index) == SKUA_OK);
            children[index].check_settled();
            return;
        }
        skua_completions *queue;
        void *tag;
        MODEL_CHECK(skua_completions_create(&queue) == SKUA_OK);
        for (unsigned i = 0; i < 2; i++)
            MODEL_CHECK(skua_completions_add(queue, futures[i], &children[i]) == SKUA_OK);
        MODEL_CHECK(skua_completions_take(queue, SKUA_FOREVER, nullptr, &tag) == SKUA_OK);
        static_cast<subject *>(tag)->check_settled();
        skua_completions_destroy(queue); /* which races with the other's arrival */
    }
};
MODEL(take_or_wait_for_any, 5, 2000);

struct submit_waits_for_room : wait_scenario {
    submit_waits_for_room()
    {
        config.queue_capacity = model::random(2);
        config.policy = SKUA_BLOCK;
    }

    void wait() override
    {
        while (used < 3)
            submit_child();
    }
};
MODEL(submit_waits_for_room, 5, 1500);

/* The jobs end only when they are asked to, on whichever thread they run. */
struct cancel_ends_a_bulk_call : wait_scenario {
    event has_begun;

    void wait() override
    {
        skua_job jobs[2];
        for (unsigned i = 0; i < 2; i++) {
            children[i].body = [] { return skua_sleep(SKUA_FOREVER) != SKUA_STOPPED; };
            jobs[i] = children[i].as_job();
        }
        bulk call = {executor, false, jobs, 2, SKUA_FOREVER};
        has_begun.raise();
        MODEL_CHECK((model::random(2) ? bulk_invoke_all(&call, nullptr)
                                      : bulk_invoke_any(&call, nullptr, nullptr)) == SKUA_STOPPED);
        children[0].check_settled();
        children[1].check_settled();
    }

    void meanwhile() override
    {
        has_begun.await();
        maybe_settle();
        MODEL_CHECK(!skua_future_cancel(parent.future));
    }
};
MODEL(cancel_ends_a_bulk_call, 5, 1500);

/* A job of the other pool waits for one of this pool, whose only worker waits for that job. */
struct wait_sees_through_another_pool : wait_scenario {
    struct executor *other = nullptr;

    wait_sees_through_another_pool()
    {
        config.core_threads = config.max_threads = prestarted = 1;
        children[0].body = [this] {
            need_first_pool();
            return 0;
        };
    }

    virtual void need_first_pool()
    {
        subject &child = submit_child();
        if (model::random(3) == 0)
            get_composite({child.future}, model::random(2));
        child.get(SKUA_FOREVER);
    }

    void build() override
    {
        wait_scenario::build();
        other = make_executor(config);
        MODEL_CHECK(workers_grow(&other->sched, UP_TO_CORE, {}) == SKUA_OK);
    }

    void wait() override
    {
        MODEL_CHECK(offer(other, children[used++]) == SKUA_OK);
        if (model::random(3) == 0)
            get_composite({children[0].future}, model::random(2));
        children[0].get(SKUA_FOREVER);
    }

    void meanwhile() override
    {
        children[1].released.await();
        executor_end(other);
        executor_destroy(other);
        free(other);
    }
};
MODEL(wait_sees_through_another_pool, 5, 2000);

/* The same, but that job's wait is for any, for a completion or for room, and so is listed. */
struct wait_asks_a_listed_wait : wait_sees_through_another_pool {
    wait_asks_a_listed_wait()
    {
        config.queue_capacity = model::random(2);
        config.policy = SKUA_BLOCK;
    }

    void need_first_pool() override
    {
        skua_future *future = submit_child().future;
        size_t index;
        if (model::random(2)) {
            MODEL_CHECK(skua_wait_any(&future, 1, SKUA_FOREVER, &index) == SKUA_OK);
            return;
        }
        skua_completions *queue;
        MODEL_CHECK(skua_completions_create(&queue) == SKUA_OK);
        MODEL_CHECK(skua_completions_add(queue, future, nullptr) == SKUA_OK);
        MODEL_CHECK(skua_completions_take(queue, SKUA_FOREVER, nullptr, nullptr) == SKUA_OK);
        skua_completions_destroy(queue);
    }
};
MODEL(wait_asks_a_listed_wait, 5, 1500);

/* --- From outside --- */

/* Three callers wait for the same thing, behind a job that ends once they all have begun. */
struct crowd_scenario : executor_scenario {
    subject jobs[3];
    work blocker;
    event gate;
    unsigned begun = 0;

    crowd_scenario()
    {
        clients = 3;
        blocker.body = [this] { gate.await(); };
        for (subject &job : jobs)
            job.code = 0;
    }

    void build() override
    {
        executor_scenario::build();
        prestarted = 0;
        MODEL_CHECK(workers_grow(sched, UP_TO_CORE, blocker.as_job()) == SKUA_OK);
    }

    void begin()
    {
        if (++begun < clients)
            return;
        maybe_settle();
        gate.raise();
    }
};

struct producers_take_turns : crowd_scenario {
    producers_take_turns()
    {
        config.queue_capacity = model::random(3);
        config.policy = SKUA_BLOCK;
    }

    void use(unsigned me) override
    {
        begin();
        if (wait_queue_length(&sched->injector->producers) == 2)
            MODEL_REACHED("a producer finds two others waiting");
        submit(jobs[me]);
        skua_future_release(jobs[me].future);
    }
};
MODEL(producers_take_turns, 5, 2000);

struct takers_take_turns : crowd_scenario {
    skua_completions *queue = nullptr;

    takers_take_turns()
    {
        config.queue_capacity = 3;
    }

    void build() override
    {
        crowd_scenario::build();
        MODEL_CHECK(skua_completions_create(&queue) == SKUA_OK);
    }

    void use(unsigned me) override
    {
        submit(jobs[me]);
        MODEL_CHECK(skua_completions_add(queue, jobs[me].future, &jobs[me]) == SKUA_OK);
        skua_future_release(jobs[me].future);
        begin();
        void *tag;
        MODEL_CHECK(skua_completions_take(queue, SKUA_FOREVER, nullptr, &tag) == SKUA_OK);
        static_cast<subject *>(tag)->check_settled();
    }

    void destroy() override
    {
        skua_completions_destroy(queue);
        crowd_scenario::destroy();
    }
};
MODEL(takers_take_turns, 5, 1500);

struct all_see_the_pool_idle : crowd_scenario {
    void use(unsigned me) override
    {
        bool submits = me != 0 && model::random(2);
        if (submits)
            submit(jobs[me]);
        begin();
        MODEL_CHECK(executor_await_idle(executor, SKUA_FOREVER) == SKUA_OK);
        model::reads(&blocker.result);
        if (submits)
            jobs[me].check_settled();
        skua_future_release(jobs[me].future);
    }
};
MODEL(all_see_the_pool_idle, 5, 1500);

/* Behind a live job, the second cancel compacts the queue, while the worker may come for that job.
 */
struct cancels_compact_the_queue : crowd_scenario {
    subject extras[3];

    cancels_compact_the_queue()
    {
        clients = 2;
        config.queue_capacity = 6;
    }

    void use(unsigned me) override
    {
        submit(jobs[me]);
        for (unsigned i = 0; me == 0 && i < 3; i++) {
            extras[i].code = 0;
            submit(extras[i]);
        }
        for (unsigned i = 0; me == 0 && i < 3; i++) {
            if (i == 2)
                begin();
            extras[i].note_cancel(skua_future_cancel(extras[i].future));
            skua_future_release(extras[i].future);
        }
        if (me != 0)
            begin();
        if (sched->injector->priorities.normal.compactions > 0)
            MODEL_REACHED("records are moved");
        if (model::random(2))
            jobs[me].note_cancel(skua_future_cancel(jobs[me].future));
        jobs[me].get(SKUA_FOREVER);
        skua_future_release(jobs[me].future);
    }
};
MODEL(cancels_compact_the_queue, 5, 1500);

/* A3: a follow-up either runs or is handed back, however its leader's end and the drain fall. */
struct drain_meets_a_follow_up : executor_scenario {
    subject leader;
    subject next;
    bool is_handed_back = false;

    void use(unsigned) override
    {
        leader.code = next.code = 0;
        submit(leader);
        follow(leader, next);
        dally(40);
        executor_drain(
            executor,
            [](const skua_job *job, void *self) {
                auto &scenario = *static_cast<drain_meets_a_follow_up *>(self);
                scenario.is_handed_back |= job->arg == &scenario.next;
            },
            this);
        skua_future_release(leader.future);
        skua_future_release(next.future);
    }

    void after() override
    {
        MODEL_CHECK(next.runs + is_handed_back == 1);
    }
};
MODEL(drain_meets_a_follow_up, 5, 2000);

} // namespace
