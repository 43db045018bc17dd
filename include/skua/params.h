/** @file skua/params.h
 * Private: what typed tasks and typed loops make of their lists of `(type, name)` pairs.
 */
#ifndef SKUA_PARAMS_H
#define SKUA_PARAMS_H

#include <skua/base.h>

/* GCC then reports a mistake at the user's line, without the chain of macros that led to it. */
#if !defined(__clang__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

/* --- Types ---
 *
 * SKUA_VALUE_(type) is what a parameter of that type holds: an array or a function becomes a
 * pointer, and `const`, `volatile` and `restrict` go. A type that is refused gets a stand-in with
 * which the rest compiles, and which fails SKUA_IS_PLAIN_, so that an assertion is the only error.
 */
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
        ~type();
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
#define SKUA_IS_PLAIN_(type) __is_trivially_copyable(type)
#define SKUA_ASSERT_ static_assert
#define SKUA_ADDRESS_(object) __builtin_addressof(object)
#else
#define SKUA_VALUE_(type)                                                                 \
    __typeof__(((void)0, *__builtin_choose_expr(__builtin_types_compatible_p(type, void), \
                                                (char *)0, (__typeof__(type) *)0)))
#define SKUA_CAN_RETURN_(result, value) __builtin_types_compatible_p(result, value)
#define SKUA_IS_PLAIN_(type) 1
#define SKUA_ASSERT_ _Static_assert
#define SKUA_ADDRESS_(object) (&(object))
#endif

/* --- Checking a list ---
 *
 * A mistake that reached the walks below would be reported once for each of them. So a public macro
 * takes its list as `...`, and starts with SKUA_IF_PAIRS_(good, bad, list). That gives the name of
 * one of two macros, for the caller to invoke. `good` gets SKUA_PAIRS_(list), which is empty for
 * `(void)` and `()`. `bad` should fail an assertion that quotes SKUA_PAIRS_RULE_.
 */
#define SKUA_IF_PAIRS_(good, bad, ...) \
    SKUA_SECOND_(SKUA_SECOND_(__VA_ARGS__, SKUA_CHECK_, ~)(good, __VA_ARGS__), bad, ~)
#define SKUA_PAIRS_(...) SKUA_SECOND_(SKUA_IF_NONE_ __VA_ARGS__(~, ~, ~), __VA_ARGS__, ~)
#define SKUA_PAIRS_RULE_ "pairs with nothing between them, as in (int, a)(char *, b), or (void)"

#define SKUA_SECOND_(...) SKUA_SECOND_OF_(__VA_ARGS__)
#define SKUA_SECOND_OF_(first, second, ...) second
#define SKUA_THIRD_(first, second, third, ...) third
#define SKUA_THIRD_OF_(...) SKUA_THIRD_(__VA_ARGS__)
#define SKUA_NOTHING_(...)

/* clang-format off */
/* A step gives the name of the next only for a good pair, so only a good list reaches the triple at
 * its end. That gives the comma which moves `good` into second place. */
#define SKUA_CHECK_(good, list) SKUA_CHECK_LIST_(good, SKUA_PAIRS_(list))
#define SKUA_CHECK_LIST_(good, list) SKUA_CHECK_A_ list (~, ~, SKUA_CHECKED_) (good)
#define SKUA_CHECK_A_(...) SKUA_THIRD_(__VA_ARGS__, SKUA_PAIR_, SKUA_NOTHING_, ~)(SKUA_CHECK_B_, __VA_ARGS__)
#define SKUA_CHECK_B_(...) SKUA_THIRD_(__VA_ARGS__, SKUA_PAIR_, SKUA_NOTHING_, ~)(SKUA_CHECK_A_, __VA_ARGS__)
#define SKUA_PAIR_(next, type, name) SKUA_SECOND_(SKUA_NO_NAME_##name, next, name##_)
#define SKUA_CHECKED_(...) SKUA_ACCEPT_
#define SKUA_ACCEPT_(good) ~, good

/* How the second of two ordinary parameters most often starts, as in (int a, int b). The pastes
 * themselves fail for (int, *a) and (int, a[3]). */
#define SKUA_NO_NAME_         ~, ~
#define SKUA_NO_NAME_char     ~, ~
#define SKUA_NO_NAME_const    ~, ~
#define SKUA_NO_NAME_double   ~, ~
#define SKUA_NO_NAME_float    ~, ~
#define SKUA_NO_NAME_int      ~, ~
#define SKUA_NO_NAME_long     ~, ~
#define SKUA_NO_NAME_size_t   ~, ~
#define SKUA_NO_NAME_struct   ~, ~
#define SKUA_NO_NAME_unsigned ~, ~
#define SKUA_NO_NAME_void     ~, ~

#define SKUA_IF_NONE_(...) SKUA_THIRD_(__VA_ARGS__, SKUA_NOTHING_, SKUA_LONE_, ~)(__VA_ARGS__)
#define SKUA_LONE_(word) SKUA_NONE_##word()
#define SKUA_NONE_() ~, SKUA_NOTHING_
#define SKUA_NONE_void() ~, SKUA_NOTHING_
/* clang-format on */

/* --- Walking a list, of any length, or empty ---
 *
 *     SKUA_PARAMS_(list)         int a, char *b, or void. The qualifiers stay.
 *     SKUA_NAMES_(list)          a, b
 *     SKUA_MEMBERS_(list)        skua_args_.a, skua_args_.b
 *     SKUA_MORE_PARAMS_(list)    and so on: the same with a comma before each, to follow others
 *     SKUA_FIELDS_(list)         int a; char *b; or one unused char, since C has no empty struct
 *     SKUA_FIELD_VALUES_(list)   what initialises those fields from the parameters
 */
#define SKUA_PARAMS_(list) SKUA_LIST_OR_(void, list, SKUA_MORE_PARAMS_(list))
#define SKUA_NAMES_(list) SKUA_LIST_OR_(, list, SKUA_MORE_NAMES_(list))
#define SKUA_MEMBERS_(list) SKUA_LIST_OR_(, list, SKUA_MORE_MEMBERS_(list))
#define SKUA_MORE_PARAMS_(list) SKUA_EACH_(SKUA_PARAM_, list)
#define SKUA_MORE_NAMES_(list) SKUA_EACH_(SKUA_NAME_, list)
#define SKUA_MORE_MEMBERS_(list) SKUA_EACH_(SKUA_MEMBER_, list)
#define SKUA_FIELDS_(list) SKUA_EACH_(SKUA_FIELD_, list) SKUA_IF_EMPTY_(list, char skua_none_;, )
#define SKUA_FIELD_VALUES_(list) SKUA_LIST_OR_(0, list, SKUA_MORE_NAMES_(list))

#define SKUA_IF_EMPTY_(list, then, otherwise) SKUA_THIRD_OF_(SKUA_IS_SOME_ list, otherwise, then, ~)
#define SKUA_IS_SOME_(type, name) ~, ~
#define SKUA_LIST_OR_(none, list, ...) \
    SKUA_IF_EMPTY_(list, SKUA_FIRST_, SKUA_REST_)(none, __VA_ARGS__)
#define SKUA_FIRST_(none, ...) none
#define SKUA_REST_(none, before_comma, ...) __VA_ARGS__

/* Each step leaves the name of the next step in front of the next pair; the name that is left at
 * the end is pasted into one that is empty. */
#define SKUA_EACH_(first, list) SKUA_FINISH_(first list)
#define SKUA_FINISH_(...) SKUA_PASTE_(__VA_ARGS__)
#define SKUA_PASTE_(...) __VA_ARGS__##END_

/* clang-format off */
#define SKUA_PARAM_(type, name)    , __typeof__(type) name SKUA_PARAM_A_
#define SKUA_PARAM_A_(type, name)  , __typeof__(type) name SKUA_PARAM_
#define SKUA_PARAM_END_
#define SKUA_PARAM_A_END_

#define SKUA_NAME_(type, name)     , name SKUA_NAME_A_
#define SKUA_NAME_A_(type, name)   , name SKUA_NAME_
#define SKUA_NAME_END_
#define SKUA_NAME_A_END_

#define SKUA_MEMBER_(type, name)   , skua_args_.name SKUA_MEMBER_A_
#define SKUA_MEMBER_A_(type, name) , skua_args_.name SKUA_MEMBER_
#define SKUA_MEMBER_END_
#define SKUA_MEMBER_A_END_

/* NOLINTBEGIN(bugprone-macro-parentheses): they are declarations */
#define SKUA_FIELD_(type, name)    SKUA_VALUE_(type) name; SKUA_FIELD_A_
#define SKUA_FIELD_A_(type, name)  SKUA_VALUE_(type) name; SKUA_FIELD_
/* NOLINTEND(bugprone-macro-parentheses) */
#define SKUA_FIELD_END_
#define SKUA_FIELD_A_END_
/* clang-format on */

#endif
