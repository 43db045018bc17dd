/* inlining.h: for paths on which each call shows in a benchmark. */
#pragma once

/* Inline all that the function calls, also from other files when they are optimised together. */
#define FLATTENED __attribute__((flatten))

/* Inline the function in each caller, so that it is compiled for their arguments. */
#define ALWAYS_INLINED inline __attribute__((always_inline))

/* Keep a rare path out of such a function. */
#define NOT_INLINED __attribute__((noinline))
