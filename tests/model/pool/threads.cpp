/* threads.cpp: the rest of src/os, on the checker's fixed set of threads. */
#include "threads.hpp"

extern "C" {
#include "os/event_fd.h"
#include "os/process.h"
#include "os/stack.h"
#include "os/thread_settings.h"
}

unsigned process_generation;

namespace
{

thread_state states[model::max_threads];

hosting_scenario &scenario()
{
    return *static_cast<hosting_scenario *>(model::stalling_scenario::current);
}

/* Run `body` as a new thread, whose port is gone once it has exited. */
template <class function> void live(function body)
{
    hosting_scenario &self = scenario();
    unsigned me = model::thread_index();
    self.ports[me] = static_cast<skua_port_ *>(model::allocate_block(sizeof(skua_port_)));
    model::clear_thread_locals();
    states[me] = {};
    self.farewells[me] = nullptr;
    self.odds[me] = 40 * model::random(4);
    body();
    self.odds[me] = 0;
    if (self.farewells[me])
        self.farewells[me]();
    free(self.ports[me]);
}

void serve(hosting_scenario &self, hosting_scenario::host &host)
{
    while (host.entry || self.clients_done < self.clients) {
        if (!host.entry) {
            model::sleep(&host);
            continue;
        }
        acquire(host.busy);
        live([&] { host.entry(host.arg); });
        STORE(host.busy, false, RELAXED);
        publish(self.exited[host.number]);
        host.entry = nullptr;
    }
}

} // namespace

void event::raise()
{
    happened = true;
    model::wake(this);
}

void event::await() const
{
    while (!happened)
        model::sleep(this);
}

void acquire(ATOMIC(bool) &flag)
{
    while (!flag)
        model::sleep(&flag);
    (void)FETCH_OR(flag, false, ACQUIRE);
}

void publish(ATOMIC(bool) &flag)
{
    (void)EXCHANGE(flag, true, RELEASE);
    model::wake(&flag);
}

void hosting_scenario::stall()
{
    for (unsigned turns = 0, quiet = 0; turns < 200 && quiet < 8; turns++) {
        uint64_t before = operations;
        model::yield();
        quiet = operations == before ? quiet + 1 : 0;
    }
}

void hosting_scenario::thread(unsigned me)
{
    if (me >= clients) {
        serve(*this, hosts[me]);
        return;
    }
    live([&] { client(me); });
    clients_done++;
    for (host &each : hosts)
        model::wake(&each);
}

skua_port_ *port_of_this_thread()
{
    return scenario().ports[model::thread_index()];
}

thread_state *state_of_this_thread()
{
    return &states[model::thread_index()];
}

bool thread_start_with(pthread_t *thread, struct thread_settings *, struct thread_role role,
                       void *(*entry)(void *), void *arg)
{
    hosting_scenario &self = scenario();
    for (unsigned i = self.clients; i < self.threads && self.starts < self.max_starts; i++) {
        hosting_scenario::host &host = self.hosts[i];
        if (host.entry)
            continue;
        host.entry = entry;
        host.arg = arg;
        *thread = host.number = self.starts++;
        self.worker_starts += !role.is_service;
        publish(host.busy);
        model::wake(&host);
        return true;
    }
    self.refused = true;
    self.on_refused_start();
    return false;
}

void thread_join(pthread_t thread)
{
    acquire(scenario().exited[thread]);
}

void thread_settings_init(struct thread_settings *, const skua_config *)
{
}

void thread_settings_destroy(struct thread_settings *)
{
}

unsigned thread_settings_count_cpus(struct thread_settings *)
{
    return model::max_threads;
}

bool thread_at_exit(void (*farewell)(void))
{
    scenario().farewells[model::thread_index()] = farewell;
    return true;
}

int stack_percent_used(void)
{
    return scenario().stack_used;
}

int event_fd_open(void)
{
    return NO_EVENT_FD;
}

void event_fd_set(int, bool)
{
}

void event_fd_close(int)
{
}
