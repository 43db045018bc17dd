/* cpus.h: the CPUs that the driver was started on, and how far apart they are. */
#ifndef BENCH_CPUS_H
#define BENCH_CPUS_H

/* Keep the calling thread, and all that it starts, on the CPU at that place among the allowed. */
void pin_thread(unsigned place);
void unpin_thread(void);

/* The time for a cache line to pass from the first CPU to the second and back. NAN with one CPU.
 * Takes about 2 ms. */
double round_trip_ns(void);

#endif
