/* probe.h: USDT probes, where sys/sdt.h exists. Each is one no-op until a tracer attaches. */
#pragma once

#if __has_include(<sys/sdt.h>) && !defined(__cplusplus) && !defined(__clang_analyzer__)
#include <sys/sdt.h>
#ifdef __clang__
/* That header's macros do this, and clang blames whoever expands them. */
#pragma clang diagnostic ignored "-Wgnu-zero-variadic-macro-arguments"
#endif
#define PROBE(name, a, b, c) DTRACE_PROBE3(skua, name, a, b, c)
#else
#define PROBE(name, a, b, c) ((void)(a), (void)(b), (void)(c))
#endif
