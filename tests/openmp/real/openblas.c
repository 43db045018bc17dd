/* openblas.c: write a product of matrices and its LU factors, from OpenBLAS's OpenMP build, whose
 * threads spin on each other. */
#include "support/check.h"

#include <cblas.h>
#include <stdio.h>

enum {
    SIDE = 700,
    CELLS = SIDE * SIDE
};

void dgetrf_(int *rows, int *columns, double *matrix, int *stride, int *pivots, int *status);

int main(void)
{
    static double factor[CELLS];
    static double product[CELLS];
    static int pivots[SIDE];
    CHECK(openblas_get_parallel() == OPENBLAS_OPENMP);
    for (size_t i = 0; i < CELLS; i++)
        factor[i] = (double)(i * i % 1000003) / 1000003 - 0.5;
    for (int round = 0; round < 5; round++) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, factor, SIDE,
                    factor, SIDE, 1, product, SIDE);
        int side = SIDE;
        int status;
        dgetrf_(&side, &side, product, &side, pivots, &status);
        CHECK(status == 0);
    }
    CHECK(fwrite(product, sizeof product, 1, stdout) == 1);
}
