/* check.h: assertions for code that runs without Criterion. NDEBUG does not turn them off. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

/* Abort, naming the place and the condition, unless `condition` holds. Any thread may use it. */
#define CHECK(condition) ((condition) ? (void)0 : FAIL("check failed: %s", #condition))

/* Abort with a printf-style message. */
#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

__attribute__((noreturn, format(printf, 3, 4))) void fail_at(const char *file, int line,
                                                             const char *format, ...);

#endif
