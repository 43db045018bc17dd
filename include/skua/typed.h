/** @file skua/typed.h
 * Typed tasks, for the finest grain: arguments and result pass by value.
 */
#ifndef SKUA_TYPED_H
#define SKUA_TYPED_H

#include <skua/fork.h>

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
 * together, and the result, are copied as bytes and must each fit in SKUA_TASK_BYTES. No C++
 * exception may leave the function, even when it is called directly.
 */
#define SKUA_TASK(result, name, params)                                 \
    SKUA_DECLARE_(result, name, params)                                 \
    SKUA_ASSERT_FITS_(result, "the result of " #name);                  \
    static inline void name##_run_(void *skua_payload_)                 \
    {                                                                   \
        name##_args_ skua_args_ = *(name##_args_ *)skua_payload_;       \
        result skua_result_ = name(SKUA_EACH_(SKUA_MEMBER_, params));   \
        __builtin_memcpy(skua_payload_, &skua_result_, sizeof(result)); \
    }                                                                   \
    SKUA_INLINE_ result name##_sync(name##_task skua_task_)             \
    {                                                                   \
        name##_args_ skua_args_ = skua_task_.args_;                     \
        const void *skua_stolen_ = skua_pop_(skua_task_.after_);        \
        if (skua_stolen_)                                               \
            return *(result const *)skua_stolen_;                       \
        return name(SKUA_EACH_(SKUA_MEMBER_, params));                  \
    }                                                                   \
    SKUA_DEFINE_SPAWN_(result, name, params)

/** SKUA_TASK() for a function that returns nothing. */
#define SKUA_VOID_TASK(name, params)                              \
    SKUA_DECLARE_(void, name, params)                             \
    static inline void name##_run_(void *skua_payload_)           \
    {                                                             \
        name##_args_ skua_args_ = *(name##_args_ *)skua_payload_; \
        name(SKUA_EACH_(SKUA_MEMBER_, params));                   \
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
#define SKUA_DECLARE_(result, name, params)                                   \
    SKUA_NOTHROW_ static inline result name(SKUA_EACH_(SKUA_PARAM_, params)); \
    typedef struct {                                                          \
        SKUA_EACH_(SKUA_FIELD_, params)                                       \
    } name##_args_;                                                           \
    typedef struct {                                                          \
        skua_slot_ *after_;                                                   \
        name##_args_ args_;                                                   \
    } name##_task;                                                            \
    SKUA_ASSERT_FITS_(name##_args_, "the arguments of " #name);

#define SKUA_DEFINE_SPAWN_(result, name, params)                                           \
    SKUA_INLINE_ SKUA_MUST_CHECK name##_task name##_spawn(SKUA_EACH_(SKUA_PARAM_, params)) \
    {                                                                                      \
        typedef name##_args_ skua_layout_;                                                 \
        skua_slot_ *skua_place_ = skua_next_slot_();                                       \
        SKUA_EACH_(SKUA_STORE_, params)                                                    \
        name##_task skua_task_ = {skua_push_(skua_place_, name##_run_),                    \
                                  {SKUA_EACH_(SKUA_NAME_, params)}};                       \
        return skua_task_;                                                                 \
    }                                                                                      \
    static inline result name(SKUA_EACH_(SKUA_PARAM_, params))

#ifdef __cplusplus
#define SKUA_ASSERT_FITS_(type, what)                                       \
    static_assert(sizeof(type) <= SKUA_TASK_BYTES && alignof(type) <= 16 && \
                      __is_trivially_copyable(type),                        \
                  what " must be plain data that fits in SKUA_TASK_BYTES: pass a pointer")
#else
#define SKUA_ASSERT_FITS_(type, what)                                       \
    _Static_assert(sizeof(type) <= SKUA_TASK_BYTES && _Alignof(type) <= 16, \
                   what " must fit in SKUA_TASK_BYTES: pass a pointer")
#endif

/* Walk (type, name)(type, name)... of any length. Each step leaves the name of the next step in
 * front of the next pair; the name that is left at the end is pasted into one that is empty. */
#define SKUA_EACH_(first, params) SKUA_FINISH_(first params)
#define SKUA_FINISH_(...) SKUA_PASTE_(__VA_ARGS__)
#define SKUA_PASTE_(...) __VA_ARGS__##END_

/* clang-format off */
#define SKUA_PARAM_(type, name)      type name SKUA_PARAM_A_
#define SKUA_PARAM_A_(type, name)  , type name SKUA_PARAM_B_
#define SKUA_PARAM_B_(type, name)  , type name SKUA_PARAM_A_
#define SKUA_PARAM_A_END_
#define SKUA_PARAM_B_END_

#define SKUA_NAME_(type, name)       name SKUA_NAME_A_
#define SKUA_NAME_A_(type, name)   , name SKUA_NAME_B_
#define SKUA_NAME_B_(type, name)   , name SKUA_NAME_A_
#define SKUA_NAME_A_END_
#define SKUA_NAME_B_END_

#define SKUA_MEMBER_(type, name)     skua_args_.name SKUA_MEMBER_A_
#define SKUA_MEMBER_A_(type, name) , skua_args_.name SKUA_MEMBER_B_
#define SKUA_MEMBER_B_(type, name) , skua_args_.name SKUA_MEMBER_A_
#define SKUA_MEMBER_A_END_
#define SKUA_MEMBER_B_END_

#define SKUA_FIELD_(type, name)      type name; SKUA_FIELD_A_
#define SKUA_FIELD_A_(type, name)    type name; SKUA_FIELD_
#define SKUA_FIELD_END_
#define SKUA_FIELD_A_END_

#define SKUA_STORE_(type, name)      SKUA_STORE_ONE_(type, name) SKUA_STORE_A_
#define SKUA_STORE_A_(type, name)    SKUA_STORE_ONE_(type, name) SKUA_STORE_
#define SKUA_STORE_END_
#define SKUA_STORE_A_END_
/* clang-format on */

#define SKUA_STORE_ONE_(type, name) \
    __builtin_memcpy(skua_place_->payload + offsetof(skua_layout_, name), &(name), sizeof(type));

#endif
