/* openmp.c: an OpenMP program, or a module, that says which runtime it is on. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdio.h>

int omp_get_num_threads(void);

int main(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum += omp_get_num_threads();

    Dl_info runtime;
    if (!dladdr(__extension__(void *) omp_get_num_threads, &runtime))
        return 1;
    void *library = dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    printf("%d on %s\n", sum, library && dlsym(library, "skua_version") ? "Skua" : "another");
    return fflush(stdout);
}
