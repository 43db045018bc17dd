/* runs.cpp: runs a scenario on Relacy's threads, and prints the trace of a run that fails.
 *
 * Relacy would switch threads at every operation, and so almost never leave one behind for long.
 * Here each thread of each run draws its own mean time slice, and is sometimes held back,
 * above all on a few lines of the source that the run draws.
 */
#include "relacy.hpp"

#include <cinttypes>
#include <cstdio>

namespace model
{
namespace
{

constexpr unsigned max_steps = 200000;
constexpr unsigned snag_classes = 13;
constexpr size_t trace_size = 2048;

struct event {
    const site *where; /* NULL for a note */
    const void *address;
    uint64_t value;
    const char *outcome;
    unsigned thread;
};

struct runner {
    rl::thread_info_base *info; /* NULL until it starts */
    unsigned slice;
    const void *sleeps_on;
    rl::timestamp_t owed_fence[max_threads]; /* from barriers that came before its start */
};

const plan *current_plan;
uint64_t random_state;
uint64_t run_count;
unsigned step_count;
unsigned snag; /* in this run, threads are often held back on lines of this class */
runner runners[max_threads];
event trace[trace_size];
size_t event_count;
char verdict[512];

void merge_clock(rl::timestamp_t *into, const rl::timestamp_t *from)
{
    for (unsigned i = 0; i < max_threads; i++)
        into[i] = std::max(into[i], from[i]);
}

struct suite : rl::test_suite<suite, max_threads> {
    scenario *subject = nullptr;

    void before()
    {
        run_count++;
        step_count = 0;
        event_count = 0;
        for (runner &each : runners)
            each = {nullptr, 1U << random(7), nullptr, {}};
        snag = random(snag_classes);
        reset_memory();
        reset_total_order();
        reset_os();
        subject = current_plan->construct(allocate_block(current_plan->size));
    }

    void thread(unsigned index)
    {
        runners[index].info = &self();
        merge_clock(self().acq_rel_order_, runners[index].owed_fence);
        if (index < current_plan->threads)
            subject->thread(index);
    }

    void after()
    {
        subject->after();
        subject->~scenario();
        free_block(subject);
        check_for_leaks();
    }
};

void print_trace()
{
    for (size_t i = event_count - std::min(event_count, trace_size); i < event_count; i++) {
        const event &e = trace[i % trace_size];
        std::fprintf(stderr, "%*s[%u] ", static_cast<int>(e.thread * 4), "", e.thread);
        if (e.where)
            std::fprintf(stderr, "%s:%d %s @%p ", e.where->function, e.where->line, e.where->text,
                         e.address);
        std::fprintf(stderr, "%s %#" PRIx64 "\n", e.outcome, e.value);
    }
}

void count_step()
{
    if (++step_count > max_steps)
        fail("livelock");
}

void hold_back(unsigned turns)
{
    for (; turns > 0; turns--)
        rl::ctx().sched();
    resume_thread_locals();
}

} // namespace

unsigned random(unsigned bound)
{
    /* Knuth's generator for MMIX. Relacy's own is too weak, and cannot be seeded. */
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return static_cast<unsigned>((random_state >> 32) * bound >> 32);
}

unsigned thread_index()
{
    return static_cast<unsigned>(self().index_);
}

void step()
{
    count_step();
    if (random(runners[thread_index()].slice) != 0)
        return;
    hold_back(random(8) == 0 ? 1 + random(24) : 1);
}

void step_at(const site &where)
{
    if (static_cast<unsigned>(where.line) % snag_classes == snag && random(2) == 0)
        hold_back(1 + random(2U << random(6)));
    step();
}

void yield()
{
    count_step();
    rl::ctx().yield(1, RL_INFO);
    resume_thread_locals();
}

bool sleep(const void *key, bool timed)
{
    note("sleeps");
    runners[thread_index()].sleeps_on = key;
    rl::ctx().park_current_thread(timed, false, false, RL_INFO);
    resume_thread_locals();
    bool woken = runners[thread_index()].sleeps_on == nullptr;
    runners[thread_index()].sleeps_on = nullptr;
    return woken;
}

void wake(const void *key)
{
    for (unsigned i = 0; i < max_threads; i++) {
        if (runners[i].sleeps_on == key) {
            runners[i].sleeps_on = nullptr;
            rl::ctx().unpark_thread(static_cast<rl::thread_id_t>(i), false, RL_INFO);
        }
    }
}

/* Relacy's system-wide fence also orders the other threads with each other, and all at one instant.
 * The kernel promises neither. */
void fence_with_each_thread()
{
    rl::timestamp_t on_entry[max_threads];
    std::copy_n(self().acq_rel_order_, max_threads, on_entry);
    unsigned first = random(max_threads);
    for (unsigned i = 0; i < max_threads; i++) {
        runner &other = runners[(first + i) % max_threads];
        step();
        merge_clock(other.info ? other.info->acq_rel_order_ : other.owed_fence, on_entry);
        if (other.info)
            merge_clock(self().acq_rel_order_, other.info->acq_rel_order_);
    }
}

void record(const site &where, const void *address, uint64_t value, const char *outcome)
{
    trace[event_count++ % trace_size] = {&where, address, value, outcome, thread_index()};
}

void note(const char *what, uint64_t value)
{
    trace[event_count++ % trace_size] = {nullptr, nullptr, value, what, thread_index()};
}

void fail(const char *what, const char *file, int line)
{
    std::snprintf(verdict, sizeof verdict, "thread %u, %s:%d: %s", thread_index(), file, line,
                  what);
    rl::ctx().fail_test("", rl::test_result_user_assert_failed, RL_INFO);
    std::abort();
}

bool explore(const plan &entry, uint64_t runs, uint64_t seed)
{
    current_plan = &entry;
    random_state = seed;
    run_count = 0;
    verdict[0] = '\0';

    std::ostream silence(nullptr);
    rl::test_params params;
    params.iteration_count = runs;
    params.execution_depth_limit = UINT32_MAX;
    params.output_stream = params.progress_stream = &silence;
    rl::test_result_e result =
        rl::run_test<suite, rl::random_scheduler<max_threads>>(params, silence, false);
    if (result == rl::test_result_success)
        return true;
    print_trace();
    std::fprintf(stderr, "%s, run %" PRIu64 ": %s\n", entry.name, run_count,
                 verdict[0] ? verdict : rl::test_result_str(result));
    return false;
}

} // namespace model
