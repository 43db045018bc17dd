/** @file skua/typed.h
 * Typed tasks, for the finest grain: arguments and result pass by value.
 */
#ifndef SKUA_TYPED_H
#define SKUA_TYPED_H

#include <skua/fork.h>
#include <skua/params.h>

/**
 * Declare the static function `result name(params)`, and the means to spawn it. Follow it with the
 * function's body, or with a semicolon to define the function later.
 *
 * @p params is one or more `(type, name)` pairs, with nothing between them. Beside the function
 * this declares:
 *
 *     name_task name_spawn(params);
 *     result    name_sync(name_task task);
 *
 * They follow the rules of skua_spawn() and skua_sync(), and mix freely with them. The arguments
 * together, and the result, are copied as bytes and must each fit in SKUA_TASK_BYTES. As in any
 * function, a parameter of array or function type is a pointer: to copy an array, put it in a
 * struct. A C++ reference, or a class that cannot be copied as bytes, is refused at compile time.
 *
 * No C++ exception may leave the function, even when it is called directly. One that leaves a
 * stolen task ends the process with a message.
 */
#define SKUA_TASK(result, name, params)                                                       \
    typedef SKUA_VALUE_(result) name##_result_;                                               \
    SKUA_ASSERT_RESULT_(result, name##_result_, #name);                                       \
    SKUA_DECLARE_(name##_result_, name, params)                                               \
    static inline void name##_run_(void *skua_payload_)                                       \
    {                                                                                         \
        name##_args_ skua_args_ = *(name##_args_ *)skua_payload_;                             \
        name##_result_ skua_result_ = name(SKUA_MEMBERS_(params));                            \
        __builtin_memcpy(skua_payload_, SKUA_ADDRESS_(skua_result_), sizeof(name##_result_)); \
    }                                                                                         \
    SKUA_INLINE_ name##_result_ name##_sync(name##_task skua_task_)                           \
    {                                                                                         \
        name##_args_ skua_args_ = skua_task_.args_;                                           \
        const void *skua_stolen_ = skua_pop_(skua_task_.after_);                              \
        if (skua_stolen_)                                                                     \
            return *(const name##_result_ *)skua_stolen_;                                     \
        return name(SKUA_MEMBERS_(params));                                                   \
    }                                                                                         \
    SKUA_DEFINE_SPAWN_(name##_result_, name, params)

/** SKUA_TASK() for a function that returns nothing. */
#define SKUA_VOID_TASK(name, params)                              \
    SKUA_DECLARE_(void, name, params)                             \
    static inline void name##_run_(void *skua_payload_)           \
    {                                                             \
        name##_args_ skua_args_ = *(name##_args_ *)skua_payload_; \
        name(SKUA_MEMBERS_(params));                              \
    }                                                             \
    SKUA_INLINE_ void name##_sync(name##_task skua_task_)         \
    {                                                             \
        if (!skua_pop_(skua_task_.after_))                        \
            name##_run_(&skua_task_.args_);                       \
    }                                                             \
    SKUA_DEFINE_SPAWN_(void, name, params)

/* In C++, GCC makes a loop of a task's last sync only if it knows that nothing throws. Clang gains
 * nothing, and would want the attribute on the definition too. */
#ifdef __clang__
#define SKUA_NOTHROW_
#else
#define SKUA_NOTHROW_ __attribute__((nothrow))
#endif

/* The handle keeps a copy of the arguments, so that a sync needs nothing from the slot, and no
 * address escapes: the compiler can then treat the child as an ordinary call. */
#define SKUA_DECLARE_(result, name, params)                        \
    SKUA_NOTHROW_ static inline result name(SKUA_PARAMS_(params)); \
    typedef struct {                                               \
        SKUA_FIELDS_(params)                                       \
    } name##_args_;                                                \
    typedef struct {                                               \
        skua_slot_ *after_;                                        \
        name##_args_ args_;                                        \
    } name##_task;                                                 \
    SKUA_ASSERT_(SKUA_FITS_(name##_args_), "the arguments of " #name " must " SKUA_FIT_);

#define SKUA_DEFINE_SPAWN_(result, name, params)                                \
    SKUA_INLINE_ SKUA_MUST_CHECK name##_task name##_spawn(SKUA_PARAMS_(params)) \
    {                                                                           \
        typedef name##_args_ skua_layout_;                                      \
        skua_slot_ *skua_place_ = skua_next_slot_();                            \
        SKUA_EACH_(SKUA_STORE_, params)                                         \
        name##_task skua_task_ = {skua_push_(skua_place_, name##_run_),         \
                                  {SKUA_FIELD_VALUES_(params)}};                \
        return skua_task_;                                                      \
    }                                                                           \
    static inline result name(SKUA_PARAMS_(params))

#define SKUA_ASSERT_RESULT_(result, value, name)                                     \
    SKUA_ASSERT_(SKUA_CAN_RETURN_(result, value),                                    \
                 "the result of " name " must not be an array, a function or void: " \
                 "use a struct, a pointer or SKUA_VOID_TASK");                       \
    SKUA_ASSERT_(SKUA_FITS_(value), "the result of " name " must " SKUA_FIT_)

#define SKUA_FITS_(type) \
    (sizeof(type) <= SKUA_TASK_BYTES && __alignof__(type) <= 16 && SKUA_IS_PLAIN_(type))
#ifdef __cplusplus
#define SKUA_FIT_ "be plain data that fits in SKUA_TASK_BYTES, with no reference: pass a pointer"
#else
#define SKUA_FIT_ "fit in SKUA_TASK_BYTES: pass a pointer"
#endif

/* clang-format off */
#define SKUA_STORE_(type, name)      SKUA_STORE_ONE_(name) SKUA_STORE_A_
#define SKUA_STORE_A_(type, name)    SKUA_STORE_ONE_(name) SKUA_STORE_
#define SKUA_STORE_END_
#define SKUA_STORE_A_END_
/* clang-format on */

#define SKUA_STORE_ONE_(name)                                             \
    __builtin_memcpy(skua_place_->payload + offsetof(skua_layout_, name), \
                     (const void *)SKUA_ADDRESS_(name),                   \
                     sizeof(__typeof__(((skua_layout_ *)0)->name)));

#endif
