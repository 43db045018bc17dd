/* trace.h: the timeline's file, for callers that have no status to return. They report a fault on
 * standard error, once. The rest is in skua/trace.h. */
#ifndef SKUA_OBSERVE_TRACE_H
#define SKUA_OBSERVE_TRACE_H

/* On the first call, start the timeline that SKUA_TRACE asks for, unless one is being recorded. */
void trace_follow_environment(void);

/* Write what has been recorded, if anything is. */
void trace_write_out(void);

#endif
