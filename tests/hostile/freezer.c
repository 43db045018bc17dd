#include "freezer.h"

#include "support/check.h"

#include <pthread.h>

void atomic_step(void);

struct plan {
    void (*meanwhile)(void); /* NULL unless steps are being counted */
    size_t steps_left;
    bool was_frozen;
};

static _Thread_local struct plan plan;

void freeze_at(size_t step, void (*meanwhile)(void))
{
    plan = (struct plan){meanwhile, step, false};
}

bool freeze_end(void)
{
    plan.meanwhile = NULL;
    return plan.was_frozen;
}

static void *run_meanwhile(void *frozen)
{
    ((struct plan *)frozen)->meanwhile();
    return NULL;
}

void atomic_step(void)
{
    if (!plan.meanwhile || plan.steps_left-- > 0)
        return;
    pthread_t other;
    CHECK(pthread_create(&other, NULL, run_meanwhile, &plan) == 0);
    CHECK(pthread_join(other, NULL) == 0);
    plan = (struct plan){.was_frozen = true};
}

void for_each_step(bool (*round)(size_t step), size_t fewest)
{
    size_t step = 0;
    while (round(step))
        step++;
    if (step < fewest)
        FAIL("only %zu steps were seen, of at least %zu", step, fewest);
}
