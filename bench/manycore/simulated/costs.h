/* costs.h: all that the simulated machine charges for, in nanoseconds unless a name says otherwise.
 *
 * They are round figures for a server of about 3 GHz under Linux. Only the cost of moving a line is
 * an option, since it differs most between machines and decides most of what is measured.
 */
#ifndef MANYCORE_COSTS_H
#define MANYCORE_COSTS_H

/* Instructions. Arithmetic is free, so accesses and calls stand in for it. */
#define HIT_NS 0.3    /* a cycle */
#define CALL_NS 1.0   /* with its return and its saved registers */
#define LOCKED_NS 5.0 /* a read-modify-write or a fence, on a line that the core owns */
#define PAUSE_NS 20.0 /* processors range from 3 to 50 */

/* Cache lines, as multiples of the time that one takes to move within a socket. */
#define ACROSS_SOCKETS 2.5       /* the link between sockets adds a hop each way */
#define SHARED_READ (1.0 / 16)   /* a clean line serves its readers nearly at once */
#define BUFFERED_STORE (1.0 / 8) /* a store does not wait, but the buffer is finite */
#define STREAMED (1.0 / 8)       /* the hardware fetches ahead of a run of addresses */
#define PREFETCHES_IN_FLIGHT 16  /* a core's fill buffers; further hints are dropped */

/* The C library. */
#define CLOCK_NS 20.0      /* through the vDSO */
#define VDSO_READ_NS 5.0   /* the coarse clock or the CPU's number, which need no timer */
#define ALLOCATOR_NS 10.0  /* malloc() or free(), from the thread's own cache */
#define ADAPTIVE_SPINS 100 /* glibc's limit, before an adaptive mutex sleeps */

/* The kernel. */
#define SYSCALL_NS 300.0         /* in and out, with the usual mitigations */
#define TICK_NS 4e6              /* the step of the coarse clock, at 250 Hz */
#define WAKER_NS 1500.0          /* to queue one sleeper and interrupt its core */
#define WAKE_UP_NS 10000.0       /* until that core has left its idle state and runs the thread */
#define BARRIER_NS 2000.0        /* membarrier's caller waits for the slowest answer */
#define BARRIER_PER_CORE_NS 50.0 /* and sends the interrupts one by one */
#define INTERRUPT_NS 1000.0      /* which each running thread loses */
#define THREAD_CREATE_NS 15000.0 /* to map a stack and clone */
#define THREAD_START_NS 30000.0  /* until the new thread's first instruction */

/* Not a cost: how far a core may run ahead of the others. Well below the time that a line takes to
 * move, it changes little, and saves most switches between fibers. */
#define LEAD_NS 10.0

#endif
