/* workloads.h: each call of fork/join, loops, groups and streams, in each way that it can grow. */
#ifndef HOST_WORKLOADS_H
#define HOST_WORKLOADS_H

#include <skua.h>

struct workload {
    const char *name;
    void (*run)(skua_pool *pool, size_t size); /* its work should be about linear in `size` */
    size_t usual_size;
};

/* Ends with a NULL name. Some need a stack of a few KiB for each unit of size. */
extern const struct workload workloads[];

void nest_groups(skua_pool *pool, size_t depth);

/* Call fn(pool, count) while that many groups are open, each of which has had a task. */
void with_open_groups(skua_pool *pool, size_t count, void (*fn)(skua_pool *pool, size_t count));

#endif
