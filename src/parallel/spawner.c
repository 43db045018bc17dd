#include "parallel/spawner.h"

static void forget_functions(struct spawner *spawner)
{
    memset(spawner->known, 0, sizeof spawner->known);
}

void spawner_note_saving(struct spawner *spawner, uint64_t tasks, int64_t work_ns)
{
    spawner->saving_ns += (int64_t)tasks * DEFERRING_NS - work_ns;
    if (spawner->saving_ns > 2 * PROVEN_SAVING_NS)
        spawner->saving_ns = 2 * PROVEN_SAVING_NS;
    else if (spawner->saving_ns < 0)
        forget_functions(spawner); /* there is no telling which was not brief */
}

void spawner_review(struct spawner *spawner, struct finished_tasks *stripes)
{
    uint64_t finished = reported_weight(stripes);
    int64_t work_ns = 0;
    for (size_t i = 0; i < REPORT_STRIPES; i++)
        work_ns += LOAD(stripes[i].work_ns, RELAXED); /* relaxed: a hint */
    spawner_note_saving(spawner, finished - spawner->finished, work_ns - spawner->work_ns);
    spawner->finished = finished;
    spawner->work_ns = work_ns;
    spawner->next_review = spawner->records.added + TASKS_PER_REPORT;
    records_collect(&spawner->records, stripes);
}

void spawner_keep_pace(struct spawner *spawner, struct finished_tasks *stripes, size_t width,
                       spawner_help_fn help, void *arg)
{
    spawner_review(spawner, stripes);
    uint64_t window = WINDOW_PER_THREAD * width;
    if (spawner->records.added - spawner->finished >= window)
        help(arg, spawner->records.added - window / 2, true);
    if (spawner_has_brief_tasks(spawner) && !spawner_is_idle(spawner) &&
        !help(arg, spawner->records.added, false))
        spawner->saving_ns = -2 * PROVEN_SAVING_NS; /* one of them is not */
}

void spawner_rest(struct spawner *spawner, struct finished_tasks *stripes)
{
    if (!spawner_is_idle(spawner))
        spawner_review(spawner, stripes);
    spawner->saving_ns = 0;
    forget_functions(spawner);
}
