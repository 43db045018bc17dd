#include "os/thread_key.h"

#include <pthread.h>

static void create(struct thread_key *key)
{
    pthread_key_t made;
    uint64_t none = 0;
    /* release: pairs with thread_key_set(), for the C library's record of the key. */
    if (pthread_key_create(&made, key->destructor) == 0 &&
        !CAS(key->plus_one, none, (uint64_t)made + 1, RELEASE))
        pthread_key_delete(made);
}

bool thread_key_set(struct thread_key *key, void *value)
{
    if (LOAD(key->plus_one, RELAXED) == 0) /* relaxed: it is read again */
        create(key);
    uint64_t plus_one = LOAD(key->plus_one, ACQUIRE);
    return plus_one != 0 && pthread_setspecific((pthread_key_t)(plus_one - 1), value) == 0;
}
