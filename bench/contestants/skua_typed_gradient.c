#include "contestants/skua_typed_gradient.h"

SKUA_SUM(double, begin, i, (double *restrict, x)(double *restrict, r)(double *restrict, p))
{
    double b = first_value(i);
    x[i] = 0;
    r[i] = p[i] = b;
    return b * b;
}

double typed_gradient_start(skua_pool *pool, const struct gradient *g)
{
    return begin(pool, 0, g->side * g->side, g->x, g->r, g->p);
}

SKUA_SUM(double, apply, i, (double *restrict, q)(const double *, p)(size_t, side))
{
    const double *at = p + i;
    q[i] = 4 * *at - (at[-1] + at[1]) - (*(at - side) + at[side]);
    return *at * q[i];
}

SKUA_SUM(double, move, i,
         (double *restrict, x)(double *restrict, r)(const double *, p)(const double *, q)(double,
                                                                                          alpha))
{
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    return r[i] * r[i];
}

SKUA_FOR(turn, i, (double *restrict, p)(const double *, r)(double, beta))
{
    p[i] = r[i] + beta * p[i];
}

double typed_gradient_step(skua_pool *pool, const struct gradient *g, double residual)
{
    size_t unknowns = g->side * g->side;
    double alpha = residual / apply(pool, 0, unknowns, g->q, g->p, g->side);
    double next = move(pool, 0, unknowns, g->x, g->r, g->p, g->q, alpha);
    turn(pool, 0, unknowns, g->p, g->r, next / residual);
    return next;
}
