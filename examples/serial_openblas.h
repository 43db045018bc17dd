/* serial_openblas.h: lets several threads call Debian's serial OpenBLAS. Include it in one file.
 *
 * That library is built without USE_LOCKING, so two threads can be given the same work buffer, and
 * then compute wrong results without any error. It gets its buffers through the dynamic linker, so
 * the two functions here take their place. They add the lock, and let each thread keep one buffer
 * so that it seldom needs the lock.
 *
 * The program must define _GNU_SOURCE, and link OpenBLAS as a shared library.
 */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

__attribute__((visibility("default"))) void *blas_memory_alloc(int position);
__attribute__((visibility("default"))) void blas_memory_free(void *buffer);

#define OPENBLAS_OWN(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

static pthread_mutex_t openblas_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local void *openblas_spare;

void *blas_memory_alloc(int position)
{
    void *buffer = openblas_spare;
    openblas_spare = NULL;
    if (!buffer) {
        pthread_mutex_lock(&openblas_lock);
        buffer = OPENBLAS_OWN(blas_memory_alloc)(position);
        pthread_mutex_unlock(&openblas_lock);
    }
    return buffer;
}

void blas_memory_free(void *buffer)
{
    if (!openblas_spare) {
        openblas_spare = buffer;
        return;
    }
    pthread_mutex_lock(&openblas_lock);
    OPENBLAS_OWN(blas_memory_free)(buffer);
    pthread_mutex_unlock(&openblas_lock);
}
