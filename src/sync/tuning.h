/* tuning.h: the constants by which the scheduler guesses, each with its reason.
 *
 * None is needed for a promise. They rest on a cache line taking some tens of nanoseconds to move.
 */
#pragma once

#include "os/clock.h"

/* --- Sharing work (age.h) --- */

/* Stealing a task or entering a team, and reporting back, move a dozen cache lines. */
#define HAND_OVER_NS 2500

/* Below this, a second thread costs work about as much as it saves, as its data must follow it. */
#define WORTH_SHARING_NS (2 * HAND_OVER_NS)

/* A few trips of a cache line, in which the winner of a race gets clear. */
#define SHORTEST_GAP 250

/* The longest that a worker with nothing else in hand goes without a probe. One probe in this time
 * costs an owner about one percent. */
#define LONGEST_GAP (16 * MICROSECOND)

/* Work earns a thread this small a part of its length in further spinning (spin_credit.h), up to
 * about what a wake-up can cost on a virtual machine. */
#define WORK_PER_SPIN 16
#define MOST_SPIN_CREDIT MILLISECOND

/* --- Stealing --- */

/* A pass ends after this many victims, and the searcher then looks at what else it waits for. */
#define PROBES_PER_PASS 2

/* A join probes its own thief this many times for each step of a sweep. */
#define JOIN_PASSES_PER_SWEEP_STEP 8

/* An owner that is asked offers its oldest hidden task, and one in this many of the rest. */
#define HIDDEN_PER_OFFER 4

/* The most tasks that a thief takes from a group at once. They are out of sight while it copies. */
#ifndef STEAL_BATCH
#define STEAL_BATCH 32
#endif

/* About this many of a group's helpers try its owner first. More would keep it from spawning. */
#define OWNERS_CROWD 48

/* How long an owner has to answer before a thief pays for a membarrier: a few times its cost. */
#define OWNER_TIMEOUT (10 * MICROSECOND)

/* An owner that needed one has long tasks, and hides none of this many more. Their fences cost
 * about as much as the next membarrier would. */
#ifndef OPEN_PUSHES
#define OPEN_PUSHES 256
#endif

/* --- Loops --- */

/* A spinning worker reaches its home well within this time. Others leave it alone for as long. */
#define HOME_GRACE_NS 1000

/* Equal shares still differ by one part in this many, which it does not pay to even out. */
#define SHARE_JITTER 16

/* A loop gets no more homes than can each have this much work, */
#define SHORTEST_SHARE_NS HAND_OVER_NS
/* and further threads join it only once it has taken several times that. */
#define LIMITED_LOOP_NS (6 * SHORTEST_SHARE_NS)

/* A pass probes this many of a loop's shares. */
#define SHARES_PER_PASS 8

/* A piece costs some tens of nanoseconds, which is one percent of this. */
#define PIECE_NS (4 * MICROSECOND)

/* In a long, even loop they grow to this part of a share, up to a length that bounds a job's wait
 * for a helper. */
#define PIECES_PER_SHARE 64
#define LONG_PIECE_NS (16 * MICROSECOND)

/* The first piece is such a part too, so that a wrong guess shows early. Below this, its time is
 * mostly that of the clock and of cache misses, and proves nothing. */
#define NEGLIGIBLE_PIECE_NS 400

/* If a body pays something once for each call, a piece takes at least this many times as long. */
#define PIECE_TO_CALL 8

/* Loops below the first of these are never shared, and those above the second always are. Between
 * them it depends on the machine and on where the data is, so series.h tries both. */
#define NEVER_SHARED_NS 750
#define ALWAYS_SHARED_NS (40 * MICROSECOND)

/* Each way is timed over this many loops, which is a whole number of most solvers' steps. */
#define LOOPS_PER_TRIAL 24

/* Before that, the workers have this long to wake, and the data to move. */
#define SETTLING_NS (200 * MICROSECOND)

/* Each trial that changes nothing makes the rest before the next four times as long, up to this
 * many times: 256 times the trial's own length. */
#define MOST_REST_GROWTHS 4

/* --- Find and filter (find.h, filter.h) --- */

/* Each wave of a search is 2^this times as long as all before it. A loop's first piece is about
 * such a part, so what it searches in vain is no more than what had to be searched anyway. */
#define FIND_WAVE_SHIFT 6

/* A searcher looks this often in a piece for a lower match, */
#define FIND_STEPS_PER_PIECE 4
/* but no step or wave is cut shorter than this, so that the cheapest test still pays for a call. */
#define FIND_SHORTEST_RANGE 1024

/* Each thread's part of a stripe is read twice, and so should fit in its own cache, */
#define FILTER_STRIPE_BYTES ((size_t)256 << 10)
/* unless that leaves too few elements to share out. */
#define FILTER_FEWEST_ELEMENTS 16

/* --- Ordered tasks and graphs (dataflow.h, serial_start.h) --- */

/* A spawner may be this far ahead, for each thread. The tasks that can run at once may be spread
 * thinly over those that were spawned, as the cells of a grid's diagonal are over its rows. */
#ifndef WINDOW_PER_THREAD
#define WINDOW_PER_THREAD 4096
#endif

/* A task counts as one more for each kilobyte or two of its record. The window still holds 16 of
 * the largest for each thread. */
#define KEYS_PER_WEIGHT 32
#define MOST_TASK_WEIGHT 256

/* Runners and spawners compare notes after this many tasks, which moves one cache line. */
#ifndef TASKS_PER_REPORT
#define TASKS_PER_REPORT 32
#endif

/* A spawner that follows many tasks asks for this many of their lines ahead of time. */
#define PREDECESSORS_AHEAD 8
/* The same for new records, of which this is two or three. */
#define RECORD_LINES_AHEAD 8

/* About what it costs a spawner to record a task and hand it over, however many threads help. */
#ifndef DEFERRING_NS
#define DEFERRING_NS 125
#endif

/* Tasks run at once only after they would have saved this much, and twice this is remembered. So
 * a few brief ones prove nothing, an interrupt changes nothing, and one long task ends it. */
#ifndef PROVEN_SAVING_NS
#define PROVEN_SAVING_NS (16 * MICROSECOND)
#endif

/* A group whose tasks have more functions than this defers them all. */
#define MOST_BRIEF_FUNCTIONS 8

/* A thread follows one chain of nodes for this long, and then looks for a node that waits. The look
 * and the change of data cost a percent or two. It reads the clock only now and then. */
#ifndef CHAIN_SLICE_NS
#define CHAIN_SLICE_NS (128 * MICROSECOND)
#define NODES_PER_TIME_CHECK 8
#endif

/* A graph's serial start may fall behind by one part in this many of what counting all its nodes
 * would cost. So an interrupt does not end it, and a long node does not go unhelped for long. */
#define SERIAL_PATIENCE 16

/* --- Waking --- */

/* A worker that was woken and has found work wakes this many more. Each costs it a system call. */
#define FAN_OUT 4

/* With a few, one of them can take work without having to wake a sleeper in its place. */
#define COUNTED_SEARCHERS 4

/* --- Locks (word_lock.h) --- */

/* About what it costs to sleep and be woken, with the fence. */
#ifndef LOCK_SPIN_NS
#define LOCK_SPIN_NS (100 * MICROSECOND)
#endif

/* A thread that spins for a lock is late by at most this part of the time that it has waited. */
#define LOCK_LATENESS 8

/* Without membarrier a sleeper may, very rarely, be missed. It looks again after a time slice. */
#define UNFENCED_SLEEP_NS (4 * MILLISECOND)

/* --- OpenMP --- */

/* The longest that a member spins by default. It outlasts most serial stretches between regions. */
#define OPENMP_SPIN_NS MILLISECOND

/* What one of GOMP_SPINCOUNT's turns is taken to last: about one pause instruction. */
#define SPIN_TURN_NS 10

/* --- Gangs (gang_wait.h, gang_assembly.h) --- */

/* So many members share a node of the barrier. It is a power of two. */
#ifndef BARRIER_FAN_IN
#define BARRIER_FAN_IN 4
#endif

/* A member makes this many turns before it reads the clock, which would make it slow to react. */
#ifndef UNTIMED_TURNS
#define UNTIMED_TURNS 32
#endif

/* A member spins on for at most this long while others are waking. Hundreds can in this time. */
#ifndef LONGEST_WAKING
#define LONGEST_WAKING MILLISECOND
#endif

/* After a wait that no spin would have outlasted, a member spins for this part of its last time. */
#define PATIENCE_DECAY 4

/* A member's yield that takes this long has given away a time slice, of which Linux's shortest is
 * 0.7 ms. */
#define LOST_SLICE (500 * MICROSECOND)

/* While that goes on, each suspension of yields is this many times the last, up to a limit at which
 * the slices lost in trying again are a few percent of the time. */
#define SUSPENSION_GROWTH 4
#define LONGEST_SUSPENSION (250 * MILLISECOND)

/* About what it takes to start a thread, and twice what it takes to wake one. A gang that assembles
 * gives a busy worker this long to come free. */
#ifndef ASSEMBLY_NS
#define ASSEMBLY_NS (100 * MICROSECOND)
#endif

/* It gives a new worker's hook this long, as that may be waiting for the leader. */
#define LONGEST_START_HOOK (100 * MILLISECOND)

/* --- A gang's loops (gang_loop.h), and OpenMP's --- */

/* Draws from a loop's front take turns at one cache line, for about this long each. A piece lasts
 * several times as long as a draw by each member, so that the line is mostly free. */
#define DRAW_NS 60
#define ROUNDS_PER_PIECE 4

/* The time of a few tiny units is mostly the clock's, so a piece is at most this many times the
 * last. */
#define PIECE_GROWTH 64

/* A member that has not answered a thief in this time is deep in a unit, or has lost its CPU. */
#ifndef ANSWER_NS
#define ANSWER_NS HAND_OVER_NS
#endif

/* Members tell each other how far they have come once in this many worksharing constructs. */
#define WORKSHARES_PER_BLOCK 8

/* A doacross loop keeps this many chunks in flight for each member, so that one slow chunk does not
 * hold up those that do not depend on it. */
#define DOACROSS_WINDOW 16

/* --- Tied tasks (tied_task.h) --- */

/* A thread that holds this many tasks for each of its gang runs the next at once. Thieves can then
 * each take a few batches while it does. */
#ifndef TIED_TASKS_PER_THREAD
#define TIED_TASKS_PER_THREAD (4 * STEAL_BATCH)
#endif

/* Tasks that did not have to run at once nest this deep on one stack. */
#ifndef MOST_NESTED_AT_ONCE
#define MOST_NESTED_AT_ONCE 64
#endif

/* A thread counts this many orphans into a group at a time, and gives back what it has not used. */
#ifndef ORPHAN_CREDITS
#define ORPHAN_CREDITS 64
#endif

/* A thief traces a task's descent through this many steals, and leaves it alone if that is not
 * enough. Each is a cache miss, and a recursion seldom has more than a few. */
#define MOST_ANCESTORS_TRACED 64

/* --- The queue of jobs --- */

/* Two workers or producers that get in each other's way do best to take turns. More draw tickets.
 */
#define CROWD_OF_THREADS 3

/* Drawing ends when the queue runs empty, so it begins only with this many jobs waiting. */
#ifndef DRAW_BACKLOG
#define DRAW_BACKLOG 8
#endif

/* More than are ever between a draw and its cell at once, unless one of them has stalled. */
#define MOST_OVERTAKES 128

/* Each move of a ring's head costs its readers a miss, and each one left out costs them a cell. */
#define TAKES_PER_HEAD_MOVE 8
#ifndef DRAWS_PER_HEAD_MOVE
#define DRAWS_PER_HEAD_MOVE 32
#endif

/* A crowd has gone once a producer has drawn this many times in a row with at most one rival. */
#ifndef UNCROWDED_DRAWS
#define UNCROWDED_DRAWS 8
#endif

/* A producer waits out this many of another's turns, some 20 us, and then draws. */
#ifndef MOST_TURNS_WAITED
#define MOST_TURNS_WAITED 16
#endif

/* Permits are drawn unseen only while this many are left, so that a crowd seldom overshoots. */
#ifndef DRAW_MARGIN
#define DRAW_MARGIN 32
#endif

/* Once producers have overlapped, one that is alone again finds that out within this many jobs. */
#ifndef DEPARTURES_PER_RECOUNT
#define DEPARTURES_PER_RECOUNT 64
#endif

/* The other side has the cells and records ahead in its cache. This far on, they arrive in time. */
#define CELLS_AHEAD 32
#define RECORDS_AHEAD 7

/* An array is queued in runs of this many. Their shared cost is then a few percent, and the first
 * job waits for the others' records no longer than a worker takes to wake. */
#define JOBS_PER_OFFER 64

/* --- Waiting for jobs, and for room (throttle.h, backpressure.h) --- */

/* A batch takes this long to form for each job of capacity, up to that of a deep queue. */
#define BATCH_NS_PER_JOB 16
#define DEEP_QUEUE 512

/* Pausing for a batch only adds delay to a producer that waits for each result. So it is tried now
 * and then, and kept up only while it leads to long streaks of jobs. */
#define WORTHWHILE_STREAK 12
#define IDLES_PER_TRIAL 64

/* A worker stops spinning after this many sleeps in a row, each as long as this many spins. Work
 * that comes in bursts never has two such sleeps in a row. */
#define LONG_SLEEPS 2
#define SPINS_PER_LONG_SLEEP 4

/* A pool that is told to spin this long does so even then, and on a shared CPU. */
#define DELIBERATE_SPIN MILLISECOND

/* A shorter nap would be mostly the kernel's timer slack. After a longer one, waking costs a
 * producer under one percent, and the jobs may have become quicker. */
#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP MILLISECOND

/* A worker that is never out of jobs reads the clock this seldom, to see whether the CPUs are due
 * to be counted. */
#define JOBS_PER_CPU_CHECK 32

/* --- Futures (timers.h, walk.h) --- */

/* How soon a due job, or a waiter's search, tries again if it could have no thread or memory. */
#define SCARCITY_RETRY_DELAY (10 * MILLISECOND)

/* Once spares have run out, a wait for a promise has a stand-in after this (remedy.h). Promises
 * that take a second then hold ten times the usual spares, and quick ones none beyond them. */
#define PROMISE_OVERDUE_NS (100 * MILLISECOND)

/* A waiter sees this deep into composed futures without allocating. Each step is 16 bytes on the
 * stack of every wait. */
#define WALK_STEPS_WITHOUT_MEMORY 8

/* After each job, a waiter looks this far back for a when-any that has been decided. Looking all
 * the way would make a deep graph quadratic, and this costs less than the job. */
#define WALK_STEPS_PRUNED 32

/* --- Streams (stream_stage.h) --- */

/* A batch aims to last this long, beside which its claim, its report and their misses are small. */
#define STREAM_BATCH_NS (64 * MICROSECOND)

/* A batch is at most this many times the last, so that a few quick items decide little. */
#define STREAM_BATCH_GROWTH 8

/* With fewer in a window, members would stand idle while the oldest batch is mapped. */
#define STREAM_BATCHES_PER_PARTICIPANT 4

/* A member with nothing to do gives the holder of a range this long, as most ranges end by then,
 * and a steal would only move their items. */
#define STREAM_STEAL_AFTER_NS (16 * MICROSECOND)

/* Even the coarse clock takes several nanoseconds, and an item may take only a hundred. */
#define STREAM_ITEMS_PER_TIME_CHECK 8
