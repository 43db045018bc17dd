/* inlining.h: for paths on which each call shows in a benchmark. */
#pragma once

/* Inline all that the function calls, also from other files when they are optimised together. */
#define FLATTENED __attribute__((flatten))

/* Inline the function in each caller, so that it is compiled for their arguments. */
#define ALWAYS_INLINED inline __attribute__((always_inline))

/* Keep a rare path out of such a function. */
#define NOT_INLINED __attribute__((noinline))

/* Unroll the whole of the next loop. Its count must be at most 64, and a constant before inlining
 * too, or Clang keeps a loop. Not under AddressSanitizer, which takes half a minute over the
 * result. */
#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 64")
#endif
