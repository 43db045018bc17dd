/* trace_env.h: the timeline that SKUA_TRACE asks for. */
#ifndef SKUA_OBSERVE_TRACE_ENV_H
#define SKUA_OBSERVE_TRACE_ENV_H

/* On the first call in each process, start it, unless one is being recorded. A fault is reported on
 * standard error. */
void trace_follow_environment(void);

#endif
