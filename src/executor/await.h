/* await.h: waiting for futures. skua/future.h declares the rest. */
#pragma once

#include "executor/future.h"

struct wait;

/* skua_wait_all(), up to a deadline. `owner` is as in struct wait. */
skua_status await_all(skua_future *const *futures, size_t count, int64_t deadline,
                      struct stop *owner);

/* Propose each of `futures` once, going round from `*next`, which stays at the chosen one. */
bool await_propose_any(struct wait *wait, skua_future *const *futures, size_t count, size_t *next,
                       struct parker *parker);

/* For reveal(): pass on those of `futures` that are pending. */
bool await_reveal_any(struct wait *searcher, skua_future *const *futures, size_t count,
                      struct parker *parker);
