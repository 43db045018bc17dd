/* inlining.h: for paths on which each call shows in a benchmark. */
#pragma once

/* Inline all that the function calls, also from other files when they are optimised together. */
#define FLATTENED __attribute__((flatten))

/* Keep a rare path out of such a function. */
#define NOT_INLINED __attribute__((noinline))
