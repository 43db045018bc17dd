/* governor.h: self-sizing. It decides from snapshots alone, and changes nothing itself.
 *
 * G1  It acts only on a window of enough jobs, and a window that began before a change of size is
 *     not used to judge the new one.
 * G2  It ignores advice within a dead band around the size, and moves only if two windows in a row
 *     agree on the direction. Then it takes the more cautious of the two.
 * G3  It grows only while jobs are waiting, or being turned away.
 * G4  Jobs that queue for one lock or device block for longer the more threads there are, so the
 *     advice would rise without end. Growth that bought no throughput is taken back, and the size
 *     stays capped until the jobs change, or for a time that doubles whenever this recurs.
 */
#pragma once

#include "os/clock.h"

#include <skua/stats.h>

#define GOVERNOR_INTERVAL (200 * MILLISECOND)

/* How a pool did at one size. */
struct showing {
    size_t size;
    double jobs_per_second;
    int64_t job_ns; /* blocked or computing */
};

/* Ready when zeroed. */
struct governor {
    skua_stats window; /* as it began */
    int64_t window_start;
    bool settling;
    size_t last_advice;           /* or 0 */
    struct showing before_growth; /* of size 0 unless growth has yet to be judged */
    struct showing cap;           /* of size 0 if there is none */
    int64_t cap_ends;
    int caps_in_a_row;
};

/* The size that a pool of `size` threads should have. */
size_t governor_review(struct governor *governor, const skua_stats *stats, size_t size,
                       int64_t now);
