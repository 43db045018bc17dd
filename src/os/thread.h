/* thread.h: starting, naming and joining threads, and being polite while spinning. */
#pragma once

#include "os/thread_local.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define THREAD_NAME_SIZE 16

/* For a thread that runs none of the program's code. */
#define SERVICE_STACK ((size_t)8 << 20)

/* Start a thread that can use `stack_size` bytes of stack, and blocks asynchronous signals from
 * birth. False if there is none to be had. A pool calls thread_start_with() instead. */
bool thread_start(pthread_t *thread, size_t stack_size, void *(*entry)(void *), void *arg);

/* On a thread from thread_start(): unblock signal n for each bit n - 1, and the rest in any child
 * that it forks. */
void thread_open_signals(uint64_t signals);

void thread_join(pthread_t thread);

/* Name this thread prefix-suffix, cutting the prefix to fit. */
void thread_name_self(const char *prefix, const char *suffix);

/* Call `farewell` when this thread exits. Every call must pass the same function. */
bool thread_at_exit(void (*farewell)(void));

/* One turn of a spin loop. */
void thread_pause(void);

/* Let another thread that is waiting for this CPU have it. */
void thread_yield(void);

/* The CPU that this thread was on a moment ago, or -1. */
int thread_cpu(void);

/* Its NUMA node, or 0. */
unsigned thread_node(void);

/* A thread, as tools such as top and perf show it. */
struct identity {
    long process;
    long thread;
    char name[THREAD_NAME_SIZE];
};

struct identity identity_of_caller(void);
