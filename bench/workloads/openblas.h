/* openblas.h: the serial build of OpenBLAS, made safe to call from several threads.
 *
 * It is loaded on demand and by its path, so that other workloads do not carry it, and so that a
 * threaded build cannot take its place. Matrices are square, by columns, and lower triangular.
 */
#ifndef BENCH_OPENBLAS_H
#define BENCH_OPENBLAS_H

#include <stdbool.h>

bool openblas_is_installed(void);
/* Before any of the rest. */
void openblas_load(void);

/* a becomes its Cholesky factor. */
void openblas_potrf(int side, double *a);
/* b = b * inverse(transpose(a)). */
void openblas_trsm(int side, const double *a, double *b);
/* c -= a * transpose(a). */
void openblas_syrk(int side, const double *a, double *c);
/* c -= a * transpose(b), in full. */
void openblas_gemm(int side, const double *a, const double *b, double *c);

#endif
