/* Every exchange of `request` is seq_cst. It hands the request's contents to the worker, and pairs
 * with the epoch that a worker takes before it sleeps. */
#include "sched/workers/recruit.h"

#include "sched/this_thread.h"
#include "sched/workers/wake.h"

static struct request_for_worker *tagged_request(const struct request_for_worker *request)
{
    return (struct request_for_worker *)((uintptr_t)request +
                                         (request->is_brief ? BRIEF_REQUEST : 0));
}

size_t recruit_end(struct sched *sched)
{
    return roster_end(&sched->idle.roster);
}

/* Begins a read section, which the caller must leave. NULL if there is no such worker. */
static struct worker *enter_and_find(struct sched *sched, size_t number)
{
    rcu_enter();
    return roster_at(&sched->idle.roster, number);
}

enum availability recruit_availability(struct sched *sched, size_t number)
{
    struct worker *worker = enter_and_find(sched, number);
    int availability = worker ? LOAD(worker->recruitment.availability, RELAXED) : WORKER_BUSY;
    rcu_leave();
    return (enum availability)availability;
}

enum posting recruit_post(struct sched *sched, size_t number, struct request_for_worker *request)
{
    struct worker *worker = enter_and_find(sched, number);
    struct request_for_worker *found = worker ? NULL : NO_MORE_REQUESTS;
    if (worker)
        (void)CAS(worker->recruitment.request, found, tagged_request(request), SEQ_CST);
    rcu_leave();
    return !found ? POSTED : found == NO_MORE_REQUESTS ? WORKER_IS_GONE : WORKER_IS_ASKED;
}

void recruit_wake(struct sched *sched, size_t number, const struct request_for_worker *request)
{
    struct worker *worker = enter_and_find(sched, number);
    if (worker && LOAD(worker->recruitment.request, SEQ_CST) == tagged_request(request))
        worker_notify(worker);
    rcu_leave();
}

bool recruit_withdraw(struct sched *sched, size_t number, struct request_for_worker *request)
{
    struct worker *worker = enter_and_find(sched, number);
    struct request_for_worker *posted = tagged_request(request);
    bool is_withdrawn = worker && CAS(worker->recruitment.request, posted, NULL, SEQ_CST);
    rcu_leave();
    return is_withdrawn;
}

/* relaxed, here and in the next: a keeper publishes nothing. */
bool recruit_keep(struct sched *sched, size_t number, struct request_for_worker *request)
{
    struct worker *worker = enter_and_find(sched, number);
    struct request_for_worker *keeper = worker ? LOAD(worker->recruitment.keeper, RELAXED) : NULL;
    bool is_kept = keeper ? keeper == request
                          : worker && CAS(worker->recruitment.keeper, keeper, request, RELAXED);
    rcu_leave();
    return is_kept;
}

void recruit_let_go(struct sched *sched, size_t number, struct request_for_worker *request)
{
    struct worker *worker = enter_and_find(sched, number);
    if (worker)
        (void)CAS(worker->recruitment.keeper, request, NULL, RELAXED);
    rcu_leave();
}

bool recruit_start_worker(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    bool has_started = !LOAD(sched->workers.closing, RELAXED) && sched_can_grow(sched) &&
                       LOAD(sched->workers.promised, RELAXED) < sched_width(sched) &&
                       workers_start(sched, NO_JOB, false);
    pthread_mutex_unlock(&sched->lock);
    return has_started;
}

bool recruit_serve(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    struct recruitment *own = &worker->recruitment;
    struct request_for_worker *request = LOAD(own->request, RELAXED);
    bool is_brief = (uintptr_t)request & BRIEF_REQUEST;
    if (!request || (!injector_recall_idle_permit(sched->injector, &worker->consumer) && !is_brief))
        return false;
    if (!CAS(own->request, request, NULL, SEQ_CST))
        return false;
    recruitment_show(own, WORKER_BUSY);
    counters_begin_busy(worker_counters(worker), clock_now());
    wake_end_search(worker);
    request_answer(request, true);
    recruitment_show(own, WORKER_IDLE);
    return true;
}

static struct worker *own_worker(const struct sched *sched)
{
    struct thread_context *context = context_held_in(sched);
    return context ? worker_of(context) : NULL;
}

void recruit_serve_brief(struct sched *sched)
{
    struct worker *worker = own_worker(sched);
    struct request_for_worker *request = worker ? LOAD(worker->recruitment.request, RELAXED) : NULL;
    if (((uintptr_t)request & BRIEF_REQUEST) &&
        CAS(worker->recruitment.request, request, NULL, SEQ_CST))
        request_answer(request, true);
}

size_t recruit_own_number(const struct sched *sched)
{
    struct worker *worker = own_worker(sched);
    return worker ? worker->number : NO_WORKER;
}

struct recruitment *recruit_own(const struct sched *sched)
{
    return &own_worker(sched)->recruitment;
}

bool recruit_has_waiting_job(struct sched *sched)
{
    return injector_has_jobs(sched->injector);
}

bool recruit_is_wanted_back(struct sched *sched, struct recruitment *own)
{
    /* A pool with no queue takes a job only if a worker is idle, so none would ever show. */
    return recruitment_is_asked(own) || recruit_has_waiting_job(sched) ||
           injector_capacity(sched->injector) == 0 || wake_recheck_active(sched, ALL_ACTIVE_BITS) ||
           sched_is_above_max(sched) ||
           LOAD(sched->workers.closing, RELAXED); /* relaxed: it looks again and again */
}
