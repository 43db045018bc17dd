/** @file skua/typed_loops.h
 * Typed loops, reductions, scans, searches and filters: write the body for one index, and call it.
 *
 * Each macro declares a static function, and is followed by the body that this runs for each item:
 *
 *     SKUA_SUM(double, dot, i, (const double *, x)(const double *, y)) { return x[i] * y[i]; }
 *
 *     double product = dot(NULL, 0, count, x, y);
 *
 * The last argument of a macro lists the parameters as SKUA_TASK() does, or is `(void)`. They are
 * copied as bytes, may have any size, and are constant in the body. The body is inlined in a loop,
 * which vectorises from `-O2`. That is fastest if the pointers that it writes through are
 * `restrict`. The pool, the range, threads and ordering are as for skua_for(), and no C++ exception
 * may leave a body. None of these functions can fail.
 */
#ifndef SKUA_TYPED_LOOPS_H
#define SKUA_TYPED_LOOPS_H

#include <skua/filter.h>
#include <skua/loop.h>
#include <skua/params.h>
#include <skua/reduce.h>

/** Declare `void name(pool, begin, end, params)`, which runs the body for each `size_t index` of
 * the range. A `return` ends only that item. */
#define SKUA_FOR(name, index, ...) SKUA_LOOP_(SKUA_FOR_, void, name, index, ~, __VA_ARGS__)

/**
 * Declare `type name(pool, begin, end, params)`, the sum of what the body returns for each index.
 *
 * @p type is a real floating type, or an integer of up to 64 bits. The items are grouped by the
 * length of the range alone, so the result has the same bits at every thread count. A signed sum
 * must not overflow over any part of the range.
 */
#define SKUA_SUM(type, name, index, ...) \
    SKUA_LOOP_(SKUA_NUMERIC_, type, name, index, SKUA_SUM_, __VA_ARGS__)

/** SKUA_SUM() for the least value. NaNs are passed over. If that leaves none, the result is the
 * greatest value of @p type, or infinity. */
#define SKUA_MIN(type, name, index, ...) \
    SKUA_LOOP_(SKUA_NUMERIC_, type, name, index, SKUA_MIN_, __VA_ARGS__)

/** SKUA_MIN() for the greatest value. If there is none, it is the least, or minus infinity. */
#define SKUA_MAX(type, name, index, ...) \
    SKUA_LOOP_(SKUA_NUMERIC_, type, name, index, SKUA_MAX_, __VA_ARGS__)

/**
 * Declare `type name(pool, begin, end, type identity, params)`, which joins what the body returns
 * for each index with `type combine(type earlier, type later)`.
 *
 * As in skua_reduce(), the operation must be associative, need not commute, and is grouped in the
 * same way at every thread count. @p type is plain data of up to SKUA_SMALL_VALUE_BYTES.
 */
#define SKUA_REDUCE(type, name, combine, index, ...) \
    SKUA_LOOP_(SKUA_REDUCE_, type, name, index, combine, __VA_ARGS__)

/**
 * SKUA_REDUCE() whose body also learns the value of all earlier items, as in skua_scan().
 *
 * The body runs twice for each index, and returns the item's own value both times. The first time,
 * `const type *before` is NULL, and the body should change nothing. The second time, it points to
 * the value of the earlier items, and the body writes its output. That may replace the item's own
 * input, but nothing that another item reads.
 */
#define SKUA_SCAN(type, name, combine, index, before, ...) \
    SKUA_LOOP_(SKUA_SCAN_, type, name, index, (combine, before), __VA_ARGS__)

/**
 * Declare `void name(pool, begin, end, type *totals, size_t length, params)`, which adds to the
 * @p length numbers of an array, such as a histogram.
 *
 * The body returns nothing. It adds to `type *totals`, which may be its thread's own array, and so
 * must not rely on what that holds. See skua_accumulate() for the order, and for the memory. The
 * array may be NULL only if its length is 0.
 */
#define SKUA_ACCUMULATE(type, name, totals, index, ...) \
    SKUA_LOOP_(SKUA_ACCUMULATE_, type, name, index, totals, __VA_ARGS__)

/** Declare `size_t name(pool, begin, end, params)`: as skua_find(), the lowest index for which the
 * body returns true, or `end`. The body may run for any index of the range, and twice for
 * some, so it should have no other effect. */
#define SKUA_FIND(name, index, ...) SKUA_LOOP_(SKUA_FIND_, bool, name, index, ~, __VA_ARGS__)

/**
 * Declare two functions, whose body says whether the element `type item` passes:
 *
 *     size_t name_filter(pool, const type *in, size_t count, type *out, params);
 *     size_t name_partition(pool, type *base, size_t count, params);
 *
 * They are skua_filter() and skua_partition(), and return how many elements passed.
 */
#define SKUA_PREDICATE(type, name, item, ...) \
    SKUA_LOOP_(SKUA_PREDICATE_, type, name, item, ~, __VA_ARGS__)

/* Many arguments are types, and a body is declared and defined by one macro.
 * NOLINTBEGIN(bugprone-macro-parentheses, readability-avoid-const-params-in-decls) */

/* --- What they share ---
 *
 * The public function packs its arguments, `name_piece_` unpacks them for `name_range_`, and that
 * loops over `name_body_`. Only the range function has the program's qualifiers: `restrict` on the
 * body would hold for one item at a time, and would hide the other from GCC.
 *
 * Mistakes are caught here, because GCC lists every macro that leads to an error. After a bad list
 * no semicolon follows, so that the compiler skips the body and does not report each name in it.
 */
#define SKUA_LOOP_(form, type, name, index, extra, ...)                                      \
    SKUA_ASSERT_(SKUA_IF_LOOP_(1, 0, index, __VA_ARGS__) == 1,                               \
                 "a typed loop takes " form##HEAD_ ", and then " SKUA_PAIRS_RULE_);          \
    SKUA_ASSERT_(SKUA_IF_LOOP_(SKUA_ARE_PLAIN_, SKUA_ANY_TYPE_, index,                       \
                               __VA_ARGS__)(SKUA_PAIRS_(__VA_ARGS__)) == 1,                  \
                 "the arguments of " #name                                                   \
                 " must be plain data, with no reference: pass a pointer");                  \
    SKUA_ASSERT_(SKUA_IF_LOOP_(form##TAKES_, SKUA_ANY_TYPE_, index, __VA_ARGS__)(type) == 1, \
                 "the type of " #name " must be " form##RULE_)                               \
    SKUA_IF_LOOP_(; form, SKUA_NOTHING_, index, __VA_ARGS__)                                 \
    (type, name, index, extra, SKUA_PAIRS_(__VA_ARGS__))

/* Where an argument is missing, the list has come in place of the index. */
#define SKUA_IF_LOOP_(good, bad, index, ...) \
    SKUA_IF_PAIRS_(good, bad, SKUA_SECOND_(SKUA_IF_LIST_ index, , ~) __VA_ARGS__)
#define SKUA_IF_LIST_(...) ~, ~
#define SKUA_ANY_TYPE_(...) 1
#define SKUA_ARE_PLAIN_(list) (1 SKUA_EACH_(SKUA_AND_PLAIN_, list))
#define SKUA_IS_DATA_(type) \
    (SKUA_CAN_RETURN_(type, SKUA_VALUE_(type)) && SKUA_IS_PLAIN_(SKUA_VALUE_(type)))

#define SKUA_BODY_ static inline __attribute__((always_inline, unused))
#define SKUA_CALL_ static inline __attribute__((unused))

/* At -O2, GCC gives up on a loop of unknown length. Before version 12, it lost other options when
 * it was told otherwise. */
#if __GNUC__ >= 12 && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && !defined(__clang__)
#define SKUA_RANGE_ static __attribute__((optimize("vect-cost-model=dynamic")))
#else
#define SKUA_RANGE_ static inline
#endif

/* clang-format off */
#define SKUA_CONSTANT_(type, name)   , __attribute__((unused)) SKUA_VALUE_(type) const name SKUA_CONSTANT_A_
#define SKUA_CONSTANT_A_(type, name) , __attribute__((unused)) SKUA_VALUE_(type) const name SKUA_CONSTANT_
#define SKUA_CONSTANT_END_
#define SKUA_CONSTANT_A_END_

#define SKUA_AND_PLAIN_(type, name)   && SKUA_IS_PLAIN_(SKUA_VALUE_(type)) SKUA_AND_PLAIN_A_
#define SKUA_AND_PLAIN_A_(type, name) && SKUA_IS_PLAIN_(SKUA_VALUE_(type)) SKUA_AND_PLAIN_
#define SKUA_AND_PLAIN_END_
#define SKUA_AND_PLAIN_A_END_
/* clang-format on */

#define SKUA_BODY_OF_(result, name, first, list) \
    SKUA_BODY_ result name##_body_(__attribute__((unused)) first SKUA_EACH_(SKUA_CONSTANT_, list))

/* `own` is a further field, which comes last. */
#define SKUA_ARGS_(name, own, list) \
    typedef struct {                \
        SKUA_FIELDS_(list) own      \
    } name##_args_;

#define SKUA_PACK_(name, list, ...) \
    name##_args_ skua_args_ = {SKUA_FIELD_VALUES_(list), __VA_ARGS__}
#define SKUA_UNPACK_(name) \
    __attribute__((unused)) name##_args_ skua_args_ = *(name##_args_ *)skua_arg_
#define SKUA_SPAN_ size_t skua_begin_, size_t skua_end_

#define SKUA_FOR_HEAD_ "its name, its index"
#define SKUA_FOR_TAKES_ SKUA_ANY_TYPE_
#define SKUA_FOR_RULE_ ""
#define SKUA_FOR_(type, name, index, none, list)                                    \
    SKUA_ARGS_(name, , list)                                                        \
    SKUA_BODY_OF_(void, name, size_t index, list);                                  \
    SKUA_RANGE_ void name##_range_(SKUA_SPAN_ SKUA_MORE_PARAMS_(list))              \
    {                                                                               \
        for (size_t skua_i_ = skua_begin_; skua_i_ < skua_end_; skua_i_++)          \
            name##_body_(skua_i_ SKUA_MORE_NAMES_(list));                           \
    }                                                                               \
    SKUA_RANGE_ void name##_piece_(SKUA_SPAN_, void *skua_arg_)                     \
    {                                                                               \
        SKUA_UNPACK_(name);                                                         \
        name##_range_(skua_begin_, skua_end_ SKUA_MORE_MEMBERS_(list));             \
    }                                                                               \
    SKUA_CALL_ void name(skua_pool *skua_pool_, SKUA_SPAN_ SKUA_MORE_PARAMS_(list)) \
    {                                                                               \
        SKUA_PACK_(name, list, );                                                   \
        skua_for(skua_pool_, skua_begin_, skua_end_, name##_piece_, &skua_args_);   \
    }                                                                               \
    SKUA_BODY_OF_(void, name, size_t index, list)

/* --- Reductions --- */

/* What joins `name_range_`, which extends a value, and `combine` to skua_reduce(). That cannot
 * refuse them. */
#define SKUA_REDUCER_(name, combine, list)                                                         \
    SKUA_RANGE_ void name##_piece_(SKUA_SPAN_, void *skua_value_at_, void *skua_arg_)              \
    {                                                                                              \
        SKUA_UNPACK_(name);                                                                        \
        name##_type_ *skua_total_ = (name##_type_ *)skua_value_at_;                                \
        *skua_total_ =                                                                             \
            name##_range_(skua_begin_, skua_end_, *skua_total_ SKUA_MORE_MEMBERS_(list));          \
    }                                                                                              \
    static inline void name##_join_(void *skua_value_at_, const void *skua_next_, void *skua_arg_) \
    {                                                                                              \
        name##_type_ *skua_total_ = (name##_type_ *)skua_value_at_;                                \
        (void)skua_arg_;                                                                           \
        *skua_total_ = combine(*skua_total_, *(const name##_type_ *)skua_next_);                   \
    }

/* After `run` come its arguments between the range and the program's pointer. */
#define SKUA_RUN_REDUCER_(name, identity, list, run, ...)                                    \
    SKUA_PACK_(name, list, );                                                                \
    name##_type_ skua_total_ = identity;                                                     \
    const skua_reducer skua_reducer_ = {sizeof skua_total_, SKUA_ADDRESS_(identity),         \
                                        name##_piece_, name##_join_};                        \
    skua_status skua_ok_ = run(skua_pool_, skua_begin_, skua_end_, __VA_ARGS__, &skua_args_, \
                               SKUA_ADDRESS_(skua_total_), NULL);                            \
    (void)skua_ok_;                                                                          \
    return skua_total_

#define SKUA_REDUCE_HEAD_ "its type, its name, a function, its index"
#define SKUA_REDUCE_TAKES_(type)                                                   \
    (SKUA_IS_DATA_(type) && sizeof(SKUA_VALUE_(type)) <= SKUA_SMALL_VALUE_BYTES && \
     __alignof__(SKUA_VALUE_(type)) <= 64)
#define SKUA_REDUCE_RULE_ "plain data that fits in SKUA_SMALL_VALUE_BYTES, and not an array"
#define SKUA_REDUCE_(type, name, index, combine, list)                                           \
    typedef SKUA_VALUE_(type) name##_type_;                                                      \
    SKUA_ARGS_(name, , list)                                                                     \
    SKUA_BODY_OF_(name##_type_, name, size_t index, list);                                       \
    SKUA_BODY_ name##_type_ name##_of_(name##_type_ skua_a_, name##_type_ skua_b_)               \
    {                                                                                            \
        return combine(skua_a_, skua_b_);                                                        \
    }                                                                                            \
    SKUA_RANGE_ name##_type_ name##_range_(SKUA_SPAN_,                                           \
                                           name##_type_ skua_total_ SKUA_MORE_PARAMS_(list))     \
    {                                                                                            \
        for (size_t skua_i_ = skua_begin_; skua_i_ < skua_end_; skua_i_++)                       \
            skua_total_ = name##_of_(skua_total_, name##_body_(skua_i_ SKUA_MORE_NAMES_(list))); \
        return skua_total_;                                                                      \
    }                                                                                            \
    SKUA_REDUCER_(name, name##_of_, list)                                                        \
    SKUA_CALL_ name##_type_ name(skua_pool *skua_pool_, SKUA_SPAN_,                              \
                                 name##_type_ skua_identity_ SKUA_MORE_PARAMS_(list))            \
    {                                                                                            \
        SKUA_RUN_REDUCER_(name, skua_identity_, list, skua_reduce, &skua_reducer_);              \
    }                                                                                            \
    SKUA_BODY_OF_(name##_type_, name, size_t index, list)

#define SKUA_COMBINE_IN_(combine, before) combine
#define SKUA_BEFORE_IN_(combine, before) before
#define SKUA_SCAN_BODY_(name, index, names, list)                                         \
    SKUA_BODY_ name##_type_ name##_body_(const name##_type_ *const SKUA_BEFORE_IN_ names, \
                                         __attribute__((unused))                          \
                                         size_t index SKUA_EACH_(SKUA_CONSTANT_, list))

/* The body is inlined in both passes, and each keeps only its own side of the test of `before`. */
#define SKUA_SCAN_PASS_(name, pass, before, list)                                              \
    SKUA_RANGE_ name##_type_ name##pass(SKUA_SPAN_,                                            \
                                        name##_type_ skua_total_ SKUA_MORE_PARAMS_(list))      \
    {                                                                                          \
        for (size_t skua_i_ = skua_begin_; skua_i_ < skua_end_; skua_i_++)                     \
            skua_total_ =                                                                      \
                name##_of_(skua_total_, name##_body_(before, skua_i_ SKUA_MORE_NAMES_(list))); \
        return skua_total_;                                                                    \
    }

#define SKUA_SCAN_HEAD_ "its type, its name, a function, its index, its prefix"
#define SKUA_SCAN_TAKES_ SKUA_REDUCE_TAKES_
#define SKUA_SCAN_RULE_ SKUA_REDUCE_RULE_
#define SKUA_SCAN_(type, name, index, names, list)                                               \
    typedef SKUA_VALUE_(type) name##_type_;                                                      \
    SKUA_ARGS_(name, , list)                                                                     \
    SKUA_SCAN_BODY_(name, index, names, list);                                                   \
    SKUA_BODY_ name##_type_ name##_of_(name##_type_ skua_a_, name##_type_ skua_b_)               \
    {                                                                                            \
        return SKUA_COMBINE_IN_ names(skua_a_, skua_b_);                                         \
    }                                                                                            \
    SKUA_SCAN_PASS_(name, _range_, NULL, list)                                                   \
    SKUA_SCAN_PASS_(name, _write_range_, SKUA_ADDRESS_(skua_total_), list)                       \
    SKUA_REDUCER_(name, name##_of_, list)                                                        \
    SKUA_RANGE_ void name##_write_(SKUA_SPAN_, void *skua_prefix_, void *skua_arg_)              \
    {                                                                                            \
        SKUA_UNPACK_(name);                                                                      \
        name##_write_range_(skua_begin_, skua_end_,                                              \
                            *(name##_type_ *)skua_prefix_ SKUA_MORE_MEMBERS_(list));             \
    }                                                                                            \
    SKUA_CALL_ name##_type_ name(skua_pool *skua_pool_, SKUA_SPAN_,                              \
                                 name##_type_ skua_identity_ SKUA_MORE_PARAMS_(list))            \
    {                                                                                            \
        SKUA_RUN_REDUCER_(name, skua_identity_, list, skua_scan, &skua_reducer_, name##_write_); \
    }                                                                                            \
    SKUA_SCAN_BODY_(name, index, names, list)

/* SKUA_NUMBER_(type) is the type itself, or a stand-in if it is refused, as in SKUA_VALUE_(). */
#define SKUA_CLASS_OF_(type) __builtin_classify_type(*(SKUA_VALUE_(type) *)0)
#define SKUA_IS_REAL_(type) (SKUA_CLASS_OF_(type) == __builtin_classify_type(0.0))
#ifdef __cplusplus
extern "C++" {
template <class T, bool> struct skua_number_ {
    typedef T type;
};
template <class T> struct skua_number_<T, false> {
    typedef int type;
};
}
#define SKUA_IS_INTEGER_(type)                                                                    \
    (SKUA_CLASS_OF_(type) == __builtin_classify_type(0) && !__is_same(SKUA_VALUE_(type), bool) && \
     !__is_enum(SKUA_VALUE_(type)))
#define SKUA_NUMBER_(number) skua_number_<SKUA_VALUE_(number), SKUA_IS_NUMBER_(number)>::type
#else
#define SKUA_IS_INTEGER_(type)                             \
    (SKUA_CLASS_OF_(type) == __builtin_classify_type(0) && \
     !__builtin_types_compatible_p(type, bool))
#define SKUA_NUMBER_(type) \
    __typeof__(__builtin_choose_expr(SKUA_IS_NUMBER_(type), *(SKUA_VALUE_(type) *)0, 0))
#endif
#define SKUA_IS_NUMBER_(type)                     \
    (SKUA_CAN_RETURN_(type, SKUA_VALUE_(type)) && \
     (SKUA_IS_REAL_(type) || (SKUA_IS_INTEGER_(type) && sizeof(SKUA_VALUE_(type)) <= 8)))

#if __FINITE_MATH_ONLY__
#define SKUA_GREATEST_REAL_(type)                                \
    (sizeof(type) == sizeof(float)    ? (long double)__FLT_MAX__ \
     : sizeof(type) == sizeof(double) ? (long double)__DBL_MAX__ \
                                      : __LDBL_MAX__)
#else
#define SKUA_GREATEST_REAL_(type) __builtin_inf()
#endif

/* The arm that is not taken must convert without a warning too. */
#define SKUA_IS_SIGNED_(type) ((type)-1 < (type)1)
#define SKUA_SUM_FROM_(type) (type)0
#define SKUA_MIN_FROM_(type)                                           \
    (SKUA_IS_REAL_(type)                                               \
         ? (type)(SKUA_IS_REAL_(type) ? SKUA_GREATEST_REAL_(type) : 0) \
         : (type)(UINT64_MAX >> (64 - 8 * sizeof(type) + SKUA_IS_SIGNED_(type)) % 64))
#define SKUA_MAX_FROM_(type) (SKUA_IS_SIGNED_(type) ? (type)(-SKUA_MIN_FROM_(type) - 1) : (type)0)
#define SKUA_SUM_OF_(a, b) ((a) + (b))
#define SKUA_MIN_OF_(a, b) ((b) < (a) ? (b) : (a))
#define SKUA_MAX_OF_(a, b) ((b) > (a) ? (b) : (a))

/* A compiler may not regroup floating-point operations, so the source does: item i of a block goes
 * to lane i % SKUA_LANES_, and the lanes are folded by halves. That is the same arithmetic with any
 * vectors or none. They fill eight of the narrowest registers, which hides an addition's delay. */
#define SKUA_LANES_(type) (128 / sizeof(type))

/* GCC keeps the lanes in registers only if their loops are unrolled, and vectorises the body only
 * if that one is not unrolled before. Clang needs to see them stored, or it uses short vectors. */
#ifdef __clang__
#define SKUA_UNROLL_
#define SKUA_UNROLL_VECTORS_
#else
#define SKUA_UNROLL_ _Pragma("GCC unroll 64")
#define SKUA_UNROLL_VECTORS_ _Pragma("GCC unroll 8")
#endif
#define SKUA_EACH_LANE_(count) for (size_t skua_k_ = 0; skua_k_ < (count); skua_k_++)

#define SKUA_FOLD_HALF_(name, count)                          \
    SKUA_UNROLL_ SKUA_EACH_LANE_(count) skua_last_[skua_k_] = \
        name##_of_(skua_last_[skua_k_], skua_last_[skua_k_ + (count)]);

#define SKUA_FOLD_LANES_(name, lanes, list)                                                   \
    name##_type_ skua_lane_[lanes];                                                           \
    name##_type_ skua_last_[lanes];                                                           \
    SKUA_UNROLL_ SKUA_EACH_LANE_(lanes) skua_lane_[skua_k_] = skua_total_;                    \
    for (; skua_end_ - skua_begin_ >= (lanes); skua_begin_ += (lanes)) {                      \
        SKUA_UNROLL_VECTORS_ SKUA_EACH_LANE_(lanes) skua_lane_[skua_k_] = name##_of_(         \
            skua_lane_[skua_k_], name##_body_(skua_begin_ + skua_k_ SKUA_MORE_NAMES_(list))); \
    }                                                                                         \
    SKUA_UNROLL_ SKUA_EACH_LANE_(lanes) skua_last_[skua_k_] = skua_lane_[skua_k_];            \
    SKUA_SEE_STORED_(skua_last_);                                                             \
    SKUA_FOLD_HALF_(name, (lanes) / 2)                                                        \
    SKUA_FOLD_HALF_(name, (lanes) / 4)                                                        \
    SKUA_FOLD_HALF_(name, (lanes) / 8)                                                        \
    skua_total_ = skua_last_[0];                                                              \
    for (size_t skua_k_ = 1; skua_k_ < (lanes) / 8; skua_k_++)                                \
        skua_total_ = name##_of_(skua_total_, skua_last_[skua_k_]);

#ifdef __clang__
#define SKUA_SEE_STORED_(array) __asm__("" : "+m"(array))
#else
#define SKUA_SEE_STORED_(array) (void)0
#endif

/* skua_reduce() folds each block from the identity, so every lane can start from the value. */
#define SKUA_NUMERIC_HEAD_ "its type, its name, its index"
#define SKUA_NUMERIC_TAKES_ SKUA_IS_NUMBER_
#define SKUA_NUMERIC_RULE_ "a floating type, or an integer of up to 64 bits"
#define SKUA_NUMERIC_(type, name, index, operation, list)                                          \
    typedef SKUA_NUMBER_(type) name##_type_;                                                       \
    SKUA_ARGS_(name, , list)                                                                       \
    SKUA_BODY_OF_(name##_type_, name, size_t index, list);                                         \
    SKUA_BODY_ name##_type_ name##_of_(name##_type_ skua_a_, name##_type_ skua_b_)                 \
    {                                                                                              \
        return (name##_type_)operation##OF_(skua_a_, skua_b_);                                     \
    }                                                                                              \
    SKUA_RANGE_ name##_type_ name##_range_(SKUA_SPAN_,                                             \
                                           name##_type_ skua_total_ SKUA_MORE_PARAMS_(list))       \
    {                                                                                              \
        if (SKUA_IS_REAL_(name##_type_) && skua_end_ - skua_begin_ >= SKUA_LANES_(name##_type_)) { \
            SKUA_FOLD_LANES_(name, SKUA_LANES_(name##_type_), list)                                \
        }                                                                                          \
        for (size_t skua_i_ = skua_begin_; skua_i_ < skua_end_; skua_i_++)                         \
            skua_total_ = name##_of_(skua_total_, name##_body_(skua_i_ SKUA_MORE_NAMES_(list)));   \
        return skua_total_;                                                                        \
    }                                                                                              \
    SKUA_REDUCER_(name, name##_of_, list)                                                          \
    SKUA_CALL_ name##_type_ name(skua_pool *skua_pool_, SKUA_SPAN_ SKUA_MORE_PARAMS_(list))        \
    {                                                                                              \
        static const name##_type_ skua_identity_ = operation##FROM_(name##_type_);                 \
        SKUA_RUN_REDUCER_(name, skua_identity_, list, skua_reduce, &skua_reducer_);                \
    }                                                                                              \
    SKUA_BODY_OF_(name##_type_, name, size_t index, list)

#define SKUA_TOTALS_BODY_(name, totals, index, list)         \
    SKUA_BODY_ void name##_body_(name##_type_ *const totals, \
                                 __attribute__((unused))     \
                                 size_t index SKUA_EACH_(SKUA_CONSTANT_, list))

#define SKUA_ACCUMULATE_HEAD_ "its type, its name, its totals, its index"
#define SKUA_ACCUMULATE_TAKES_ SKUA_IS_NUMBER_
#define SKUA_ACCUMULATE_RULE_ SKUA_NUMERIC_RULE_
#define SKUA_ACCUMULATE_(type, name, index, totals, list)                                          \
    typedef SKUA_NUMBER_(type) name##_type_;                                                       \
    SKUA_ARGS_(name, size_t skua_length_;, list)                                                   \
    SKUA_TOTALS_BODY_(name, totals, index, list);                                                  \
    SKUA_RANGE_ void name##_range_(SKUA_SPAN_, name##_type_ *skua_own_ SKUA_MORE_PARAMS_(list))    \
    {                                                                                              \
        for (size_t skua_i_ = skua_begin_; skua_i_ < skua_end_; skua_i_++)                         \
            name##_body_(skua_own_, skua_i_ SKUA_MORE_NAMES_(list));                               \
    }                                                                                              \
    SKUA_RANGE_ void name##_piece_(SKUA_SPAN_, void *skua_own_, void *skua_arg_)                   \
    {                                                                                              \
        SKUA_UNPACK_(name);                                                                        \
        name##_range_(skua_begin_, skua_end_, (name##_type_ *)skua_own_ SKUA_MORE_MEMBERS_(list)); \
    }                                                                                              \
    SKUA_RANGE_ void name##_join_(void *skua_totals_, const void *skua_own_, void *skua_arg_)      \
    {                                                                                              \
        name##_type_ *skua_to_ = (name##_type_ *)skua_totals_;                                     \
        const name##_type_ *skua_from_ = (const name##_type_ *)skua_own_;                          \
        for (size_t skua_i_ = 0, skua_n_ = ((name##_args_ *)skua_arg_)->skua_length_;              \
             skua_i_ < skua_n_; skua_i_++)                                                         \
            skua_to_[skua_i_] = (name##_type_)(skua_to_[skua_i_] + skua_from_[skua_i_]);           \
    }                                                                                              \
    SKUA_CALL_ void name(skua_pool *skua_pool_, SKUA_SPAN_, name##_type_ *skua_totals_,            \
                         size_t skua_length_ SKUA_MORE_PARAMS_(list))                              \
    {                                                                                              \
        SKUA_PACK_(name, list, skua_length_);                                                      \
        skua_accumulate_numbers_(skua_pool_, skua_begin_, skua_end_, skua_totals_,                 \
                                 skua_length_ * sizeof *skua_totals_, name##_piece_, name##_join_, \
                                 &skua_args_);                                                     \
    }                                                                                              \
    SKUA_TOTALS_BODY_(name, totals, index, list)

/* skua_accumulate() refuses an empty array, but the bodies must run all the same. */
static inline void skua_accumulate_numbers_(skua_pool *pool, size_t begin, size_t end, void *totals,
                                            size_t bytes,
                                            void (*fold)(size_t, size_t, void *, void *),
                                            void (*combine)(void *, const void *, void *),
                                            void *arg)
{
    uint64_t none = 0;
    const skua_reducer reducer = {bytes > 0 ? bytes : sizeof none, NULL, fold, combine};
    if (skua_accumulate(pool, begin, end, &reducer, arg, bytes > 0 ? totals : &none, NULL) !=
        SKUA_OK)
        __builtin_trap(); /* `totals` is NULL, or no array is that long */
}

/* --- Searches and filters --- */

/* A loop that may end at any item does not vectorise. So matches are counted in batches, and the
 * first batch that has one is searched again. Costly items come in shorter ranges than this. */
#define SKUA_FIND_BATCH_ 64
#ifdef __clang__
#define SKUA_UNROLL_BATCH_
#else
#define SKUA_UNROLL_BATCH_ _Pragma("GCC unroll 16")
#endif

#define SKUA_FIND_HEAD_ "its name, its index"
#define SKUA_FIND_TAKES_ SKUA_ANY_TYPE_
#define SKUA_FIND_RULE_ ""
#define SKUA_FIND_(type, name, index, none, list)                                              \
    SKUA_ARGS_(name, , list)                                                                   \
    SKUA_BODY_OF_(bool, name, size_t index, list);                                             \
    SKUA_RANGE_ size_t name##_range_(SKUA_SPAN_ SKUA_MORE_PARAMS_(list))                       \
    {                                                                                          \
        for (; skua_end_ - skua_begin_ >= SKUA_FIND_BATCH_; skua_begin_ += SKUA_FIND_BATCH_) { \
            unsigned skua_matches_ = 0;                                                        \
            SKUA_UNROLL_BATCH_ SKUA_EACH_LANE_(SKUA_FIND_BATCH_) skua_matches_ +=              \
                name##_body_(skua_begin_ + skua_k_ SKUA_MORE_NAMES_(list));                    \
            if (skua_matches_ > 0)                                                             \
                break;                                                                         \
        }                                                                                      \
        while (skua_begin_ < skua_end_ && !name##_body_(skua_begin_ SKUA_MORE_NAMES_(list)))   \
            skua_begin_++;                                                                     \
        return skua_begin_;                                                                    \
    }                                                                                          \
    SKUA_RANGE_ size_t name##_piece_(SKUA_SPAN_, void *skua_arg_)                              \
    {                                                                                          \
        SKUA_UNPACK_(name);                                                                    \
        return name##_range_(skua_begin_, skua_end_ SKUA_MORE_MEMBERS_(list));                 \
    }                                                                                          \
    SKUA_CALL_ size_t name(skua_pool *skua_pool_, SKUA_SPAN_ SKUA_MORE_PARAMS_(list))          \
    {                                                                                          \
        SKUA_PACK_(name, list, );                                                              \
        return skua_find(skua_pool_, skua_begin_, skua_end_, name##_piece_, &skua_args_);      \
    }                                                                                          \
    SKUA_BODY_OF_(bool, name, size_t index, list)

#define SKUA_PREDICATE_HEAD_ "its type, its name, its item"
#define SKUA_PREDICATE_TAKES_ SKUA_IS_DATA_
#define SKUA_PREDICATE_RULE_ "plain data, and not an array: use a struct"
#define SKUA_PREDICATE_(type, name, item, none, list)                                             \
    typedef SKUA_VALUE_(type) name##_type_;                                                       \
    SKUA_ARGS_(name, const name##_type_ *skua_in_;, list)                                         \
    SKUA_BODY_OF_(bool, name, name##_type_ const item, list);                                     \
    SKUA_RANGE_ void name##_range_(const name##_type_ *skua_in_, size_t skua_count_,              \
                                   unsigned char *__restrict skua_keep_ SKUA_MORE_PARAMS_(list))  \
    {                                                                                             \
        for (size_t skua_i_ = 0; skua_i_ < skua_count_; skua_i_++)                                \
            skua_keep_[skua_i_] = name##_body_(skua_in_[skua_i_] SKUA_MORE_NAMES_(list));         \
    }                                                                                             \
    SKUA_RANGE_ void name##_piece_(SKUA_SPAN_, bool *skua_keep_, void *skua_arg_)                 \
    {                                                                                             \
        SKUA_UNPACK_(name);                                                                       \
        name##_range_(skua_args_.skua_in_ + skua_begin_, skua_end_ - skua_begin_,                 \
                      (unsigned char *)skua_keep_ SKUA_MORE_MEMBERS_(list));                      \
    }                                                                                             \
    SKUA_CALL_ size_t name##_filter(skua_pool *skua_pool_, const name##_type_ *skua_in_,          \
                                    size_t skua_count_,                                           \
                                    name##_type_ *skua_out_ SKUA_MORE_PARAMS_(list))              \
    {                                                                                             \
        SKUA_PACK_(name, list, skua_in_);                                                         \
        return skua_filter(skua_pool_, (const void *)skua_in_, skua_count_, sizeof(name##_type_), \
                           (void *)skua_out_, name##_piece_, &skua_args_);                        \
    }                                                                                             \
    SKUA_CALL_ size_t name##_partition(skua_pool *skua_pool_, name##_type_ *skua_base_,           \
                                       size_t skua_count_ SKUA_MORE_PARAMS_(list))                \
    {                                                                                             \
        SKUA_PACK_(name, list, skua_base_);                                                       \
        return skua_partition(skua_pool_, (void *)skua_base_, skua_count_, sizeof(name##_type_),  \
                              name##_piece_, &skua_args_);                                        \
    }                                                                                             \
    SKUA_BODY_OF_(bool, name, name##_type_ const item, list)

/* NOLINTEND(bugprone-macro-parentheses, readability-avoid-const-params-in-decls) */

#endif
