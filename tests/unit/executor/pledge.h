/* pledge.h: what the tests of composed futures share. A failure aborts the test. */
#ifndef EXECUTOR_PLEDGE_H
#define EXECUTOR_PLEDGE_H

#include "probe.h"

/* A promise and its future. */
struct pledge {
    skua_promise *promise;
    skua_future *future;
};

struct pledge make_pledge(skua_pool *pool);

/* Settle it with no result, which must succeed. */
void keep(struct pledge pledge, int code);

void release_pledge(struct pledge pledge);

/* A job that settles a promise. */
int keep_promise(void *promise);

/* These must succeed. */
skua_future *all_of(skua_future *const *futures, size_t count);
skua_future *any_of(skua_future *const *futures, size_t count);
skua_future *submitted(skua_pool *pool, int (*fn)(void *), void *arg);
skua_future *after(skua_future *leader, skua_pool *pool, int (*fn)(void *), void *arg);

#define COUNT_OF(futures) (sizeof(futures) / sizeof(skua_future *))
#define LIST(...) (skua_future *[]){__VA_ARGS__}, COUNT_OF(((skua_future *[]){__VA_ARGS__}))
#define ALL(...) all_of(LIST(__VA_ARGS__))
#define ANY(...) any_of(LIST(__VA_ARGS__))
#define RELEASE_EACH(...) release_each(LIST(__VA_ARGS__))

void release_each(skua_future *const *futures, size_t count);

/* Wait for it, which must report this. */
void check_outcome(skua_future *future, skua_status status, int code);

bool is_pending(skua_future *future);

/* A pool of one thread whose failure handler adds up the codes in `unread`. */
skua_pool *open_listening_pool(void);
extern atomic_int unread;

/* A destructor for a result that is an atomic_uint: it adds one. */
void count_destruction(void *count);

#endif
