/** @file skua.hpp
 * Skua for C++17: lambdas, classes that own their handles, and exceptions. Each call is one call of
 * skua.h, whose threads, ordering and limits it has.
 *
 * Work goes to the pool that the thread is running in, or else to the default pool. The first
 * exception to leave any part of it cancels the rest, and is thrown again in the thread that waits.
 */
#ifndef SKUA_HPP
#define SKUA_HPP

#include <skua.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace skua
{

/** A call of skua.h has given a status other than SKUA_OK. */
class error : public std::runtime_error
{
  public:
    explicit error(skua_status status, const char *text = nullptr)
        : std::runtime_error(text ? text : skua_strerror(status)), status_(status)
    {
    }

    skua_status status() const noexcept
    {
        return status_;
    }

  private:
    skua_status status_;
};

namespace detail
{

/* The failure code of work that has thrown. */
constexpr int thrown = -1;

inline void require(skua_status status)
{
    if (status != SKUA_OK)
        throw error(status);
}

template <auto destroy> struct deleter {
    template <class T> void operator()(T *handle) const noexcept
    {
        destroy(handle);
    }
};

/* The first exception of several calls. relaxed: whatever waits for them orders the rest. */
class first_exception
{
  public:
    /* Returns 0 or `thrown`. */
    template <class F> int guard(F &&fn) noexcept
    {
        try {
            fn();
            return 0;
        } catch (...) {
            if (!has_one_.exchange(true, std::memory_order_relaxed))
                exception_ = std::current_exception();
            return thrown;
        }
    }

    bool has_one() const noexcept
    {
        return has_one_.load(std::memory_order_relaxed);
    }

    void rethrow() const
    {
        if (has_one())
            std::rethrow_exception(exception_);
    }

  private:
    std::atomic<bool> has_one_{false};
    std::exception_ptr exception_;
};

/* What stands for void where a value is needed. */
struct nothing {
};

template <class F> using result_of = std::decay_t<std::invoke_result_t<F &>>;

template <class F> auto call_for_value(F &fn)
{
    if constexpr (std::is_void_v<result_of<F>>)
        return fn(), nothing{};
    else
        return fn();
}

/* A call that the library makes. Until then it costs one pointer, and nothing to destroy. */
template <class F> class handed_over
{
    using value_type = decltype(call_for_value(std::declval<F &>()));

  public:
    explicit handed_over(F &fn) : fn_(std::addressof(fn))
    {
    }

    handed_over(const handed_over &) = delete;

    ~handed_over()
    {
    }

    static void run(void *arg) noexcept
    {
        auto &self = *static_cast<handed_over *>(arg);
        self.has_value_ = false;
        try {
            if (F *fn = self.fn_.load(std::memory_order_relaxed)) {
                ::new (static_cast<void *>(std::addressof(self.value_)))
                    value_type(call_for_value(*fn));
                self.has_value_ = true;
            } else {
                ::new (&self.exception_) std::exception_ptr();
            }
        } catch (...) {
            ::new (&self.exception_) std::exception_ptr(std::current_exception());
        }
    }

    /* Unless it has begun. It must then be discarded. relaxed: either way will do. */
    void skip() noexcept
    {
        fn_.store(nullptr, std::memory_order_relaxed);
    }

    /* Once it has run, exactly one of these. */
    value_type take()
    {
        struct discarder {
            handed_over &self;

            ~discarder()
            {
                self.discard();
            }
        } afterwards{*this};
        if (!has_value_)
            std::rethrow_exception(exception_);
        return std::move(value_);
    }

    void discard() noexcept
    {
        has_value_ ? std::destroy_at(std::addressof(value_)) : std::destroy_at(&exception_);
    }

  private:
    std::atomic<F *> fn_;
    bool has_value_; /* once it has run */

    union {
        value_type value_;
        std::exception_ptr exception_;
    };
};

template <class F> void call_on_range(F &body, size_t begin, size_t end)
{
    if constexpr (std::is_invocable_v<F &, size_t>)
        for (size_t i = begin; i < end; i++)
            body(i);
    else
        body(begin, end);
}

} // namespace detail

/* --- Fork/join and loops --- */

/** Call a() and b(), in parallel if a worker is free. Returns a pair of their results, unless one
 * is void. If a() throws, b() is skipped unless it has begun, and that exception is the one thrown.
 */
template <class A, class B> inline auto join(A &&a, B &&b)
{
    using call = detail::handed_over<std::remove_reference_t<B>>;
    call second(b);
    skua_task task;
    skua_spawn(&task, call::run, &second);
    auto first = [&] {
        try {
            return detail::call_for_value(a);
        } catch (...) {
            second.skip();
            if (skua_pop_(task.after_))
                second.discard();
            throw;
        }
    }();
    [[maybe_unused]] auto other =
        skua_pop_(task.after_) ? second.take() : detail::call_for_value(b);
    if constexpr (!std::is_void_v<detail::result_of<A>> && !std::is_void_v<detail::result_of<B>>)
        return std::pair<decltype(first), decltype(other)>(std::move(first), std::move(other));
}

/** Call body(i) for each index in [@p begin, @p end), or body(first, last) on pieces that cover
 * them. After an exception no further piece starts, and running ones see skua_stop_requested(). */
template <class F> void parallel_for(size_t begin, size_t end, F &&body)
{
    struct loop {
        F &body;
        detail::first_exception exception;
    } state{body, {}};
    if constexpr (std::is_nothrow_invocable_v<F &, size_t> ||
                  (!std::is_invocable_v<F &, size_t> &&
                   std::is_nothrow_invocable_v<F &, size_t, size_t>)) {
        auto piece = [](size_t first, size_t last, void *arg) noexcept {
            detail::call_on_range(static_cast<loop *>(arg)->body, first, last);
        };
        skua_for(nullptr, begin, end, piece, &state);
    } else {
        auto piece = [](size_t first, size_t last, size_t, void *arg) noexcept {
            auto &own = *static_cast<loop *>(arg);
            return own.exception.guard([&] { detail::call_on_range(own.body, first, last); });
        };
        if (skua_for_with(nullptr, begin, end, piece, &state, nullptr) != 0)
            state.exception.rethrow();
    }
}

/* --- Reducing and sorting --- */

namespace detail
{

template <class T, class Item, class Combine> struct reduction {
    /* The library copies values as bytes, so any other kind stays on the heap. It combines each
     * block's value into another once, which is when that one is freed. */
    static constexpr bool is_plain = std::is_trivially_copyable_v<T> && alignof(T) <= 64;
    using stored = std::conditional_t<is_plain, T, T *>;

    const T &identity;
    Item &item;
    Combine &combine;
    first_exception exception;

    /* A new value, since `combine` may return a reference to the one that it is to replace. */
    template <class Next> T combined(T &value, Next &&next)
    {
        return combine(std::move(value), std::forward<Next>(next));
    }

    T extend(T value, size_t begin, size_t end)
    {
        if constexpr (std::is_invocable_v<Item &, size_t>) {
            for (size_t i = begin; i < end; i++)
                value = combined(value, item(i));
            return value;
        } else {
            return item(begin, end, std::move(value));
        }
    }

    template <class F> static void unless_failed(void *arg, F step) noexcept
    {
        auto &self = *static_cast<reduction *>(arg);
        if (!self.exception.has_one())
            self.exception.guard([&] { step(self); });
    }

    static void fold(size_t begin, size_t end, void *place, void *arg) noexcept
    {
        unless_failed(arg, [&](reduction &self) {
            stored &value = *static_cast<stored *>(place);
            if constexpr (is_plain)
                value = self.extend(value, begin, end);
            else if (value)
                *value = self.extend(std::move(*value), begin, end);
            else
                value = new T(self.extend(self.identity, begin, end));
        });
    }

    static void merge(void *place, const void *next_place, void *arg) noexcept
    {
        stored &value = *static_cast<stored *>(place);
        const stored &next = *static_cast<const stored *>(next_place);
        if constexpr (is_plain) {
            unless_failed(arg, [&](reduction &self) { value = self.combined(value, T(next)); });
        } else if (!value) {
            value = next;
        } else if (std::unique_ptr<T> owner{next}) {
            unless_failed(
                arg, [&](reduction &self) { *value = self.combined(*value, std::move(*owner)); });
        }
    }

    T run(size_t begin, size_t end)
    {
        const stored first = [&]() -> stored {
            if constexpr (is_plain)
                return identity;
            else
                return nullptr;
        }();
        stored result = first;
        const skua_reducer reducer = {sizeof(stored), std::addressof(first), fold, merge};
        require(skua_reduce(nullptr, begin, end, &reducer, this, std::addressof(result), nullptr));
        if constexpr (is_plain) {
            exception.rethrow();
            return result;
        } else {
            std::unique_ptr<T> owner(result);
            exception.rethrow();
            return owner ? std::move(*owner) : identity;
        }
    }
};

} // namespace detail

/** Combine item(i) for each index in [@p begin, @p end), from left to right, starting from
 * @p identity. In place of one item, item(first, last, value) may return `value` extended by a
 * range. The operation must be associative. The result does not depend on the number of threads. */
template <class T, class Item, class Combine = std::plus<>>
T reduce(size_t begin, size_t end, const T &identity, Item &&item, Combine &&combine = {})
{
    return detail::reduction<T, std::remove_reference_t<Item>, std::remove_reference_t<Combine>>{
        identity, item, combine, {}}
        .run(begin, end);
}

namespace detail
{

/* After an exception all elements count as equal, which ends the sort soon. */
template <class T, class Less> struct sorter {
    Less &less;
    first_exception exception;

    /* Each of the library's steps keeps that in a variable of its own. Where `less` cannot throw,
     * the compiler then drops the test from the inner loop. */
    struct step {
        sorter &whole;
        bool has_failed;
    };

    static bool before(const void *a, const void *b, void *arg) noexcept
    {
        auto &own = *static_cast<step *>(arg);
        bool is_less = false;
        auto compare = [&] {
            is_less = own.whole.less(*static_cast<const T *>(a), *static_cast<const T *>(b));
        };
        own.has_failed = own.has_failed || own.whole.exception.guard(compare) != 0;
        return is_less;
    }

    SKUA_DEFINE_SORT_(typed, sizeof(T), before)

    static int compare(const void *a, const void *b, void *arg) noexcept
    {
        step own = {*static_cast<sorter *>(arg), static_cast<sorter *>(arg)->exception.has_one()};
        return typed_compare_(a, b, &own);
    }

    template <auto kernel, class... Args>
    __attribute__((flatten)) static auto run(const skua_order_ *given, Args... args) noexcept
    {
        step own = {*static_cast<sorter *>(given->arg), false};
        skua_order_ order = *given;
        order.arg = &own;
        if (!own.whole.exception.has_one())
            return kernel(&order, args...);
        own.has_failed = true;
        return kernel(&order, args...);
    }
};

template <class T, class Less> void sort_bytes(T *base, size_t count, Less &less)
{
    using S = sorter<T, Less>;
    S own{less, {}};
    const skua_order_ order = {sizeof(T), S::compare, &own, false, true};
    const skua_kernels_ kernels = {S::template run<S::typed_is_run_>,
                                   S::template run<S::typed_leaf_>,
                                   S::template run<S::typed_merge_>};
    skua_sort_v1_(nullptr, base, count, &order, &kernels);
    own.exception.rethrow();
}

} // namespace detail

/** Sort an array, a vector or any other contiguous range by @p less. Equal elements keep their
 * order. If @p less throws, they are left in some order. Elements that cannot be copied as bytes
 * are sorted by way of a pointer to each, and then moved. A move that throws may lose one. */
template <class Range, class Less = std::less<>> void sort(Range &&range, Less &&less = {})
{
    auto *base = std::data(range);
    size_t count = std::size(range);
    using T = std::remove_pointer_t<decltype(base)>;
    static_assert(!std::is_const_v<T>, "skua::sort: the elements are const");
    if constexpr (std::is_trivially_copyable_v<T> && alignof(T) <= 64) {
        detail::sort_bytes(base, count, less);
    } else {
        std::vector<T *> sources(count);
        for (size_t i = 0; i < count; i++)
            sources[i] = base + i;
        auto by_element = [&](const T *a, const T *b) { return less(*a, *b); };
        detail::sort_bytes(sources.data(), count, by_element);
        for (size_t i = 0; i < count; i++) {
            if (sources[i] == base + i)
                continue;
            T first = std::move(base[i]);
            T *hole = base + i;
            for (T *source;
                 (source = std::exchange(sources[size_t(hole - base)], hole)) != base + i;
                 hole = source)
                *hole = std::move(*source);
            *hole = std::move(first);
        }
    }
}

/* --- Pools --- */

/** Owns a pool. Its end waits for the pool's work, and so must not come from inside that. */
class pool
{
  public:
    pool()
    {
        create(nullptr);
    }

    explicit pool(const skua_config &config)
    {
        create(&config);
    }

    explicit pool(size_t threads) : pool(skua_config_fixed(threads))
    {
    }

    /** For the calls of skua.h, and for group and submit(). */
    operator skua_pool *() const &noexcept
    {
        return handle_.get();
    }

    operator skua_pool *() const && = delete;

    /** Return fn(), which is called on this thread. Its parallel work goes to this pool. */
    template <class F> auto run(F &&fn) const
    {
        detail::handed_over<std::remove_reference_t<F>> call(fn);
        skua_run(handle_.get(), call.run, &call);
        return static_cast<detail::result_of<F>>(call.take());
    }

  private:
    void create(const skua_config *config)
    {
        skua_pool *made;
        if (skua_status status = skua_pool_create(&made, config))
            throw error(status, skua_config_error(config));
        handle_.reset(made);
    }

    std::unique_ptr<skua_pool, detail::deleter<skua_pool_destroy>> handle_;
};

/* --- Groups --- */

/** The accesses of an ordered task, whose key is the object's address. */
template <class T> skua_access reads(const T &object)
{
    return {std::addressof(object), SKUA_READS};
}

template <class T> skua_access writes(T &object)
{
    return {std::addressof(object), SKUA_WRITES};
}

template <class T> skua_access updates(T &object)
{
    return {std::addressof(object), SKUA_UPDATES};
}

/** Owns a group. Its end waits for the tasks that are left, and cancels them first if an exception
 * is the cause. An exception that no wait() has thrown goes to the pool's failure handler. */
class group
{
  public:
    explicit group(skua_pool *in = nullptr)
    {
        detail::require(skua_group_create(&handle_, in, release));
    }

    group(const group &) = delete;
    group &operator=(const group &) = delete;

    ~group()
    {
        if (std::uncaught_exceptions() > exceptions_at_start_)
            cancel();
        skua_group_destroy(handle_);
    }

    /** Add a task that calls a copy of @p fn. It needs no allocation if that is trivially copyable
     * and has up to 24 bytes, as a lambda that captures three references has. */
    template <class F> void spawn(F &&fn)
    {
        auto made = make_task(std::forward<F>(fn));
        skua_group_spawn(handle_, made.run, &made, sizeof made);
    }

    /** The same for an ordered task, as in `spawn(fn, {reads(x), writes(y)})`. */
    template <class F, class Accesses = std::initializer_list<skua_access>>
    void spawn(F &&fn, const Accesses &accesses)
    {
        auto made = make_task(std::forward<F>(fn));
        skua_group_spawn_ordered(handle_, made.run, &made, sizeof made, std::data(accesses),
                                 std::size(accesses));
    }

    void cancel() noexcept
    {
        skua_group_cancel(handle_);
    }

    /** Help until no task is left, and throw the first exception of any. False if it was cancelled.
     * Either is final: later tasks are skipped, and later waits end in the same way.
     */
    bool wait()
    {
        skua_status status = skua_group_wait(handle_, nullptr);
        if (status != SKUA_INVALID && status != SKUA_DEADLOCK && status != SKUA_SHUTDOWN)
            exception_.rethrow();
        if (status != SKUA_CANCELLED)
            detail::require(status);
        return status == SKUA_OK;
    }

  private:
    /* Both kinds of task begin with a pointer, by which release() tells them apart. */
    template <class F> struct copied_task {
        group *owner;
        F fn;

        static int run(void *arg) noexcept
        {
            auto &self = *static_cast<copied_task *>(arg);
            return self.owner->exception_.guard(self.fn);
        }
    };

    struct box {
        virtual ~box() = default;
        virtual int run() noexcept = 0;
    };

    template <class F> struct box_of final : box {
        copied_task<F> task;

        template <class G> box_of(group *owner, G &&fn) : task{owner, std::forward<G>(fn)}
        {
        }

        int run() noexcept override
        {
            return task.run(&task);
        }
    };

    struct boxed_task {
        group *none;
        box *contents;

        static int run(void *arg) noexcept
        {
            return static_cast<boxed_task *>(arg)->contents->run();
        }
    };

    template <class F> auto make_task(F &&fn)
    {
        using copy = std::decay_t<F>;
        if constexpr (std::is_trivially_copyable_v<copy> && alignof(copy) <= alignof(max_align_t))
            return copied_task<copy>{this, std::forward<F>(fn)};
        else
            return boxed_task{nullptr, new box_of<copy>(this, std::forward<F>(fn))};
    }

    static void release(void *task) noexcept
    {
        if (!*static_cast<group **>(task))
            delete static_cast<boxed_task *>(task)->contents;
    }

    skua_group *handle_;
    detail::first_exception exception_;
    int exceptions_at_start_ = std::uncaught_exceptions();
};

/* --- Jobs --- */

namespace detail
{

/* A job and its future each hold this. */
template <class T> struct outcome {
    std::optional<std::conditional_t<std::is_void_v<T>, nothing, T>> value;
    first_exception exception;
    std::atomic<bool> has_one_holder{false};

    virtual ~outcome() = default;

    static void let_go(outcome *self) noexcept
    {
        if (self->has_one_holder.exchange(true, std::memory_order_acq_rel)) /* pairs with itself */
            delete self;
    }
};

template <class F> struct job final : outcome<result_of<F>> {
    std::optional<F> fn;

    static int run(void *arg) noexcept
    {
        auto &self = *static_cast<job *>(arg);
        return self.exception.guard([&] { self.value.emplace(call_for_value(*self.fn)); });
    }

    static void release(void *arg) noexcept
    {
        static_cast<job *>(arg)->fn.reset();
        job::let_go(static_cast<job *>(arg));
    }
};

} // namespace detail

/** Owns the future of a job that returns T. Its end neither cancels nor waits, so a job that
 * captures references must be waited for. An exception that no get() has thrown goes to the pool's
 * failure handler. */
template <class T> class future
{
  public:
    future() = default;

    /** Wait, and move the result out or throw the job's exception. The result can be had once.
     * Throws skua::error if the job was cancelled or dropped. If the caller is asked to stop, it
     * cancels the job, waits for its end, and throws SKUA_STOPPED unless the job has thrown. */
    T get()
    {
        if (!outcome_)
            throw error(SKUA_INVALID, "the future has no job");
        skua_status status = skua_future_get(handle_.get(), SKUA_FOREVER, nullptr);
        if (status == SKUA_STOPPED) { /* unwinding may destroy what the job refers to */
            cancel();
            if (skua_future_get(handle_.get(), SKUA_FOREVER, nullptr) == SKUA_FAILED)
                status = SKUA_FAILED;
        }
        if (status == SKUA_FAILED)
            outcome_->exception.rethrow();
        detail::require(status);
        if (!outcome_->value)
            throw error(SKUA_INVALID, "the future's result has been taken");
        if constexpr (!std::is_void_v<T>) {
            T result = std::move(*outcome_->value);
            outcome_->value.reset();
            return result;
        }
    }

    /** Whether it has settled within @p timeout. Throws skua::error if the caller is asked to stop,
     * and leaves the job alive, as a time-out does. */
    template <class Rep, class Period>
    bool wait_for(std::chrono::duration<Rep, Period> timeout) const
    {
        double ns = std::chrono::duration<double, std::nano>(timeout).count();
        skua_future *const one = handle_.get();
        skua_status status = skua_wait_all(
            &one, 1, ns < 1e18 ? static_cast<int64_t>(ns > 0 ? ns : 0) : SKUA_FOREVER);
        if (status != SKUA_TIMEOUT)
            detail::require(status);
        return status == SKUA_OK;
    }

    /** As skua_future_cancel(). */
    bool cancel() noexcept
    {
        return skua_future_cancel(handle_.get());
    }

    /** For the calls of skua.h, such as skua_when_all(). */
    operator skua_future *() const &noexcept
    {
        return handle_.get();
    }

    operator skua_future *() const && = delete;

  private:
    template <class F> friend auto submit(skua_pool *to, F &&fn);

    std::unique_ptr<detail::outcome<T>, detail::deleter<detail::outcome<T>::let_go>> outcome_;
    std::unique_ptr<skua_future, detail::deleter<skua_future_release>> handle_;
};

/** Queue a job that calls a copy of @p fn, and return its future. The copy is destroyed before that
 * settles. Throws skua::error if the pool refuses it. */
template <class F> auto submit(skua_pool *to, F &&fn)
{
    using job = detail::job<std::decay_t<F>>;
    auto made = std::make_unique<job>();
    made->fn.emplace(std::forward<F>(fn));
    const skua_job described = {job::run, made.get(), job::release, SKUA_NORMAL, {0}};
    skua_future *handle;
    detail::require(skua_submit_with(to, &described, &handle));
    future<detail::result_of<std::decay_t<F>>> result;
    result.outcome_.reset(made.release());
    result.handle_.reset(handle);
    return result;
}

template <class F> auto submit(F &&fn)
{
    return submit(nullptr, std::forward<F>(fn));
}

} // namespace skua

#endif
