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
        name##_result_ skua_result_ = name(SKUA_EACH_(SKUA_MEMBER_, params));                 \
        __builtin_memcpy(skua_payload_, SKUA_ADDRESS_(skua_result_), sizeof(name##_result_)); \
    }                                                                                         \
    SKUA_INLINE_ name##_result_ name##_sync(name##_task skua_task_)                           \
    {                                                                                         \
        name##_args_ skua_args_ = skua_task_.args_;                                           \
        const void *skua_stolen_ = skua_pop_(skua_task_.after_);                              \
        if (skua_stolen_)                                                                     \
            return *(const name##_result_ *)skua_stolen_;                                     \
        return name(SKUA_EACH_(SKUA_MEMBER_, params));                                        \
    }                                                                                         \
    SKUA_DEFINE_SPAWN_(name##_result_, name, params)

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
    SKUA_ASSERT_(SKUA_FITS_(name##_args_), "the arguments of " #name " must " SKUA_FIT_);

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

#define SKUA_ASSERT_RESULT_(result, value, name)                                     \
    SKUA_ASSERT_(SKUA_CAN_RETURN_(result, value),                                    \
                 "the result of " name " must not be an array, a function or void: " \
                 "use a struct, a pointer or SKUA_VOID_TASK");                       \
    SKUA_ASSERT_(SKUA_FITS_(value), "the result of " name " must " SKUA_FIT_)

/* SKUA_VALUE_(type) is what a parameter of that type holds: an array or a function becomes a
 * pointer, and qualifiers go. A type that is refused gets a stand-in with which the rest compiles,
 * so that the assertion is the only error. */
#ifdef __cplusplus
extern "C++" {
template <class T, bool = __is_trivially_copyable(T) && __is_constructible(T, T &)>
struct skua_value_ {
    typedef T type;
};

template <class T> struct skua_value_<T, false> {
    struct type {
        template <class From> type(const From &);
        operator T() const;
        ~type(); /* which fails SKUA_FITS_ */
    };
};

/* Deduced, because GCC warns of a vector type that is written as a template's argument. Value
 * sheds the typedef, through which GCC would copy a struct once more. */
template <class T, class Value = typename skua_value_<T>::type> Value skua_value_of_(void (*)(T));
char skua_value_of_(void (*)());
}
#define SKUA_VALUE_(type) decltype(skua_value_of_(static_cast<void (*)(type)>(nullptr)))
#define SKUA_CAN_RETURN_(result, value) \
    (!__is_trivially_copyable(value) || __is_constructible(result, result))
#define SKUA_FITS_(type) \
    (sizeof(type) <= SKUA_TASK_BYTES && alignof(type) <= 16 && __is_trivially_copyable(type))
#define SKUA_FIT_ "be plain data that fits in SKUA_TASK_BYTES, with no reference: pass a pointer"
#define SKUA_ASSERT_ static_assert
#define SKUA_ADDRESS_(object) __builtin_addressof(object)
#else
#define SKUA_VALUE_(type)                                                                 \
    __typeof__(((void)0, *__builtin_choose_expr(__builtin_types_compatible_p(type, void), \
                                                (char *)0, (__typeof__(type) *)0)))
#define SKUA_CAN_RETURN_(result, value) __builtin_types_compatible_p(result, value)
#define SKUA_FITS_(type) (sizeof(type) <= SKUA_TASK_BYTES && _Alignof(type) <= 16)
#define SKUA_FIT_ "fit in SKUA_TASK_BYTES: pass a pointer"
#define SKUA_ASSERT_ _Static_assert
#define SKUA_ADDRESS_(object) (&(object))
#endif

/* Walk (type, name)(type, name)... of any length. Each step leaves the name of the next step in
 * front of the next pair; the name that is left at the end is pasted into one that is empty. */
#define SKUA_EACH_(first, params) SKUA_FINISH_(first params)
#define SKUA_FINISH_(...) SKUA_PASTE_(__VA_ARGS__)
#define SKUA_PASTE_(...) __VA_ARGS__##END_

/* clang-format off */
#define SKUA_PARAM_(type, name)      __typeof__(type) name SKUA_PARAM_A_
#define SKUA_PARAM_A_(type, name)  , __typeof__(type) name SKUA_PARAM_B_
#define SKUA_PARAM_B_(type, name)  , __typeof__(type) name SKUA_PARAM_A_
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

/* NOLINTBEGIN(bugprone-macro-parentheses): they are declarations */
#define SKUA_FIELD_(type, name)      SKUA_VALUE_(type) name; SKUA_FIELD_A_
#define SKUA_FIELD_A_(type, name)    SKUA_VALUE_(type) name; SKUA_FIELD_
/* NOLINTEND(bugprone-macro-parentheses) */
#define SKUA_FIELD_END_
#define SKUA_FIELD_A_END_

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
