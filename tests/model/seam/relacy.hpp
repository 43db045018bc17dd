/* relacy.hpp: Relacy without the macros that replace libc, and the state of the current run.
 *
 * Relacy replaces operator new during a run, so the files that include this allocate nothing.
 */
#ifndef MODEL_RELACY_HPP
#define MODEL_RELACY_HPP

#include "engine.hpp"

/* Relacy's headers need this order. */
/* clang-format off */
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/atomic.hpp>
#include <relacy/var.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/stdlib/event.hpp>
/* clang-format on */

namespace model
{

inline rl::thread_info_base &self()
{
    return *rl::ctx().threadx_;
}

/* Add an operation to the trace. */
void record(const site &where, const void *address, uint64_t value, const char *outcome);

/* step(), before the operation at `where`. */
void step_at(const site &where);

/* The order of seq_cst operations. A store's rank is its place among the stores, from 1. */
unsigned total_order_append();
void total_order_follow(unsigned rank);
unsigned total_order_horizon(); /* the last store that this thread's next load must follow */
void reset_total_order();

void reset_memory();
void check_for_leaks();

} // namespace model

#endif
