/* hpp.cpp: the C++ interface. */
extern "C" {
#include "support/check.h"
#include "support/gate.h"
#include "support/poll.h"
#include "support/rng.h"
}

#include <algorithm>
#include <array>
#include <criterion/criterion.h>
#include <skua.hpp>
#include <string>

namespace
{

using namespace std::chrono_literals;

/* Counts its live copies, so that a leak or a second destruction shows. */
struct tracked {
    static inline std::atomic<int> alive;
    std::unique_ptr<int> value;

    explicit tracked(int first = 0) : value(new int(first))
    {
        alive++;
    }

    tracked(const tracked &other) : tracked(*other.value)
    {
    }

    tracked &operator=(const tracked &other)
    {
        *value = *other.value;
        return *this;
    }

    ~tracked()
    {
        alive--;
    }
};

/* The number in the exception that fn() throws. */
template <class F> int thrown_by(F fn)
{
    try {
        fn();
    } catch (const tracked &exception) {
        return *exception.value;
    }
    FAIL("nothing was thrown");
}

template <class F> skua_status error_from(F fn)
{
    try {
        fn();
    } catch (const skua::error &error) {
        return error.status();
    }
    return SKUA_OK;
}

long fib(int n)
{
    if (n < 2)
        return n;
    auto [a, b] = skua::join([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
    return a + b;
}

} // namespace

Test(hpp, join_returns_both_results_whoever_computes_them)
{
    skua::pool pool(3);
    CHECK(fib(22) == 17711 && pool.run([] { return fib(24); }) == 46368);
    struct gate gate = GATE_INIT;
    pool.run([&] {
        auto [a, b] = skua::join([&] { return gate_meet(&gate, 2), std::make_unique<int>(1); },
                                 [&] { return gate_meet(&gate, 2), tracked(2); });
        CHECK(*a == 1 && *b.value == 2 && tracked::alive == 1);
    });
    int calls = 0;
    skua::join([] {}, [&] { return ++calls; });
    CHECK(calls == 1 && tracked::alive == 0);
}

Test(hpp, join_waits_for_a_stolen_side_and_throws_the_first_sides_exception)
{
    skua::pool pool(2);
    for (int throwers = 1; throwers <= 3; throwers++) {
        struct gate gate = GATE_INIT;
        std::atomic<int> ended{0};
        auto side = [&](int number) {
            gate_meet(&gate, 2);
            ended++;
            return throwers & number ? throw tracked(number) : tracked();
        };
        auto both = [&] { skua::join([&] { return side(1); }, [&] { return side(2); }); };
        CHECK(thrown_by([&] { pool.run(both); }) == (throwers == 2 ? 2 : 1));
        CHECK(ended == 2 && tracked::alive == 0);
    }
}

Test(hpp, join_skips_the_side_that_has_not_begun)
{
    skua_config config = skua_config_fixed(1);
    CHECK(skua_default_pool_configure(&config) == SKUA_OK);
    auto both = [] { skua::join([] { throw tracked(1); }, [] { FAIL("it ran"); }); };
    CHECK(thrown_by([&] { skua::pool(1).run(both); }) == 1);
    CHECK(thrown_by(both) == 1);
    CHECK(fib(10) == 55);
}

Test(hpp, a_loop_takes_indices_or_ranges)
{
    std::vector<int> counts(100000);
    skua::parallel_for(0, counts.size(), [&](size_t i) { counts[i]++; });
    skua::parallel_for(0, counts.size(), [&](auto i) noexcept { counts[i]++; });
    skua::parallel_for(0, counts.size(), [&](size_t first, size_t last) {
        std::for_each(&counts[first], &counts[first] + (last - first), [](int &n) { n++; });
    });
    skua::parallel_for(5, 2, [](size_t) { FAIL("it ran"); });
    CHECK(std::count(counts.begin(), counts.end(), 3) == 100000);
}

Test(hpp, an_exception_ends_a_loop_and_stops_its_running_bodies)
{
    skua::pool pool(2);
    struct gate gate = GATE_INIT;
    std::atomic<size_t> calls{0};
    auto body = [&](size_t i) {
        calls++;
        gate_meet(&gate, 2);
        if (i > 0)
            POLL_UNTIL(skua_stop_requested());
        throw tracked(int(i));
    };
    CHECK(thrown_by([&] { pool.run([&] { skua::parallel_for(0, 1000, body); }); }) == 0);
    CHECK(calls == 2 && tracked::alive == 0);
}

Test(hpp, reduce_keeps_the_order_of_any_kind_of_value)
{
    std::string expected;
    for (size_t i = 0; i < 20000; i++)
        expected += std::to_string(i);
    double bits = 0;
    for (size_t threads : {1, 2, 7}) {
        skua::pool(threads).run([&] {
            auto text = [](size_t i) { return std::to_string(i); };
            CHECK(skua::reduce(0, 20000, std::string(), text) == expected);
            CHECK(skua::reduce(3, 3, std::string("none"), text) == "none");
            double sum = skua::reduce(1, 1000000, 0.0, [](size_t i) { return 1.0 / double(i); });
            CHECK(sum > 14.39 && sum < 14.40 && (threads == 1 || sum == bits));
            bits = sum;
            auto last = [](size_t, size_t end, size_t) { return end; };
            auto larger = [](size_t a, size_t b) { return std::max(a, b); };
            CHECK(skua::reduce(0, 5000, size_t{0}, last, larger) == 5000);
        });
    }
}

Test(hpp, reduce_lets_combine_return_its_own_argument)
{
    using list = std::vector<size_t>;
    auto append = [](list &&a, const list &b) -> list && {
        a.insert(a.end(), b.begin(), b.end());
        return std::move(a);
    };
    auto one = [](size_t i) { return list{i}; };
    list all = skua::reduce(0, 1000, list(), one, append);
    CHECK(all.size() == 1000 && std::is_sorted(all.begin(), all.end()));

    auto add = [](size_t &&a, size_t &&b) -> size_t && { return std::move(a += b); };
    auto itself = [](size_t i) { return i; };
    CHECK(skua::reduce(0, 1000, size_t{0}, itself, add) == 499500);
}

Test(hpp, reduce_frees_its_values_wherever_an_exception_comes)
{
    struct rng rng = rng_seeded();
    skua::pool pool(3);
    for (int round = 0; round < 100; round++) {
        std::atomic<int> calls_left{int(rng_below(&rng, 3000))};
        auto add = [&](const tracked &a, const tracked &b) {
            return calls_left-- == 0 ? throw tracked(9) : tracked(*a.value + *b.value);
        };
        auto sum = [&] {
            skua::reduce(
                0, 3000, tracked(), [](size_t) { return tracked(1); }, add);
        };
        CHECK(thrown_by([&] { pool.run(sum); }) == 9 && tracked::alive == 0);
    }
}

template <class T, class Make> static void check_sort(size_t count, struct rng *rng, Make make)
{
    std::vector<T> items;
    for (size_t i = 0; i < count; i++)
        items.push_back(make(int(rng_below(rng, count / 4 + 1)), int(i)));
    auto less = [](const T &a, const T &b) { return a[0] < b[0]; };
    std::vector<T> original = items, expected = items;
    std::stable_sort(expected.begin(), expected.end(), less);
    skua::sort(items, less);
    CHECK(items == expected);
    if (count < 2)
        return;

    items = original;
    std::atomic<long> calls_left{long(rng_below(rng, count - 1))};
    auto throwing = [&](const T &a, const T &b) {
        return calls_left-- == 0 ? throw tracked(3) : less(a, b);
    };
    CHECK(thrown_by([&] { skua::sort(items, throwing); }) == 3);
    skua::sort(items);
    CHECK(items == expected);
}

Test(hpp, sort_is_stable_and_loses_nothing_to_an_exception)
{
    struct rng rng = rng_seeded();
    for (size_t count : {0, 1, 2, 50, 30000}) {
        check_sort<std::array<int, 2>>(count, &rng, [](int a, int b) { return std::array{a, b}; });
        check_sort<std::vector<int>>(count, &rng, [](int a, int b) { return std::vector{a, b}; });
    }
    int plain[] = {2, 3, 1};
    skua::sort(plain, std::greater<>());
    CHECK(plain[0] == 3 && plain[2] == 1);
}

Test(hpp, a_group_runs_small_large_and_owning_tasks)
{
    skua::pool pool(3);
    std::atomic<int> sum{0};
    std::string order;
    skua::group group(pool);
    for (int i = 0; i < 100; i++) {
        group.spawn([&] { group.spawn([&] { sum++; }); });
        group.spawn([&, many = std::array<int, 50>{1}] { sum += many[0]; });
        group.spawn([&, own = std::make_unique<tracked>(1)] { sum += *own->value; });
        group.spawn([&, text = std::to_string(i % 10)] { order += text; }, {skua::writes(order)});
    }
    group.spawn([&] { CHECK(order.size() == 100); }, std::vector{skua::reads(order)});
    CHECK(group.wait() && sum == 300 && tracked::alive == 0);
    CHECK(order.substr(88) == "890123456789");
}

Test(hpp, a_groups_first_exception_skips_and_destroys_the_rest)
{
    skua::pool pool(2);
    skua::group group(pool);
    int key;
    group.spawn([] { throw tracked(4); }, {skua::writes(key)});
    for (int i = 0; i < 10; i++)
        group.spawn([own = tracked()] { FAIL("it ran"); }, {skua::updates(key)});
    CHECK(thrown_by([&] { group.wait(); }) == 4 && tracked::alive == 1);
}

Test(hpp, a_group_is_cancelled_by_an_exception_that_passes_it)
{
    skua::pool pool(2);
    struct gate gate = GATE_INIT;
    auto leave = [&] {
        skua::group group(pool);
        group.spawn([&] {
            CHECK(error_from([&] { group.wait(); }) == SKUA_DEADLOCK);
            gate_arrive(&gate);
            POLL_UNTIL(skua_stop_requested());
        });
        gate_await_arrivals(&gate, 1);
        throw tracked(5);
    };
    CHECK(thrown_by(leave) == 5);

    skua::group cancelled(pool);
    cancelled.cancel();
    CHECK(!cancelled.wait());
}

Test(hpp, a_future_gives_its_result_once_or_its_exception)
{
    auto moved =
        skua::submit([own = std::make_unique<int>(6)]() mutable { return std::move(own); });
    CHECK(*moved.get() == 6 && error_from([&] { moved.get(); }) == SKUA_INVALID);
    skua::future<void> failing;
    CHECK(error_from([&] { failing.get(); }) == SKUA_INVALID);
    failing = skua::submit([own = tracked()] { throw tracked(7); });
    CHECK(thrown_by([&] { failing.get(); }) == 7 && tracked::alive == 1);
}

Test(hpp, a_get_that_is_stopped_does_not_leave_its_job_running)
{
    skua::pool pool(1), other(1);
    struct gate gate = GATE_INIT;
    std::atomic<bool> has_ended{false};
    auto job = [&] {
        gate_arrive(&gate);
        POLL_UNTIL(skua_stop_requested());
        has_ended = true;
    };
    skua::group group(pool);
    group.spawn([&] {
        auto running = skua::submit(other, job);
        gate_await_arrivals(&gate, 1);
        auto waiting = skua::submit(other, [] { FAIL("it ran"); });
        group.cancel();
        CHECK(error_from([&] { waiting.get(); }) == SKUA_STOPPED);
        CHECK(skua_future_state(waiting) == SKUA_JOB_CANCELLED);
        CHECK(error_from([&] { running.get(); }) == SKUA_STOPPED && has_ended);
    });
    CHECK(!group.wait() && has_ended);
}

Test(hpp, a_job_is_destroyed_however_it_ends)
{
    static std::atomic<int> unread;
    skua_config config = skua_config_fixed(1);
    config.queue_capacity = 2;
    config.policy = SKUA_ABORT;
    config.hooks.on_failure = [](const skua_job *, int, void *) { unread++; };
    struct gate gate = GATE_INIT;
    {
        skua::pool pool(config);
        auto running = skua::submit(pool, [&] { return gate_wait(&gate), tracked(); });
        gate_await_arrivals(&gate, 1);
        auto waiting = skua::submit(pool, [own = tracked()] {});
        skua::submit(pool, [] { throw tracked(); });
        CHECK(error_from([&] { skua::submit(pool, [own = tracked()] {}); }) == SKUA_FULL);
        CHECK(waiting.cancel() && tracked::alive == 0);
        CHECK(error_from([&] { waiting.get(); }) == SKUA_CANCELLED);
        CHECK(!running.wait_for(1us) && skua_future_state(running) == SKUA_JOB_RUNNING);
        gate_open(&gate);
        CHECK(running.wait_for(std::chrono::hours::max()));
    }
    CHECK(unread == 1 && tracked::alive == 0);
}

Test(hpp, a_bad_config_is_named)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.max_threads = 0;
    try {
        skua::pool pool(config);
        FAIL("it was accepted");
    } catch (const skua::error &error) {
        CHECK(std::string(error.what()) == skua_config_error(&config));
    }
}
