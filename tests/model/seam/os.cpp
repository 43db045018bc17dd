/* os.cpp: src/os for the models. Each function orders no more memory than the real one promises. */
#include "../seam.hpp"
#include "engine.hpp"

#include "os/hazard.c"

extern "C" {
#include "os/thread_exit.h"
}

namespace model
{

system_settings os;

namespace
{

struct reader {
    unsigned depth;
    ATOMIC(unsigned) phase; /* odd inside a read section */
} readers[max_threads];

unsigned &lock_word(pthread_mutex_t *mutex)
{
    return *reinterpret_cast<unsigned *>(mutex);
}

} // namespace

void reset_os()
{
    os = {};
    for (reader &each : readers)
        each = {};
}

bool membarrier(const site &where)
{
    note("membarrier", os.has_membarrier);
    if (!os.has_membarrier)
        return false;
    if (where.strength != RELAXED)
        fence_with_each_thread();
    return true;
}

int lock(pthread_mutex_t *mutex)
{
    while (EXCHANGE(lock_word(mutex), 1, ACQUIRE))
        sleep(mutex);
    return 0;
}

int unlock(pthread_mutex_t *mutex)
{
    STORE(lock_word(mutex), 0, RELEASE);
    wake(mutex);
    return 0;
}

} // namespace model

void barrier_setup(void)
{
}

bool barrier_available(void)
{
    return model::os.has_membarrier;
}

int64_t clock_now(void)
{
    return model::os.now;
}

void *memory_lines(size_t size)
{
    unsigned odds = model::os.allocation_fails_one_in;
    return odds && model::random(odds) == 0 ? nullptr : model::allocate_block(size);
}

void thread_pause(void)
{
    model::yield();
}

void thread_yield(void)
{
    model::yield();
}

void backoff_wait(struct backoff *)
{
    model::yield();
}

int thread_cpu(void)
{
    return static_cast<int>(model::random(2));
}

unsigned thread_node(void)
{
    return model::random(8) == 0;
}

uint32_t event_count_epoch(const struct event_count *event_count)
{
    return LOAD(event_count->count.counter, ACQUIRE);
}

bool event_count_wait(struct event_count *event_count, uint32_t epoch, int64_t deadline)
{
    while (event_count_epoch(event_count) == epoch) {
        if (event_count->count.counter != epoch) { /* the kernel sees the newest value */
            model::yield();
        } else if (!model::sleep(event_count, deadline != NEVER)) {
            model::os.now = deadline > model::os.now ? deadline : model::os.now;
            return false;
        }
    }
    return true;
}

void event_count_notify(struct event_count *event_count)
{
    FETCH_ADD(event_count->count.counter, 1, RELEASE);
    model::wake(event_count);
    (void)LOAD(event_count->count.counter, RELAXED); /* the event count must outlive its ringers */
}

void rcu_enter(void)
{
    model::reader &reader = model::readers[model::thread_index()];
    if (reader.depth++ == 0)
        STORE(reader.phase, reader.phase + 1, RELEASE);
}

void rcu_leave(void)
{
    model::reader &reader = model::readers[model::thread_index()];
    if (--reader.depth == 0)
        STORE(reader.phase, reader.phase + 1, RELEASE);
}

void rcu_mark_worker(void)
{
}

void thread_exit_begin(struct thread_exit *)
{
}

bool thread_exit_await_detached(struct thread_exit *)
{
    return false;
}

void rcu_wait_for_readers(void)
{
    model::fence_with_each_thread();
    for (model::reader &reader : model::readers) {
        unsigned phase = LOAD(reader.phase, ACQUIRE);
        while (phase % 2 == 1 && LOAD(reader.phase, ACQUIRE) == phase)
            model::yield();
    }
}
