/* executor.hpp: a scenario with the shipped submit layer on its scheduler. */
#ifndef MODEL_EXECUTOR_HPP
#define MODEL_EXECUTOR_HPP

#include "pool.hpp"

extern "C" {
#include "executor/admission.h"
#include "executor/later.h"
#include "executor/promise.h"
}

#include <skua/later.h>
#include <skua/stop.h>

/* A job with a future, and the truth about it. */
struct subject {
    std::function<int()> body;
    skua_future *future = nullptr;
    int code = model::random(2) ? 0 : 7;
    unsigned runs = 0;
    unsigned cancels = 0; /* that returned true */
    unsigned reports = 0; /* to the failure handler */
    unsigned continuations = 0;
    bool failure_was_read = false;
    event released;
    char argument = 0;
    char result = 0;

    skua_job as_job()
    {
        model::writes(&argument);
        skua_job job = {};
        job.fn = [](void *self) { return static_cast<subject *>(self)->run(); };
        job.release = [](void *self) { static_cast<subject *>(self)->release(); };
        job.arg = this;
        return job;
    }

    int run()
    {
        MODEL_CHECK(!released.happened && cancels == 0);
        runs++;
        model::reads(&argument);
        if (body)
            code = body();
        model::writes(&result);
        return code;
    }

    void release()
    {
        MODEL_CHECK(!released.happened);
        model::writes(&result);
        released.raise();
    }

    bool failed() const
    {
        return runs > 0 && code != 0;
    }

    /* P8 and P9: whoever sees it settled may have the argument back. */
    void check_settled() const
    {
        MODEL_CHECK(released.happened);
        model::reads(&result);
    }

    void get(int64_t timeout_ns)
    {
        int seen = -1;
        skua_status status = skua_future_get(future, timeout_ns, &seen);
        if (status == SKUA_TIMEOUT && timeout_ns != SKUA_FOREVER)
            return;
        check_settled();
        MODEL_CHECK((status == SKUA_FAILED) == failed() && seen == (failed() ? code : 0));
        MODEL_CHECK(status == SKUA_CANCELLED || runs > 0);
        MODEL_CHECK(status == SKUA_CANCELLED || status == SKUA_FAILED || status == SKUA_OK);
        failure_was_read |= failed();
    }

    void note_cancel(bool succeeded)
    {
        cancels += succeeded;
        if (succeeded)
            check_settled();
    }

    void continuation_add()
    {
        char *note = static_cast<char *>(model::allocate_block(sizeof this));
        *reinterpret_cast<subject **>(note) = this;
        continuations++;
        MODEL_CHECK(skua_future_on_done(future, on_done, note) == SKUA_OK);
    }

    static void on_done(skua_future *settled, void *note)
    {
        subject &self = **static_cast<subject **>(note);
        free(note); /* which fails the run unless it is ordered after the allocation */
        self.check_settled();
        MODEL_CHECK(skua_future_state(settled) >= SKUA_JOB_DONE);
        self.continuations--;
    }

    void check_end() const
    {
        MODEL_CHECK(released.happened && continuations == 0 && cancels <= 1);
        MODEL_CHECK(reports == (failed() && !failure_was_read));
    }
};

struct executor_scenario : pool_scenario {
    executor_scenario()
    {
        config.core_threads = config.max_threads = prestarted = 1;
        config.hooks.on_failure = [](const skua_job *failed, int code, void *) {
            auto &self = *static_cast<subject *>(failed->arg);
            self.check_settled();
            MODEL_CHECK(code == self.code);
            self.reports++;
        };
    }

    void build() override
    {
        executor = make_executor(config);
        sched = &executor->sched;
    }

    skua_status offer(struct executor *to, subject &which, skua_priority priority = SKUA_NORMAL)
    {
        skua_job described = which.as_job();
        described.priority = priority;
        submission request = {&described, &which.future, BY_POLICY, NEVER, nullptr};
        return admission_submit(to, &request);
    }

    void submit(subject &which, skua_priority priority = SKUA_NORMAL)
    {
        MODEL_CHECK(offer(executor, which, priority) == SKUA_OK);
    }

    void follow(subject &leader, subject &next, bool always = false)
    {
        skua_job described = next.as_job();
        trigger after = {nullptr, leader.future, always};
        MODEL_CHECK(later_submit(executor, &described, after, &next.future) == SKUA_OK);
    }
};

#endif
