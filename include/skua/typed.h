/** @file skua/typed.h
 * Typed tasks, the fastest form of fork/join: arguments and result pass by value.
 */
#ifndef SKUA_TYPED_H
#define SKUA_TYPED_H

#include <skua/fork.h>
#include <skua/params.h>

#if !defined(__clang__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header /* as in params.h */
#endif

/**
 * Declare the static function `result name(params)`, and the means to spawn it. Follow it with the
 * function's body, or with a semicolon to define the function later.
 *
 * The parameters are `(type, name)` pairs with nothing between them, or `(void)`. Beside the
 * function this declares:
 *
 *     name_task name_spawn(params);
 *     result    name_sync(name_task task);
 *
 * They follow the rules of skua_spawn() and skua_sync(), and mix freely with them. Where a path
 * could miss the sync, use SKUA_SPAWN() instead.
 *
 * The arguments together, and the result, are copied as bytes. Each must fit in SKUA_TASK_BYTES,
 * which is 256, and need no more than 16-byte alignment. A task is cheapest if both fit in 40
 * bytes. As in any function, a parameter may be `const` or `restrict`, and one of array or function
 * type is a pointer: to copy an array, put it in a struct. A C++ reference, or a class that cannot
 * be copied as bytes, is refused at compile time.
 *
 * No C++ exception may leave the function, even when it is called directly. One that leaves a
 * stolen task ends the process with a message.
 */
#define SKUA_TASK(result, name, ...)              \
    SKUA_IF_SOUND_(SKUA_TASK_, name, __VA_ARGS__) \
    (static inline, result, name, SKUA_PAIRS_(__VA_ARGS__))

/** SKUA_TASK() for a function that returns nothing. */
#define SKUA_VOID_TASK(name, ...)                      \
    SKUA_IF_SOUND_(SKUA_VOID_TASK_, name, __VA_ARGS__) \
    (static inline, name, SKUA_PAIRS_(__VA_ARGS__))

/**
 * SKUA_TASK() for a function that several files share. Put it in a header, followed by a semicolon,
 * and define `result name(params)` as an ordinary function in one file that includes the header.
 */
#define SKUA_EXTERN_TASK(result, name, ...) \
    SKUA_IF_SOUND_(SKUA_TASK_, name, __VA_ARGS__)(extern, result, name, SKUA_PAIRS_(__VA_ARGS__))

/** SKUA_EXTERN_TASK() for a function that returns nothing. */
#define SKUA_EXTERN_VOID_TASK(name, ...) \
    SKUA_IF_SOUND_(SKUA_VOID_TASK_, name, __VA_ARGS__)(extern, name, SKUA_PAIRS_(__VA_ARGS__))

/**
 * Spawn the typed task @p name with the arguments that follow, and declare the variable @p task for
 * it. If control leaves the block before SKUA_SYNC(), the task is synced there and its result is
 * dropped. That covers `return`, `break`, `continue`, `goto` and C++ exceptions, but not longjmp().
 *
 * The task runs exactly once either way. Declare what it points to before it, so that this outlives
 * it, and do not copy @p task. With no arguments, ISO C before C23 wants a comma after @p name.
 * In C++, GCC wants @p name without its namespace, so bring that in with `using namespace`.
 */
#define SKUA_SPAWN(task, name, ...)                                                     \
    __attribute__((unused)) static __typeof__(name##_sync) *const skua_sync_##task##_ = \
        name##_sync;                                                                    \
    __attribute__((cleanup(name##_leave_), unused))                                     \
    name##_scoped_ task = {name##_spawn(__VA_ARGS__), true}

/** Sync a task of SKUA_SPAWN(), at most once, and give its result. */
#define SKUA_SYNC(task) ((task).is_pending_ = false, skua_sync_##task##_((task).task_))

/* --- Mistakes --- */

/* The name is checked as a pair's would be, which catches a missing result. */
#define SKUA_IF_SOUND_(good, name, ...) \
    SKUA_IF_PAIRS_(SKUA_IF_PAIRS_(good, SKUA_MISTAKE_, (~, name)), SKUA_MISTAKE_, __VA_ARGS__)

/* With no semicolon, so that the compiler skips the body and does not report each name in it. */
#define SKUA_MISTAKE_(...) \
    SKUA_ASSERT_(          \
        0,                 \
        "a task takes its result unless void, its name, and then (type, name) " SKUA_PAIRS_RULE_)

#define SKUA_FITS_(type) \
    (sizeof(type) <= SKUA_TASK_BYTES && __alignof__(type) <= 16 && SKUA_IS_PLAIN_(type))
#ifdef __cplusplus
#define SKUA_FIT_ "be plain data that fits in SKUA_TASK_BYTES, with no reference: pass a pointer"
#else
#define SKUA_FIT_ "fit in SKUA_TASK_BYTES: pass a pointer"
#endif

/* --- What a task expands to --- */

/* NOLINTBEGIN(bugprone-macro-parentheses): they are declarations */
#define SKUA_TASK_(linkage, result, name, params)                                                \
    typedef SKUA_VALUE_(result) name##_result_;                                                  \
    SKUA_ASSERT_(SKUA_CAN_RETURN_(result, name##_result_),                                       \
                 "the result of " #name " must not be an array, a function or void: "            \
                 "use a struct, a pointer or SKUA_VOID_TASK");                                   \
    SKUA_ASSERT_(SKUA_FITS_(name##_result_), "the result of " #name " must " SKUA_FIT_);         \
    SKUA_DECLARE_(linkage, name##_result_, sizeof(name##_result_), name, params)                 \
    static inline void name##_run_(void *skua_payload_)                                          \
    {                                                                                            \
        void *skua_data_ = skua_data_of_(skua_payload_, name##_is_large_);                       \
        if (name##_is_large_ && !skua_data_)                                                     \
            return;                                                                              \
        __attribute__((unused)) name##_args_ skua_args_ = *(name##_args_ *)skua_data_;           \
        name##_result_ skua_result_ = name(SKUA_MEMBERS_(params));                               \
        __builtin_memcpy(skua_data_, SKUA_ADDRESS_(skua_result_), sizeof(name##_result_));       \
    }                                                                                            \
    SKUA_INLINE_ name##_result_ name##_sync(name##_task skua_task_)                              \
    {                                                                                            \
        __attribute__((unused)) name##_args_ skua_args_ = skua_task_.args_;                      \
        __attribute__((aligned(16))) unsigned char skua_room_[sizeof(name##_result_)];           \
        const void *skua_stolen_ =                                                               \
            name##_is_large_ ? skua_pop_large_(skua_task_.after_, skua_room_, sizeof skua_room_) \
                             : skua_pop_(skua_task_.after_);                                     \
        if (skua_stolen_)                                                                        \
            return *(const name##_result_ *)skua_stolen_;                                        \
        return name(SKUA_MEMBERS_(params));                                                      \
    }                                                                                            \
    SKUA_DEFINE_SPAWN_(name, params)                                                             \
    SKUA_DEFINE_SCOPED_(name)                                                                    \
    linkage name##_result_ name(SKUA_PARAMS_(params))

#define SKUA_VOID_TASK_(linkage, name, params)                                         \
    SKUA_DECLARE_(linkage, void, 0, name, params)                                      \
    static inline void name##_run_(void *skua_payload_)                                \
    {                                                                                  \
        void *skua_data_ = skua_data_of_(skua_payload_, name##_is_large_);             \
        if (name##_is_large_ && !skua_data_)                                           \
            return;                                                                    \
        __attribute__((unused)) name##_args_ skua_args_ = *(name##_args_ *)skua_data_; \
        name(SKUA_MEMBERS_(params));                                                   \
    }                                                                                  \
    SKUA_INLINE_ void name##_sync(name##_task skua_task_)                              \
    {                                                                                  \
        __attribute__((unused)) name##_args_ skua_args_ = skua_task_.args_;            \
        char skua_room_;                                                               \
        if (!(name##_is_large_ ? skua_pop_large_(skua_task_.after_, &skua_room_, 0)    \
                               : skua_pop_(skua_task_.after_)))                        \
            name(SKUA_MEMBERS_(params));                                               \
    }                                                                                  \
    SKUA_DEFINE_SPAWN_(name, params)                                                   \
    SKUA_DEFINE_SCOPED_(name)                                                          \
    linkage void name(SKUA_PARAMS_(params))

/* In C++, GCC makes a loop of a task's last sync only if it knows that nothing throws. Clang gains
 * nothing, and would want the attribute on the definition too. */
#ifdef __clang__
#define SKUA_NOTHROW_
#else
#define SKUA_NOTHROW_ __attribute__((nothrow))
#endif

/* The handle keeps a copy of the arguments, so that a sync needs nothing from the slot, and no
 * address escapes: the compiler can then treat the child as an ordinary call. They come first, so
 * that GCC's copies of them and of the whole handle line up, and no load straddles two stores. */
#define SKUA_DECLARE_(linkage, result, result_size, name, params)                             \
    SKUA_NOTHROW_ linkage result name(SKUA_PARAMS_(params));                                  \
    typedef struct {                                                                          \
        SKUA_FIELDS_(params)                                                                  \
    } name##_args_;                                                                           \
    typedef struct {                                                                          \
        name##_args_ args_;                                                                   \
        skua_slot_ *after_;                                                                   \
    } name##_task;                                                                            \
    enum {                                                                                    \
        name##_is_large_ =                                                                    \
            sizeof(name##_args_) > SKUA_PAYLOAD_BYTES_ || (result_size) > SKUA_PAYLOAD_BYTES_ \
    };                                                                                        \
    SKUA_ASSERT_(SKUA_FITS_(name##_args_), "the arguments of " #name " must " SKUA_FIT_);

#define SKUA_DEFINE_SPAWN_(name, params)                                             \
    SKUA_INLINE_ SKUA_MUST_CHECK name##_task name##_spawn(SKUA_PARAMS_(params))      \
    {                                                                                \
        __attribute__((unused)) typedef name##_args_ skua_layout_;                   \
        skua_slot_ *skua_place_ = skua_next_slot_();                                 \
        unsigned char *skua_data_ =                                                  \
            name##_is_large_ ? skua_find_annex_(skua_place_) : skua_place_->payload; \
        if (!name##_is_large_ || skua_data_) {                                       \
            SKUA_EACH_(SKUA_STORE_, params)                                          \
        }                                                                            \
        name##_task skua_task_ = {{SKUA_FIELD_VALUES_(params)},                      \
                                  skua_push_(skua_place_, name##_run_)};             \
        return skua_task_;                                                           \
    }

/* The variable of SKUA_SPAWN(). Its address never escapes, so the compiler knows on each path
 * whether it is pending. The function that syncs it is in a constant beside it: GCC would see
 * through a field too late to make a loop of the last sync. */
#define SKUA_DEFINE_SCOPED_(name)                                       \
    typedef struct {                                                    \
        name##_task task_;                                              \
        bool is_pending_;                                               \
    } name##_scoped_;                                                   \
    SKUA_INLINE_ void name##_leave_(const name##_scoped_ *skua_scoped_) \
    {                                                                   \
        if (skua_scoped_->is_pending_)                                  \
            (void)name##_sync(skua_scoped_->task_);                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
#define SKUA_STORE_(type, name)      SKUA_STORE_ONE_(name) SKUA_STORE_A_
#define SKUA_STORE_A_(type, name)    SKUA_STORE_ONE_(name) SKUA_STORE_
#define SKUA_STORE_END_
#define SKUA_STORE_A_END_
/* clang-format on */

#define SKUA_STORE_ONE_(name)                                                                 \
    skua_store_(skua_data_ + offsetof(skua_layout_, name), (const void *)SKUA_ADDRESS_(name), \
                sizeof(__typeof__(((skua_layout_ *)0)->name)),                                \
                __alignof__(__typeof__(((skua_layout_ *)0)->name)));

/* memcpy(), in pieces as wide as a small struct's members. To copy it whole, GCC would first build
 * it on the stack, and the wide load would wait for the narrow stores. */
SKUA_INLINE_ void skua_store_(unsigned char *to, const void *from, size_t size, size_t alignment)
{
    if (alignment < 4 || size <= alignment || size % alignment != 0 || size > SKUA_PAYLOAD_BYTES_) {
        __builtin_memcpy(to, from, size);
        return;
    }
#pragma GCC unroll 10
    for (size_t offset = 0; offset < size; offset += alignment)
        __builtin_memcpy(to + offset, (const unsigned char *)from + offset, alignment);
}

/* --- Large tasks ---
 *
 * Where arguments or result outgrow the payload, that points to an annex, which holds them. If no
 * annex can be had, it is NULL: a thief then does nothing, and the sync runs the task. */
SKUA_BEGIN_

/* The annex of a slot from skua_next_slot_(), having put its address in the payload. */
SKUA_API __attribute__((nothrow)) unsigned char *skua_find_annex_(skua_slot_ *place);
SKUA_API SKUA_COLD_ bool skua_finish_large_sync_(skua_slot_ *after, void *result, size_t size);

SKUA_INLINE_ void *skua_data_of_(void *payload, bool is_large)
{
    void *data = payload;
    if (is_large)
        __builtin_memcpy(&data, payload, sizeof data);
    return data;
}

/* As skua_pop_(), but a result is copied to `room`. */
SKUA_INLINE_ const void *skua_pop_large_(skua_slot_ *after, void *room, size_t size)
{
    if (!skua_port_pop_(&skua_port_v1_, after) && skua_finish_large_sync_(after, room, size))
        return room;
    return NULL;
}

SKUA_END_

#endif
