/* user_span.c: the spans and names that a program adds to a timeline. */
#include "observe/trace_env.h"
#include "sched/span.h"

#include <errno.h>
#include <skua/trace.h>
#include <stdarg.h>
#include <stdio.h>

struct name {
    char text[256];
};

/* These calls often lie between a failed call and its report, so they all keep errno. */
__attribute__((format(printf, 1, 0))) static struct name format_name(const char *format,
                                                                     va_list arguments)
{
    struct name name;
    if (!format || vsnprintf(name.text, sizeof name.text, format, arguments) < 0)
        name.text[0] = '\0';
    return name;
}

int64_t skua_span_begin(void)
{
    trace_follow_environment();
    return span_is_recording() ? clock_now() : 0;
}

void skua_span_end(int64_t began, const char *format, ...)
{
    if (began <= 0)
        return;
    int error = errno;
    va_list arguments;
    va_start(arguments, format);
    struct name name = format_name(format, arguments);
    va_end(arguments);
    span_record_users(began, name.text);
    errno = error;
}

void skua_trace_name(const char *format, ...)
{
    if (!span_is_recording())
        return;
    int error = errno;
    va_list arguments;
    va_start(arguments, format);
    struct name name = format_name(format, arguments);
    va_end(arguments);
    span_rename(name.text);
    errno = error;
}
