#include "workloads/openblas.h"

#include "../../examples/serial_openblas.h"
#include "harness/support.h"

#include <dlfcn.h>
#include <string.h>

typedef const char *flag;
typedef const int *integer;
typedef const double *input;

static struct {
    int (*get_parallel)(void);
    void (*potrf)(flag, integer, double *, integer, int *);
    void (*trsm)(flag, flag, flag, flag, integer, integer, input, input, integer, double *,
                 integer);
    void (*syrk)(flag, flag, integer, integer, input, input, integer, input, double *, integer);
    void (*gemm)(flag, flag, integer, integer, integer, input, input, integer, input, integer,
                 input, double *, integer);
} blas;

static const double one = 1;
static const double minus_one = -1;

/* Loading */

bool openblas_is_installed(void)
{
    return OPENBLAS_PATH[0] != '\0';
}

static void look_up(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    if (!address)
        fail("%s has no %s", OPENBLAS_PATH, name);
    memcpy(function, &address, sizeof address);
}

void openblas_load(void)
{
    /* Global, so that serial_openblas.h finds the functions that it stands in for. */
    void *library = dlopen(OPENBLAS_PATH, RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        fail("cannot load %s", OPENBLAS_PATH);
    look_up(library, "openblas_get_parallel", &blas.get_parallel);
    look_up(library, "dpotrf_", &blas.potrf);
    look_up(library, "dtrsm_", &blas.trsm);
    look_up(library, "dsyrk_", &blas.syrk);
    look_up(library, "dgemm_", &blas.gemm);
    if (blas.get_parallel() != 0)
        fail("%s starts threads of its own", OPENBLAS_PATH);
}

/* Kernels */

void openblas_potrf(int side, double *a)
{
    int failed_at = 0;
    blas.potrf("L", &side, a, &side, &failed_at);
    if (failed_at != 0)
        fail("the matrix is not positive definite");
}

void openblas_trsm(int side, const double *a, double *b)
{
    blas.trsm("R", "L", "T", "N", &side, &side, &one, a, &side, b, &side);
}

void openblas_syrk(int side, const double *a, double *c)
{
    blas.syrk("L", "N", &side, &side, &minus_one, a, &side, &one, c, &side);
}

void openblas_gemm(int side, const double *a, const double *b, double *c)
{
    blas.gemm("N", "T", &side, &side, &side, &minus_one, a, &side, b, &side, &one, c, &side);
}
