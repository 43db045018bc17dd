#include "parallel/each_worker.h"

#include "sched/park.h"
#include "sched/sched.h"
#include "sched/this_thread.h"

struct broadcast {
    struct sched *sched;
    void (*fn)(void *);
    void *arg;
    struct environment env;
    ATOMIC(uint64_t) unanswered; /* below the parkers. seq_cst, as parking_lot.h asks */
    bool has_run;
};

struct copy {
    struct request_for_worker request;
    struct broadcast *broadcast; /* NULL until it has been posted */
};

static void answer(struct request_for_worker *request, bool is_accepted)
{
    struct broadcast *broadcast = CONTAINER_OF(request, struct copy, request)->broadcast;
    if (is_accepted) {
        struct environment own = env_swap(broadcast->env);
        visit_run(broadcast->sched, broadcast->fn, broadcast->arg);
        env_swap(own);
    }
    uint64_t word = FETCH_SUB(broadcast->unanswered, 1, SEQ_CST);
    if ((word & ~PARKERS) == 1)
        parkers_unpark(&broadcast->unanswered, word);
}

/* False if the worker has another request for now. */
static bool post(struct broadcast *broadcast, struct copy *copy, size_t number)
{
    if (copy->broadcast)
        return true;
    *copy = (struct copy){{answer, .is_brief = true}, broadcast};
    enum posting posting = recruit_post(broadcast->sched, number, &copy->request);
    if (posting == POSTED)
        recruit_wake(broadcast->sched, number, &copy->request);
    else if (posting == WORKER_IS_GONE)
        answer(&copy->request, false);
    else
        copy->broadcast = NULL;
    return copy->broadcast != NULL;
}

static bool are_answered(void *arg, struct parker *parker)
{
    return (parkers_register(&((struct broadcast *)arg)->unanswered, parker) & ~PARKERS) == 0;
}

static void broadcast_from_inside(void *arg)
{
    struct broadcast *broadcast = arg;
    struct sched *sched = broadcast->sched;
    while (sched_is_below_core(sched) && recruit_start_worker(sched))
        continue;
    size_t count = recruit_end(sched);
    struct copy *copies = memory_array(count + 1, sizeof *copies);
    if (!copies)
        return;
    broadcast->env = env_current();
    STORE(broadcast->unanswered, count, RELAXED); /* relaxed: each request publishes it */
    /* A worker answers its own request here, and those of others that are waiting as it is. */
    bool is_worker = recruit_own_number(sched) != NO_WORKER;
    struct timeout timeout = {.spin_ns = sched_spin_ns(sched)};
    do {
        bool are_posted = true;
        for (size_t number = 0; number < count; number++)
            are_posted &= post(broadcast, &copies[number], number);
        recruit_serve_brief(sched);
        timeout.deadline = are_posted && !is_worker ? NEVER : deadline_after(LONGEST_NAP);
    } while (park_in_join(sched, are_answered, broadcast, timeout) != SKUA_OK);
    free(copies);
    broadcast->has_run = true;
}

bool each_worker_run(struct sched *sched, void (*fn)(void *), void *arg)
{
    struct broadcast broadcast = {sched, fn, arg, .has_run = false};
    visit_run(sched, broadcast_from_inside, &broadcast);
    return broadcast.has_run;
}
