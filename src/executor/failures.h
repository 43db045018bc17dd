/* failures.h: where a failure goes that nobody has read. It outlives its pool if a future does. */
#pragma once

#include <skua/config.h>

struct failures;

/* NULL if memory has run out. */
struct failures *failures_create(const skua_config *config);

struct failures *failures_retain(struct failures *failures);
void failures_release(struct failures *failures);

/* A promise is given as a job with no function. */
void failures_report(struct failures *failures, const skua_job *job, int code);

/* For a struct failure_sink. */
void failures_report_group(void *failures, const skua_job *task, int code);
void failures_report_stream(void *failures, const skua_job *item, int code);

uint64_t failures_count(struct failures *failures);
