/* threads.hpp: a scenario in which the code under test starts threads of its own. */
#ifndef MODEL_THREADS_HPP
#define MODEL_THREADS_HPP

#include "bridge.h"
#include "stall.hpp"

extern "C" {
#include "sched/this_thread.h"
}

/* Something that happens once. Waiting for it orders no memory, and has no time-out: a lost
 * wake-up leaves every thread blocked, which fails the run. */
struct event {
    bool happened = false;

    void raise();
    void await() const;
};

/* The first `clients` threads run client(). Each of the others hosts one started thread at a time,
 * and starting one fails while none is free. */
struct hosting_scenario : model::stalling_scenario {
    struct host {
        ATOMIC(bool) busy;
        void *(*entry)(void *);
        void *arg;
        unsigned number;
    };

    static constexpr unsigned max_starts = 64;

    unsigned clients = 1;
    unsigned threads = model::max_threads; /* clients and hosts */

    host hosts[model::max_threads] = {};
    ATOMIC(bool) exited[max_starts] = {};
    unsigned starts = 0;
    unsigned worker_starts = 0;
    bool refused = false; /* a start has failed */
    int stack_used = 0;   /* in percent, by every thread that asks */
    unsigned clients_done = 0;
    skua_port_ *ports[model::max_threads] = {};
    void (*farewells[model::max_threads])() = {};

    virtual void client(unsigned me) = 0;
    virtual void on_refused_start()
    {
    }

    /* Let the other threads run until they are all blocked, or for a long while. */
    void stall() override;
    void thread(unsigned me) override;
};

/* Block until another thread has called publish(), and acquire what it did before. */
void acquire(ATOMIC(bool) &flag);
void publish(ATOMIC(bool) &flag);

#endif
