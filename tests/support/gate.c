#include "support/gate.h"

#include <stdint.h>
#include <time.h>

static void open_locked(struct gate *gate)
{
    gate->is_open = true;
    pthread_cond_broadcast(&gate->opened);
}

static void arrive_locked(struct gate *gate)
{
    gate->arrivals++;
    pthread_cond_broadcast(&gate->arrived);
}

void gate_open(struct gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    open_locked(gate);
    pthread_mutex_unlock(&gate->lock);
}

void gate_arrive(struct gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    arrive_locked(gate);
    pthread_mutex_unlock(&gate->lock);
}

static void arrive_and_wait(struct gate *gate, size_t parties)
{
    pthread_mutex_lock(&gate->lock);
    arrive_locked(gate);
    if (gate->arrivals >= parties)
        open_locked(gate);
    while (!gate->is_open)
        pthread_cond_wait(&gate->opened, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
}

void gate_wait(struct gate *gate)
{
    arrive_and_wait(gate, SIZE_MAX);
}

void gate_meet(struct gate *gate, size_t parties)
{
    if (gate_arrivals(gate) < parties)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    arrive_and_wait(gate, parties);
}

void gate_await_arrivals(struct gate *gate, size_t count)
{
    pthread_mutex_lock(&gate->lock);
    while (gate->arrivals < count)
        pthread_cond_wait(&gate->arrived, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
}

size_t gate_arrivals(struct gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    size_t arrivals = gate->arrivals;
    pthread_mutex_unlock(&gate->lock);
    return arrivals;
}
