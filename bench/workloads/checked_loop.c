#include "workloads/checked_loop.h"

#include <stdlib.h>

struct checked_loop checked_loop_create(const struct contestant *contestant, size_t count,
                                        range_fn *body, const void *input)
{
    struct loop_data data = {input, allocate(count, sizeof *data.totals)};
    return (struct checked_loop){contestant, body, count, 0, data};
}

void checked_loop_pass(void *loop)
{
    struct checked_loop *self = loop;
    self->contestant->loop(self->count, self->body, &self->data);
    self->passes++;
}

void checked_loop_finish(struct checked_loop *loop)
{
    struct loop_data once = {loop->data.input, allocate(loop->count, sizeof *once.totals)};
    loop->body(0, loop->count, &once);
    for (size_t i = 0; i < loop->count; i++)
        if (loop->data.totals[i] != once.totals[i] * loop->passes)
            fail("item %zu was not visited exactly once in each loop", i);
    free(once.totals);
    free(loop->data.totals);
}

struct sample checked_loop_time(struct checked_loop *loop, const struct trial *trial,
                                int64_t unit_ns)
{
    struct sample sample = time_steps(trial, checked_loop_pass, loop, unit_ns);
    checked_loop_finish(loop);
    return sample;
}
