/* process.h: running a contestant's program. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

enum outcome {
    OUTCOME_OK,
    OUTCOME_TIMED_OUT,
    OUTCOME_FAILED
};

struct process {
    enum outcome outcome;
    long peak_kib;
    char output[65536];
};

/* Run argv[0], which shares our standard error, and kill it if it exceeds the limit. */
void run_process(struct process *process, char *const argv[], unsigned time_limit_s);

#endif
