/* model.hpp: what a scenario can ask of the checker. Relacy itself stays behind this header. */
#ifndef MODEL_MODEL_HPP
#define MODEL_MODEL_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

namespace model
{

constexpr unsigned max_threads = 5;

/* --- Scenarios --- */

/* Threads take turns only at atomic operations, so plain members can keep a tally of the truth. */
struct scenario {
    virtual void thread(unsigned index) = 0;
    virtual void after()
    {
    }
    virtual ~scenario() = default;
};

struct plan {
    const char *name;
    unsigned threads;
    unsigned runs;
    size_t size;
    scenario *(*construct)(void *memory);
};

bool enlist(const plan &entry);

#define MODEL(type, threads, runs)                         \
    static const bool type##_enlisted =                    \
        model::enlist({#type, threads, runs, sizeof(type), \
                       [](void *memory) -> model::scenario * { return new (memory) type(); }})

#define MODEL_CHECK(condition) ((condition) ? (void)0 : model::fail(#condition, __FILE__, __LINE__))

/* Some run of the program must get here, which shows that a rare case was explored. */
#define MODEL_REACHED(what) model::reach(MODEL_SITE(goal, what, model::order::relaxed))

[[noreturn]] void fail(const char *what, const char *file = __builtin_FILE(),
                       int line = __builtin_LINE());

/* A number in [0, bound). */
unsigned random(unsigned bound);

unsigned thread_index();

/* Make the caller a new thread, as far as the C source's thread-local variables go. */
void clear_thread_locals();

/* For this run, let a seq_cst load miss a seq_cst store that ran before it, wherever C11 does. Not
 * for a scenario whose checks take the order of running to be the order of events. */
void allow_early_seq_cst_loads();

/* Let other threads run. A spin loop must call yield(), which also ends its stale reads. */
void step();
void yield();

/* Block until wake(key), ordering no memory. False after a time-out, which may come at any time.
 * A run fails if all its threads are blocked. */
bool sleep(const void *key, bool timed = false);
void wake(const void *key);

/* Add a line to the trace that a failure prints. */
void note(const char *what, uint64_t value = 0);

/* Declare a plain access to the object at `address`. The run fails if it is a data race. */
void reads(const void *address, const char *file = __builtin_FILE(), int line = __builtin_LINE());
void writes(const void *address, const char *file = __builtin_FILE(), int line = __builtin_LINE());

/* Zeroed memory. The run fails if it leaks, or if an atomic or declared access to it is not ordered
 * between its allocation and its release. */
void *allocate_block(size_t size);
void free_block(void *memory);
bool is_allocated(const void *address);

/* --- Places in the source, which register themselves before main() --- */

enum class order {
    relaxed,
    acquire,
    release,
    acq_rel,
    seq_cst
};
enum class action {
    load,
    store,
    sinking_store,
    update,
    fence,
    goal
};
enum class change {
    set,
    add,
    sub,
    bit_or,
    bit_and
};

struct site {
    const char *file;
    int line;
    const char *function;
    const char *text;
    action kind;
    order strength; /* a fence that is relaxed has been removed */
    bool reached;
};

site *enlist(const site &entry);
void reach(site &goal);

template <class tag> inline site *const site_of = enlist(tag::describe());

#define MODEL_SITE(kind, text, strength)                                                        \
    (*__extension__({                                                                           \
        static constexpr const char *function_ = __func__;                                      \
        struct tag_ {                                                                           \
            static model::site describe()                                                       \
            {                                                                                   \
                return {                                                                        \
                    __FILE__, __LINE__, function_, text, model::action::kind, strength, false}; \
            }                                                                                   \
        };                                                                                      \
        model::site_of<tag_>;                                                                   \
    }))

/* --- Atomic operations, for the macros of seam.hpp --- */

struct word {
    const void *address;
    size_t size;
};

uint64_t load_bits(const site &where, word target);
void store_bits(const site &where, word target, uint64_t value);
uint64_t update_bits(const site &where, word target, change how, uint64_t operand);
bool cas_bits(const site &where, word target, uint64_t &expected, uint64_t desired);
void compiler_fence(const site &where);

template <class T> using value_of = std::remove_cv_t<T>;

template <class T> uint64_t to_bits(T value)
{
    static_assert(sizeof value <= sizeof(uint64_t));
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> value_of<T> from_bits(uint64_t bits)
{
    value_of<T> value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T> value_of<T> load(const site &where, T &target)
{
    return from_bits<T>(load_bits(where, {&target, sizeof target}));
}

template <class T> void store(const site &where, T &target, value_of<T> value)
{
    store_bits(where, {&target, sizeof target}, to_bits(value));
}

template <class T> T update(const site &where, T &target, change how, value_of<T> operand)
{
    return from_bits<T>(update_bits(where, {&target, sizeof target}, how, to_bits(operand)));
}

template <class T> bool cas(const site &where, T &target, T &expected, const value_of<T> &desired)
{
    /* The links of a lock-free list are plain fields, and are passed here. */
    if (is_allocated(&expected))
        writes(&expected, where.file, where.line);
    if (is_allocated(&desired))
        reads(&desired, where.file, where.line);
    uint64_t bits = to_bits(expected);
    if (cas_bits(where, {&target, sizeof target}, bits, to_bits(desired)))
        return true;
    expected = from_bits<T>(bits);
    return false;
}

} // namespace model

#endif
