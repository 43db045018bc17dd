#include "parallel/gangs/gang_run.h"

#include "os/guard.h"
#include "parallel/gangs/gang.h"
#include "sched/sched.h"
#include "sched/span.h"
#include "sched/this_thread.h"

typedef void (*member_fn)(skua_gang *, size_t, void *);

/* On the leader's stack. */
struct run {
    struct gangs *gangs;
    size_t size;
    struct gang_call call;
    struct environment env;
    bool has_started;
};

struct skua_gang {
    struct gang_member *member;
};

static void call_fn(void *arg)
{
    struct gang_member *member = arg;
    struct span span = span_begin(member->gang->sched, ACTIVITY_MEMBER, (uintptr_t)member->call.fn);
    ((member_fn)member->call.fn)(&(skua_gang){member}, member->index, member->call.arg);
    span_end(span);
}

static void run_member(struct gang_member *member, const struct gang_call *call)
{
    struct environment own = env_swap(((struct run *)call->shared)->env);
    visit_run(member->gang->sched, call_fn, member);
    env_swap(own);
}

static void lead(void *arg)
{
    struct run *run = arg;
    struct gang_options options = {.spin_ns = sched_spin_ns(run->gangs->sched)};
    struct gang *gang = gang_take(run->gangs, &options);
    run->env = env_current();
    run->has_started = gang && gang_start(gang, run->size, &run->call);
    if (run->has_started) {
        call_fn(gang_leader(gang));
        gang_finish(gang);
    }
    if (gang)
        gang_give_back(gang);
}

bool gang_run(struct gangs *gangs, size_t size, member_fn fn, void *arg)
{
    struct run run = {gangs, size, .call = {run_member, NULL, &run, (void (*)(void))fn, arg}};
    visit_run(gangs->sched, lead, &run);
    return run.has_started;
}

void skua_gang_barrier(skua_gang *gang)
{
    assert(gang && "skua_gang_barrier: gang is NULL");
    struct span span = span_begin(gang->member->gang->sched, ACTIVITY_BARRIER, 0);
    gang_barrier(gang->member);
    span_end(span);
}
