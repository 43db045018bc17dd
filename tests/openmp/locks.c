/* locks.c: locks, nest locks, critical sections and atomic updates. */
#include "harness.h"

#include "hostile/child.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Now and then it lets others run in the middle. */
static void add_one(long *count)
{
    long before = *count;
    if (before % 512 == 0)
        sched_yield();
    *(volatile long *)count = before + 1;
}

static void each_kind_excludes(void)
{
    long rounds = (long)test_size(10000, 1000000);
    long counts[4] = {0};
    long double wide = 0;
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel for
    for (long i = 0; i < rounds; i++) {
        if (i % 2 == 0 || !omp_test_lock(&lock))
            omp_set_lock(&lock);
        add_one(&counts[0]);
        omp_unset_lock(&lock);

        omp_set_nest_lock(&nest);
        CHECK(omp_test_nest_lock(&nest) == 2);
        omp_unset_nest_lock(&nest);
        add_one(&counts[1]);
        omp_unset_nest_lock(&nest);
#pragma omp critical(named)
        {
            add_one(&counts[2]);
#pragma omp critical
            add_one(&counts[3]);
        }
#pragma omp atomic
        wide += 1;
    }
    for (int i = 0; i < 4; i++)
        CHECK(counts[i] == rounds);
    CHECK((long)wide == rounds);
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
}

static bool is_asleep(long thread)
{
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/self/task/%ld/stat", thread);
    FILE *file = fopen(text, "re");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strstr(text, ") S ");
}

enum {
    WAITERS = 5
};

static omp_lock_t awaited;

static void take_what_others_slept_for(void)
{
    omp_unset_lock(&awaited);
    CHECK(omp_test_lock(&awaited));
}

static void waiters_sleep_and_all_get_their_turn(void)
{
    atomic_long waiters[1 + WAITERS] = {0};
    int turns = 0;
    omp_init_lock(&awaited);
#pragma omp parallel num_threads(1 + WAITERS)
    {
        int me = omp_get_thread_num();
        if (me == 0)
            omp_set_lock(&awaited);
#pragma omp barrier
        if (me == 0) {
            for (int i = 1; i <= WAITERS; i++)
                POLL_UNTIL(waiters[i] != 0 && is_asleep(waiters[i]));
            CHECK(turns == 0);
            child_must_pass(take_what_others_slept_for);
        } else {
            waiters[me] = syscall(SYS_gettid);
            omp_set_lock(&awaited);
            turns++;
        }
        omp_unset_lock(&awaited);
    }
    CHECK(turns == WAITERS);
}

/* Under a sanitizer, this shows that a release does not touch the lock once it is free. */
static void the_last_holder_may_free_a_lock(void)
{
    struct counted {
        omp_lock_t lock;
        int users;
    } * objects[500];
    for (int i = 0; i < 500; i++) {
        objects[i] = malloc(sizeof **objects);
        CHECK(objects[i]);
        omp_init_lock(&objects[i]->lock);
        objects[i]->users = 0;
    }
    atomic_int freed = 0;
#pragma omp parallel
    for (int i = 0; i < 500; i++) {
        omp_set_lock(&objects[i]->lock);
        bool is_last = ++objects[i]->users == omp_get_num_threads();
        omp_unset_lock(&objects[i]->lock);
        if (is_last) {
            omp_destroy_lock(&objects[i]->lock);
            free(objects[i]);
            freed++;
        }
    }
    CHECK(freed == 500);
}

static void a_nest_lock_belongs_to_a_task(void)
{
    omp_nest_lock_t nest;
    omp_init_nest_lock(&nest);
    omp_set_nest_lock(&nest);
#pragma omp parallel
    CHECK(omp_test_nest_lock(&nest) == 0);
    omp_unset_nest_lock(&nest);
    omp_destroy_nest_lock(&nest);
}

#ifdef __GLIBC__
__asm__(".symver old_init, omp_init_nest_lock@OMP_1.0\n"
        ".symver old_test, omp_test_nest_lock@OMP_1.0\n"
        ".symver old_unset, omp_unset_nest_lock@OMP_1.0\n"
        ".symver old_destroy, omp_destroy_nest_lock@OMP_1.0");
void old_init(int *lock);
int old_test(int *lock);
void old_unset(int *lock);
void old_destroy(int *lock);

static void an_old_nest_lock_has_8_bytes_and_belongs_to_a_thread(void)
{
    int words[4] = {-1, 0, 0, -1};
    old_init(&words[1]);
    CHECK(old_test(&words[1]) == 1);
#pragma omp parallel
    CHECK(old_test(&words[1]) == (omp_get_thread_num() == 0 ? 2 : 0));
    old_unset(&words[1]);
    old_unset(&words[1]);
    old_destroy(&words[1]);
    CHECK(words[0] == -1 && words[3] == -1);
}
#endif

static long double total;

static void update_total(void)
{
#pragma omp atomic
    total += 1;
}

static void a_fork_never_splits_an_atomic_update(void)
{
    atomic_bool is_over = false;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (size_t i = test_size(10, 300); i > 0; i--)
            child_must_pass(update_total);
        is_over = true;
    } else {
        while (!is_over)
            update_total();
    }
}

int main(void)
{
    RUN(each_kind_excludes);
    RUN(waiters_sleep_and_all_get_their_turn);
    RUN(the_last_holder_may_free_a_lock);
    RUN(a_nest_lock_belongs_to_a_task);
#ifdef __GLIBC__
    RUN(an_old_nest_lock_has_8_bytes_and_belongs_to_a_thread);
#endif
    RUN(a_fork_never_splits_an_atomic_update);
}
