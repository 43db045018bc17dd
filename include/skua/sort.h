/** @file skua/sort.h
 * Parallel sorting.
 *
 * All three sorts are stable. skua_sort_by_key() is the fastest, then SKUA_SORT(), whose comparison
 * is inlined, and then skua_sort(), which calls a function.
 */
#ifndef SKUA_SORT_H
#define SKUA_SORT_H

#include <skua/merge.h>
#include <skua/params.h>

SKUA_BEGIN_

/**
 * Sort @p count elements of @p size bytes at @p base, as qsort_r() does. Equal ones keep their
 * order.
 *
 * @p compare returns a positive number if @p a belongs after @p b. Several threads call it at once,
 * and it may be given copies of elements, aligned to no more than 64 bytes, so it must not go by
 * their addresses. If it is inconsistent, the elements end up in some order, and none is lost.
 * @p compare must not be NULL, nor @p base unless @p count is 0.
 *
 * It takes O(n log n) time. Each thread takes scratch memory of about 512 KiB or 1/128 of the
 * array, whichever is more, and elements of over 96 bytes a pointer each. If that cannot be had it
 * sorts in place, with O(n log n) comparisons and O(n log^2 n) moves.
 *
 * Threads and ordering: as skua_for().
 */
SKUA_API void skua_sort(skua_pool *pool, void *base, size_t count, size_t size,
                        int (*compare)(const void *a, const void *b, void *arg), void *arg);

/** The type of a key, in the machine's own byte order. */
typedef enum skua_key_type {
    SKUA_KEY_U32, /**< uint32_t */
    SKUA_KEY_I32, /**< int32_t */
    SKUA_KEY_U64, /**< uint64_t */
    SKUA_KEY_I64, /**< int64_t */
    SKUA_KEY_F32, /**< float */
    SKUA_KEY_F64  /**< double */
} skua_key_type;

/**
 * Sort @p count elements of @p size bytes at @p base into ascending order of the number that each
 * has at @p key_offset. Equal ones keep their order. Neither elements nor keys need be aligned.
 *
 * -0.0 comes before 0.0. Every NaN comes after infinity: first those without a sign bit, by rising
 * payload, and then those with one, by falling payload. No bit of any element changes, and no
 * floating-point exception is raised.
 *
 * It takes O(n log n) time. Elements that are just their keys are sorted in place, with no scratch
 * memory. Others take as much as the array, and about 256 KiB more for each thread. If that cannot
 * be had they are sorted as by skua_sort(), so the call does not fail for want of memory.
 *
 * Threads and ordering: as skua_for().
 *
 * @retval SKUA_OK       The elements are sorted.
 * @retval SKUA_INVALID  @p type is unknown, the key does not lie within an element, @p base is NULL
 *                       and @p count is not 0, or no array can be that large. Nothing has changed.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_sort_by_key(skua_pool *pool, void *base, size_t count,
                                                      size_t size, size_t key_offset,
                                                      skua_key_type type);

SKUA_API void skua_sort_v1_(skua_pool *pool, void *base, size_t count, const skua_order_ *order,
                            const skua_kernels_ *kernels);

SKUA_END_

/**
 * Declare a stable sort for arrays of @p type, with its comparison inlined:
 *
 *     static void name(skua_pool *pool, type *base, size_t count, params);
 *
 * Follow it with the body of the comparison. That has two pointers to constant elements, named @p a
 * and @p b, and returns true if `*a` belongs strictly before `*b`, as `<` does. The last argument
 * lists any further parameters that it needs, as SKUA_TASK() does, or is `(void)`.
 *
 * The comparison follows the rules of skua_sort(), and no C++ exception may leave it. Elements are
 * copied as bytes, so a C++ class that cannot be is refused at compile time, as is a type that is
 * aligned to more than 64 bytes.
 *
 * Time, memory, threads and ordering are those of skua_sort(). Elements of over 96 bytes wait for
 * memory rather than for the comparison, which is then called through a pointer.
 */
#define SKUA_SORT(type, name, a, b, ...)                    \
    SKUA_IF_PAIRS_(SKUA_SORT_, SKUA_BAD_SORT_, __VA_ARGS__) \
    (name, type, a, b, SKUA_PAIRS_(__VA_ARGS__))

#define SKUA_BAD_SORT_(name, type, a, b, ...)                                 \
    SKUA_ASSERT_(0, "the parameters of " #name " must be " SKUA_PAIRS_RULE_); \
    SKUA_SORT_(name, type, a, b, )

/* NOLINTBEGIN(bugprone-macro-parentheses): they are types and declarations */
#ifdef __cplusplus
#define SKUA_IS_ELEMENT_(type) (SKUA_IS_PLAIN_(type) && !__is_same(type, const type))
#else
#define SKUA_IS_ELEMENT_(type)                              \
    (!__builtin_types_compatible_p(type *, const type *) && \
     !__builtin_types_compatible_p(type, void))
#endif

#define SKUA_SORT_(name, type, a, b, params)                                                      \
    typedef __typeof__(type) name##_element_;                                                     \
    enum {                                                                                        \
        name##_size_ = sizeof(name##_element_)                                                    \
    };                                                                                            \
    SKUA_ASSERT_(SKUA_IS_ELEMENT_(name##_element_) && __alignof__(name##_element_) <= 64,         \
                 "the elements of " #name " must be plain data that is not const, aligned to at " \
                 "most 64: sort pointers or indices");                                            \
    typedef struct {                                                                              \
        SKUA_FIELDS_(params)                                                                      \
    } name##_args_;                                                                               \
    SKUA_ASSERT_(SKUA_IS_PLAIN_(name##_args_),                                                    \
                 "the parameters of " #name                                                       \
                 " must be plain data, with no reference: pass a pointer");                       \
    static inline bool name##_less_(const name##_element_ *a,                                     \
                                    const name##_element_ *b SKUA_MORE_PARAMS_(params));          \
    static inline bool name##_before_(const void *skua_a_, const void *skua_b_, void *skua_arg_)  \
    {                                                                                             \
        name##_args_ skua_args_ = *(name##_args_ *)skua_arg_;                                     \
        (void)skua_args_;                                                                         \
        return name##_less_((const name##_element_ *)skua_a_,                                     \
                            (const name##_element_ *)skua_b_ SKUA_MORE_MEMBERS_(params));         \
    }                                                                                             \
    SKUA_DEFINE_SORT_(name, name##_size_, name##_before_)                                         \
    SKUA_INLINE_ void name(skua_pool *skua_pool_, name##_element_ *skua_base_,                    \
                           size_t skua_count_ SKUA_MORE_PARAMS_(params))                          \
    {                                                                                             \
        name##_args_ skua_args_ = {SKUA_FIELD_VALUES_(params)};                                   \
        name##_sort_(skua_pool_, (void *)skua_base_, skua_count_, &skua_args_);                   \
    }                                                                                             \
    static inline bool name##_less_(const name##_element_ *a,                                     \
                                    const name##_element_ *b SKUA_MORE_PARAMS_(params))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Given `bool before(const void *a, const void *b, void *arg)`, define
 *
 *     static void name##_sort_(skua_pool *pool, void *base, size_t count, void *arg);
 *
 * All that it defines are static functions. So C++ can expand it inside a class template, where
 * `before` is a static member that calls the lambda at `arg`, and lets no exception out. */
#define SKUA_DEFINE_SORT_(name, element_size, before)                                             \
    static inline int name##_compare_(const void *skua_x_, const void *skua_y_, void *skua_arg_)  \
    {                                                                                             \
        return before(skua_y_, skua_x_, skua_arg_);                                               \
    }                                                                                             \
    SKUA_INLINE_ skua_order_ name##_order_(const skua_order_ *skua_given_)                        \
    {                                                                                             \
        skua_order_ skua_fixed_ = {element_size, name##_compare_, skua_given_->arg, false, true}; \
        return skua_fixed_;                                                                       \
    }                                                                                             \
    SKUA_DEFINE_KERNELS_(name)                                                                    \
    static inline void name##_sort_(skua_pool *skua_pool_, void *skua_base_, size_t skua_count_,  \
                                    void *skua_arg_)                                              \
    {                                                                                             \
        skua_order_ skua_given_ = {element_size, name##_compare_, skua_arg_, false, true};        \
        skua_kernels_ skua_table_ = name##_kernels_();                                            \
        skua_sort_v1_(skua_pool_, skua_base_, skua_count_, &skua_given_, &skua_table_);           \
    }

#endif
