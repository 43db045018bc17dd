/* skua_typed_gradient.h: conjugate gradient in typed loops, compiled as the solvers' kernels are.
 */
#ifndef BENCH_SKUA_TYPED_GRADIENT_H
#define BENCH_SKUA_TYPED_GRADIENT_H

#include "workloads/solver_kernels.h"

#include <skua.h>

/* Both give the squared residual. */
double typed_gradient_start(skua_pool *pool, const struct gradient *g);
double typed_gradient_step(skua_pool *pool, const struct gradient *g, double residual);

#endif
