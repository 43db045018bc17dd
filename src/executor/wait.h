/* wait.h: the one way in which the submit layer waits, so that a wait inside a pool ends as it
 * would outside (P11). It applies the remedies that remedy.h chooses, and sleeps while there is
 * none.
 */
#pragma once

#include "executor/remedy.h"

/* SKUA_OK, SKUA_TIMEOUT or SKUA_STOPPED. */
skua_status wait_until_over(struct wait *wait);

/* job_run_here() for a job that has been accepted and not shared, such that those who wait for the
 * caller's own job can see what this one waits for. */
void wait_run_new_job(struct executor *executor, struct item item, enum runner runner,
                      struct stop *owner);

/* wait_until_over(), for a condition that no job of the caller's choosing can bring about. */
skua_status wait_for(wait_check check, void *arg, struct timeout timeout);
