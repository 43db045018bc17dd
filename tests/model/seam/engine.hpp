/* engine.hpp: what the parts of the checker ask of each other. */
#ifndef MODEL_ENGINE_HPP
#define MODEL_ENGINE_HPP

#include "model.hpp"

namespace model
{

/* False, after printing the trace, if one of the runs failed. */
bool explore(const plan &entry, uint64_t runs, uint64_t seed);

/* A fence between the caller and each other thread in turn, as membarrier gives. */
void fence_with_each_thread();

void reset_os();

/* After every point at which another thread may have run. */
void resume_thread_locals();

} // namespace model

#endif
