/* doacross.h: loops whose iterations wait for earlier ones, by `ordered depend`.
 *
 * A chunk runs its iterations in order, so one count says how far it has come. Chunk n uses count
 * n mod the window, once the last to use it has ended. So the memory does not grow with the loop.
 */
#pragma once

#include "openmp/loop.h"

/* Once the loop has its chunks. Returns the size of the memory that it needs. */
size_t doacross_plan(struct member *member, const struct loop_request *request);

/* Use that memory. Only the member that has made it gives the nest's `counts`. */
void doacross_place(struct doacross *nest, void *memory, const loop_value *counts);

/* For the chunk that the member holds. */
void doacross_begin_chunk(struct member *member);
void doacross_end_chunk(struct member *member);
