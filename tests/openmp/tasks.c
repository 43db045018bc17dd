/* tasks.c: tasks, their data and their waits. task_programs.c has the random programs. */
#include "harness.h"

#include "hostile/child.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"

#include <malloc.h>
#include <omp.h>
#include <stdalign.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>

/* gcc 12 has no words for these. */
int omp_in_explicit_task(void);
void GOMP_taskwait_depend_nowait(void **depend);
void GOMP_task(void (*fn)(void *), void *data, void (*copy)(void *, void *), long size,
               long alignment, _Bool may_defer, unsigned flags, void **depend, int priority,
               void *event);

#define COUNT(counter) __atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)
#define PEEK(counter) __atomic_load_n(&(counter), __ATOMIC_RELAXED)

static long fib(int n)
{
    long a = n;
    long b = 0;
    if (n >= 2) {
#pragma omp task shared(a) untied
        a = fib(n - 1);
#pragma omp task shared(b) mergeable final(n < 5)
        b = fib(n - 2);
#pragma omp taskwait
    }
    return a + b;
}

static void a_recursion_gives_its_result_inside_a_region_or_not(void)
{
    CHECK(fib(15) == 610);
#pragma omp parallel
    CHECK(fib(18) == 2584);
}

static void data_of_any_size_and_alignment_are_copied(void)
{
#pragma omp parallel
    for (int i = 0; i < 300; i++) {
        char small = (char)i;
        alignas(64) int line = i;
        alignas(512) int page = i;
        int large[100] = {[99] = i};
        int huge[2000] = {[1999] = i};
#pragma omp task firstprivate(small)
        CHECK(small == (char)i);
#pragma omp task firstprivate(line, large)
        CHECK(line == i && large[99] == i);
#pragma omp task firstprivate(page)
        CHECK(page == i);
#pragma omp task firstprivate(huge) if (i % 2)
        CHECK(huge[1999]++ == i);
        CHECK(huge[1999] == i);
        small = 0;
        line = page = large[99] = huge[1999] = -1;
    }
}

static void a_task_has_its_own_settings_and_knows_what_it_is(void)
{
#pragma omp parallel
    {
        CHECK(!omp_in_explicit_task() && !omp_in_final());
        omp_set_num_threads(5);
#pragma omp task
        {
            CHECK(omp_in_explicit_task() && !omp_in_final() && omp_get_max_threads() == 5);
            omp_set_num_threads(6);
        }
        omp_set_num_threads(7);
#pragma omp task final(1)
        {
            int has_run = 0;
#pragma omp task shared(has_run)
            has_run = omp_in_final();
            CHECK(has_run);
        }
#pragma omp taskwait
        CHECK(omp_get_max_threads() == 7);
    }
}

static void every_member_takes_a_task_from_a_maker_that_is_busy(void)
{
    for (int round = 0; round < 20; round++) {
        struct gate gate = GATE_INIT;
#pragma omp parallel
#pragma omp single
        {
            size_t size = (size_t)omp_get_num_threads();
            for (size_t i = 1; i < size; i++) {
#pragma omp task
                gate_meet(&gate, size);
            }
            gate_meet(&gate, size);
        }
    }
}

/* Only the member that is in the taskwait is free to run the grandchild. */
static void a_waiter_steals_a_descendant(void)
{
    struct gate child = GATE_INIT;
    struct gate grandchild = GATE_INIT;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
    {
#pragma omp task
        {
            gate_open(&child);
#pragma omp task
            gate_open(&grandchild);
            gate_wait(&grandchild);
        }
        gate_wait(&child);
#pragma omp taskwait
    }
}

/* The thief's batch has tasks that need the lock, then the child, and then tasks that the waiter
 * cannot tell are its descendants. */
static void a_thief_does_not_bury_the_child_of_a_task_that_holds_a_lock(void)
{
    struct gate made = GATE_INIT;
    struct gate stolen = GATE_INIT;
    omp_lock_t lock;
    omp_init_lock(&lock);
    int count = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        gate_wait(&made);
    } else {
#pragma omp task
        {
            gate_open(&stolen);
            omp_set_lock(&lock);
            omp_unset_lock(&lock);
        }
#pragma omp task if (0)
        {
            omp_set_lock(&lock);
#pragma omp task
            COUNT(count);
#pragma omp task if (0)
            for (int i = 0; i < 300; i++) {
#pragma omp task
                if (omp_get_thread_num() == 1)
                    gate_open(&stolen);
            }
            gate_open(&made);
            gate_wait(&stolen);
#pragma omp taskwait
            CHECK(count == 1);
            omp_unset_lock(&lock);
        }
    }
    omp_destroy_lock(&lock);
}

/* The steps of the next test, in order. */
struct steps {
    struct gate began, stolen, stolen_back, stolen_again, child_ended, may_end, ended, left;
};

/* Leave an orphan in this thread's deque, of a task that it has stolen back, and whose trail has
 * gone stale. The other thread is then kept until `left`. */
static void leave_an_untraceable_orphan(struct steps *steps)
{
#pragma omp task if (0)
    {
#pragma omp task
        {
            gate_open(&steps->stolen_back);
#pragma omp task
            {
                gate_open(&steps->stolen_again);
                gate_wait(&steps->child_ended);
#pragma omp task
                gate_arrive(&steps->left);
            }
            gate_wait(&steps->stolen_again);
#pragma omp task
            {
                gate_open(&steps->child_ended);
                gate_wait(&steps->left);
            }
        }
        gate_wait(&steps->stolen_back);
#pragma omp taskwait
    }
#pragma omp task if (0)
    gate_arrive(&steps->left); /* in the same record */
}

static void hold_a_lock_across_two_children(struct steps *steps, omp_lock_t *lock)
{
    int count = 0;
    omp_set_lock(lock);
    gate_meet(&steps->began, 3);
#pragma omp task depend(out : count)
    {
        gate_open(&steps->stolen);
        leave_an_untraceable_orphan(steps);
        gate_open(&steps->may_end);
        gate_wait(&steps->ended);
    }
#pragma omp task depend(inout : count) shared(count)
    count++;
    gate_wait(&steps->stolen);
#pragma omp taskwait
    CHECK(count == 1);
    omp_unset_lock(lock);
}

/* Thread 0 steals the first child, and its own wait ends as that makes the second one ready. */
static void a_waiter_that_goes_on_does_not_bury_the_child_of_a_task_that_holds_a_lock(void)
{
    struct steps steps = {GATE_INIT, GATE_INIT, GATE_INIT, GATE_INIT,
                          GATE_INIT, GATE_INIT, GATE_INIT, GATE_INIT};
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(3)
#pragma omp masked
    {
#pragma omp task
#pragma omp task
        hold_a_lock_across_two_children(&steps, &lock);
#pragma omp task
        {
            gate_meet(&steps.began, 3);
            gate_wait(&steps.may_end);
#pragma omp task
            {
                gate_open(&steps.ended);
                omp_set_lock(&lock);
                omp_unset_lock(&lock);
            }
        }
        gate_meet(&steps.began, 3);
#pragma omp taskwait
        gate_open(&steps.left);
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

static void a_team_of_one_defers_its_tasks_and_runs_the_newest_first(void)
{
    int digits = 0;
#pragma omp parallel num_threads(1)
    {
        for (int i = 1; i <= 3; i++) {
#pragma omp task
            digits = 10 * digits + i;
        }
        CHECK(digits == 0);
    }
    CHECK(digits == 321);
}

static void taskwait_does_not_wait_for_a_grandchild(void)
{
    omp_event_handle_t event = 0;
    int has_followed = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task
        {
            omp_event_handle_t own = 0;
#pragma omp task detach(own) depend(out : has_followed)
            CHECK(own != 0);
#pragma omp task depend(in : has_followed)
            COUNT(has_followed);
            event = own;
        }
#pragma omp taskwait
        CHECK(PEEK(has_followed) == 0);
        omp_fulfill_event(event);
    }
    CHECK(has_followed == 1);
}

/* --- Bounds --- */

static size_t bytes_in_use(void)
{
#ifdef __GLIBC__
    struct mallinfo2 now = mallinfo2();
    return now.uordblks + now.hblkhd;
#else
    return 0;
#endif
}

#define BOUND ((size_t)24 << 20)

static long links;

static void link_on(long left)
{
    links++;
    if (left > 0) {
#pragma omp task
        link_on(left - 1);
    }
}

static void a_chain_of_tasks_that_do_not_wait_takes_bounded_memory_and_stack(void)
{
    long length = (long)test_size(300000, 100000000);
    size_t before = bytes_in_use();
    link_on(length);
    CHECK(links == length + 1);
#pragma omp parallel
#pragma omp single
    link_on(length);
    CHECK(links == 2 * (length + 1) && bytes_in_use() < before + BOUND);
}

static void link_on_and_yield(long left)
{
    COUNT(links);
    if (left > 0) {
#pragma omp task
        link_on_and_yield(left - 1);
#pragma omp taskyield
    }
}

static void a_chain_of_tasks_that_yield_takes_bounded_stack(void)
{
    links = 0;
#pragma omp parallel num_threads(1)
    link_on_and_yield(200000);
    link_on_and_yield(200000);
    CHECK(links == 2 * 200001L);
}

static _Thread_local int nesting;

static void link_on_after_leaves(long left)
{
    CHECK(++nesting < 100);
    for (int i = 0; i < 300; i++) {
#pragma omp task
        COUNT(links);
    }
    if (left > 1) {
#pragma omp task
        link_on_after_leaves(left - 1);
    }
    nesting--;
}

static void a_chain_of_tasks_with_many_children_takes_bounded_stack(void)
{
    links = 0;
    link_on_after_leaves(300);
#pragma omp parallel num_threads(2)
#pragma omp single
    link_on_after_leaves(300);
    CHECK(links == 2L * 300 * 300);
}

static void make_leaves(int count)
{
    for (int i = 0; i < count; i++) {
#pragma omp task
        COUNT(links);
    }
}

static void link_on_among_leaves(long left)
{
    CHECK(++nesting < 200);
    make_leaves(300);
    if (left > 1) {
#pragma omp task
        link_on_among_leaves(left - 1);
    }
    make_leaves(100);
    nesting--;
}

static void a_chain_whose_links_are_not_the_last_children_takes_bounded_stack(void)
{
    links = 0;
    link_on_among_leaves(500);
#pragma omp parallel num_threads(2)
#pragma omp single
    link_on_among_leaves(500);
    CHECK(links == 2L * 500 * 400);
}

/* Deeper than tasks nest when they are run at once. */
#define DEEP 100

static void recurse(int depth)
{
    if (depth > 0) {
#pragma omp task
        recurse(depth - 1);
#pragma omp taskwait
    }
}

static void produce_recursions(long *ended)
{
    for (long i = 0; i < 5000; i++) {
#pragma omp task
        {
            recurse(DEEP);
            COUNT(*ended);
        }
        CHECK(i - PEEK(*ended) < 1000);
    }
}

static void produce_between_undeferred_tasks(long *ended)
{
    for (long i = 0; i < 5000; i++) {
#pragma omp task
        COUNT(*ended);
#pragma omp task if (0)
        recurse(1);
        CHECK(i - PEEK(*ended) < 1000);
    }
}

static void produce_between_taskgroups(long *ended)
{
    for (long i = 0; i < 5000; i++) {
#pragma omp task
        COUNT(*ended);
#pragma omp taskgroup
        {
#pragma omp task
            recurse(1);
        }
        CHECK(i - PEEK(*ended) < 1000);
    }
}

static void produce_at_depth(void (*produce)(long *), long *ended, int depth)
{
    if (depth > 0) {
#pragma omp task if (0)
        produce_at_depth(produce, ended, depth - 1);
    } else {
        produce(ended);
    }
}

static void produce_with_no_thief(void (*produce)(long *), int depth)
{
    struct gate produced = GATE_INIT;
    long ended = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        produce_at_depth(produce, &ended, depth);
        gate_open(&produced);
    } else {
        gate_wait(&produced);
    }
    CHECK(ended == 5000);
}

static void a_deep_recursion_does_not_let_a_producer_run_ahead(void)
{
    produce_with_no_thief(produce_recursions, 0);
    produce_with_no_thief(produce_recursions, 1);
    produce_with_no_thief(produce_between_undeferred_tasks, DEEP);
    produce_with_no_thief(produce_between_taskgroups, DEEP);
}

static void a_producer_does_not_run_far_ahead(void)
{
    long ended = 0;
    long chained = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (long i = 0; i < 50000; i++) {
#pragma omp task
            COUNT(ended);
            CHECK(i - PEEK(ended) < 1000);
        }
        for (long i = 0; i < 50000; i++) {
#pragma omp task depend(inout : chained)
            for (int64_t start = monotonic_ns(); monotonic_ns() < start + 300 || !COUNT(chained);)
                continue;
            CHECK(i - PEEK(chained) < 10000);
        }
#pragma omp taskwait
    } else {
        POLL_UNTIL(PEEK(chained) == 50000);
    }
}

/* --- Events --- */

struct fulfilment {
    omp_event_handle_t event;
    int value;
    struct gate has_run;
};

static void *fulfil(void *arg)
{
    struct fulfilment *fulfilment = arg;
    gate_wait(&fulfilment->has_run);
    fulfilment->value = 1;
    omp_fulfill_event(fulfilment->event);
    return NULL;
}

static void wait_for_another_thread(void)
{
    struct fulfilment fulfilment = {.has_run = GATE_INIT};
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : fulfilment) shared(fulfilment)
    gate_open(&fulfilment.has_run);
#pragma omp task depend(in : fulfilment) shared(fulfilment)
    CHECK(fulfilment.value++ == 1);
    fulfilment.event = event;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fulfil, &fulfilment) == 0);
#pragma omp taskwait
    CHECK(fulfilment.value == 2 && pthread_join(thread, NULL) == 0);
}

static void any_thread_may_fulfil_an_event(void)
{
    for (int round = 0; round < 20; round++) {
        wait_for_another_thread();
#pragma omp parallel
        wait_for_another_thread();
    }
}

static void a_producer_never_waits_for_an_event_of_its_own(void)
{
    int count = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : count)
        count++;
        for (int i = 0; i < 20000; i++) {
#pragma omp task depend(inout : count)
            count++;
        }
        omp_fulfill_event(event);
    }
    CHECK(count == 20001);
}

/* The other thread keeps the chain, so the producer has nothing to run and must wait. */
static void a_producer_keeps_pace_again_once_its_detached_task_has_ended(void)
{
    struct gate stolen = GATE_INIT;
    struct gate ahead = GATE_INIT;
    long chained = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : chained)
        CHECK(chained == 0);
        omp_fulfill_event(event);
#pragma omp task depend(inout : chained)
        {
            gate_open(&stolen);
            gate_wait(&ahead);
        }
        gate_wait(&stolen);
        for (long i = 0; i < 20000; i++) {
#pragma omp task depend(inout : chained)
            for (int64_t start = monotonic_ns(); monotonic_ns() < start + 3000 || !COUNT(chained);)
                continue;
            if (i == 1000)
                gate_open(&ahead);
            CHECK(i - PEEK(chained) < 10000);
        }
    }
}

static void detach_and_fulfil(int *count)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    COUNT(*count);
    omp_fulfill_event(event);
}

static void fulfilled_tasks_do_not_pile_up_while_the_team_is_busy(void)
{
    struct gate gate = GATE_INIT;
    size_t before = bytes_in_use();
    int count = 0;
#pragma omp parallel
    {
        for (int i = 0; i < 100000 && omp_get_thread_num() == 0; i++)
            detach_and_fulfil(&count);
        for (int i = 0; i < 100000 && omp_get_thread_num() == 0; i++) {
#pragma omp task
            detach_and_fulfil(&count);
        }
        gate_meet(&gate, (size_t)omp_get_num_threads());
    }
    CHECK(count == 200000 && bytes_in_use() < before + BOUND);
}

/* --- The dependences of later compilers, in their arrays --- */

#define WORD(number) ((void *)(uintptr_t)(number)) /* NOLINT(performance-no-int-to-ptr) */

static void submit(void (*fn)(void *), void *arg, void **depend)
{
    GOMP_task(fn, (void *)&arg, NULL, sizeof arg, alignof(void *), 1, 8, depend, 0, NULL);
}

static void double_both(void *data)
{
    int *pair = *(int **)data;
    pair[0] *= 2;
    pair[1] *= 2;
}

static void all_memory_is_ordered_with_every_dependence(void)
{
    int pair[2] = {0, 0};
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 2; i++) {
#pragma omp task depend(mutexinoutset : pair[i])
            pair[i]++;
        }
        submit(double_both, pair, (void *[]){WORD(1), WORD(1), NULL});
    }
    CHECK(pair[0] == 2046 && pair[1] == 2046);
}

static int meetings;

static void meet(void *data)
{
    gate_meet(*(struct gate **)data, 2);
    COUNT(meetings);
}

static void an_inoutset_runs_together_and_apart_from_readers(void)
{
    struct gate gate = GATE_INIT;
    int other = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        void *object[] = {&meetings, WORD(5)};
#pragma omp task depend(in : meetings)
        CHECK(meetings == 0);
        for (int i = 0; i < 2; i++)
            submit(meet, &gate, (void *[]){NULL, WORD(1), NULL, NULL, NULL, (void *)object});
        GOMP_taskwait_depend_nowait((void *[]){WORD(2), WORD(1), &other, &meetings});
#pragma omp task depend(in : other)
        CHECK(meetings == 2 && other == 0);
    }
}

/* --- Misuse --- */

static void fulfil_twice(void)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    omp_fulfill_event(event);
#pragma omp taskwait
    omp_fulfill_event(event);
}

static void use_a_destroyed_object(void)
{
    omp_depend_t object;
#pragma omp depobj(object) depend(in : links)
#pragma omp depobj(object) destroy
#pragma omp task depend(depobj : object)
    links++;
}

static void misuse_ends_the_program_with_a_message(void)
{
    struct ending twice = child_run(fulfil_twice);
    CHECK(WEXITSTATUS(twice.status) == 1 && strstr(twice.errors, "fulfilled already"));
    struct ending destroyed = child_run(use_a_destroyed_object);
    CHECK(WEXITSTATUS(destroyed.status) == 1 && strstr(destroyed.errors, "depend object"));
}

int main(void)
{
    RUN(misuse_ends_the_program_with_a_message);
    RUN(a_recursion_gives_its_result_inside_a_region_or_not);
    RUN(data_of_any_size_and_alignment_are_copied);
    RUN(a_task_has_its_own_settings_and_knows_what_it_is);
    RUN(every_member_takes_a_task_from_a_maker_that_is_busy);
    RUN(a_waiter_steals_a_descendant);
    RUN(a_thief_does_not_bury_the_child_of_a_task_that_holds_a_lock);
    RUN(a_waiter_that_goes_on_does_not_bury_the_child_of_a_task_that_holds_a_lock);
    RUN(a_team_of_one_defers_its_tasks_and_runs_the_newest_first);
    RUN(taskwait_does_not_wait_for_a_grandchild);
    RUN(a_chain_of_tasks_that_do_not_wait_takes_bounded_memory_and_stack);
    RUN(a_chain_of_tasks_that_yield_takes_bounded_stack);
    RUN(a_chain_of_tasks_with_many_children_takes_bounded_stack);
    RUN(a_chain_whose_links_are_not_the_last_children_takes_bounded_stack);
    RUN(a_deep_recursion_does_not_let_a_producer_run_ahead);
    RUN(a_producer_does_not_run_far_ahead);
    RUN(any_thread_may_fulfil_an_event);
    RUN(a_producer_never_waits_for_an_event_of_its_own);
    RUN(a_producer_keeps_pace_again_once_its_detached_task_has_ended);
    RUN(fulfilled_tasks_do_not_pile_up_while_the_team_is_busy);
    RUN(all_memory_is_ordered_with_every_dependence);
    RUN(an_inoutset_runs_together_and_apart_from_readers);
    return 0;
}
