/* sort.h: sorting by comparison, which chooses the inner loops and what they move. */
#pragma once

#include "algorithms/merge_sort.h"
#include "sched/sched.h"

/* An order for `count` elements, with the library's own inner loops. */
struct order order_for(skua_order_ by, size_t count);

/* For a caller that is in its pool already. */
void sort_elements(const struct order *order, char *items, size_t count);

/* `sched` may be NULL. So may `kernels`, for the library's own. */
void sort_run(struct sched *sched, char *items, size_t count, const skua_order_ *by,
              const skua_kernels_ *kernels);
