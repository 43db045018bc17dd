/* hashd-load: start a hashd, measure its capacity, and then offer it ten times as much.
 *
 * It talks only to the server that it started, on 127.0.0.1, and fails unless every request is
 * answered exactly once and the server then exits cleanly on a signal.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define QUEUE "64"

enum {
    OVERLOAD = 10,
    MAX_REQUESTS = 1 << 20, /* in a phase */
    MAX_SECONDS = 30,       /* of a phase */
    WATCHDOG_SECONDS = 2 * MAX_SECONDS + 40,
    TICK_US = 2000, /* working in batches leaves the CPUs to the server */
    HEX_DIGITS = 64
};

struct phase {
    size_t first; /* the number of its first request */
    size_t sent;
    size_t served;
    size_t busy;
    size_t served_in_time; /* before the phase ended */
};

static int connection;
static double due[MAX_REQUESTS]; /* when each request was to be sent; 0 once it is answered */
static double latencies[MAX_REQUESTS];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The server */

static pid_t start_server(const char *program)
{
    int ends[2];
    pid_t server;
    if (pipe(ends) != 0 || (server = fork()) < 0)
        err(EXIT_FAILURE, "cannot start %s", program);
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        execl(program, program, "-q", QUEUE, NULL);
        err(EXIT_FAILURE, "cannot start %s", program);
    }
    close(ends[1]);

    char line[32] = "";
    if (read(ends[0], line, sizeof line - 1) <= 0 || !strchr(line, ':'))
        errx(EXIT_FAILURE, "%s printed no port", program);
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_addr = {htonl(INADDR_LOOPBACK)},
        .sin_port = htons((uint16_t)strtol(strchr(line, ':') + 1, NULL, 10)),
    };
    connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0)
        err(EXIT_FAILURE, "cannot connect");
    return server;
}

static void stop_server(pid_t server)
{
    int status;
    close(connection);
    if (kill(server, SIGTERM) != 0 || waitpid(server, &status, 0) != server || status != 0)
        errx(EXIT_FAILURE, "the server did not exit cleanly");
}

static long peak_kib(pid_t process)
{
    char text[4096];
    (void)snprintf(text, sizeof text, "/proc/%d/status", process);
    FILE *file = fopen(text, "re");
    if (!file)
        err(EXIT_FAILURE, "cannot open %s", text);
    long peak = 0;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, "VmHWM:", 6) == 0)
            peak = strtol(text + 6, NULL, 10);
    (void)fclose(file);
    return peak;
}

/* Traffic */

/* Send what the socket will take of `count` more requests, and of those that it would not. */
static void send_requests(size_t count)
{
    static const char request[] = "salt password\n";
    static size_t offset;
    static size_t owed;
    char bytes[4096];
    for (owed += count * strlen(request); owed > 0;) {
        size_t size = owed < sizeof bytes ? owed : sizeof bytes;
        for (size_t i = 0; i < size; i++)
            bytes[i] = request[(offset + i) % strlen(request)];
        ssize_t sent = send(connection, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0)
            err(EXIT_FAILURE, "cannot send");
        offset += (size_t)sent;
        owed -= (size_t)sent;
    }
}

static void count_reply(struct phase *phase, const char *line)
{
    char *text;
    size_t index = strtoul(line, &text, 10) - phase->first;
    if (index >= phase->sent || due[index] == 0)
        errx(EXIT_FAILURE, "a reply that nobody waits for: %s", line);
    if (strcmp(text, " busy") == 0)
        phase->busy++;
    else if (strlen(text) == 1 + HEX_DIGITS)
        latencies[phase->served++] = now() - due[index];
    else
        errx(EXIT_FAILURE, "a wrong reply: %s", line);
    due[index] = 0;
}

static void receive_replies(struct phase *phase)
{
    static char bytes[1 << 16];
    static size_t size;
    ssize_t got = recv(connection, bytes + size, sizeof bytes - size, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got <= 0)
        errx(EXIT_FAILURE, "the server hung up");
    size += (size_t)got;

    char *line = bytes;
    for (char *end; (end = memchr(line, '\n', size)); line = end + 1) {
        *end = '\0';
        size -= (size_t)(end + 1 - line);
        count_reply(phase, line);
    }
    memmove(bytes, line, size);
}

/* Offer `rate` requests a second whatever comes back, or if that is 0, keep `depth` unanswered.
 * Latency counts from when a request was due, so a server cannot hide by reading late. */
static struct phase run_phase(size_t first, double seconds, double rate, size_t depth)
{
    struct phase phase = {.first = first};
    double start = now();
    for (bool open = true; open || phase.served + phase.busy < phase.sent; usleep(TICK_US)) {
        receive_replies(&phase);
        if (open)
            phase.served_in_time = phase.served;
        double elapsed = now() - start;
        open = elapsed < seconds;

        size_t before = phase.sent;
        size_t goal = rate > 0 ? (size_t)(elapsed * rate) : phase.served + phase.busy + depth;
        for (; open && phase.sent < goal && phase.sent < MAX_REQUESTS; phase.sent++)
            due[phase.sent] = start + (rate > 0 ? (double)phase.sent / rate : elapsed);
        send_requests(phase.sent - before);
    }
    return phase;
}

static int ascending(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv)
{
    char *end = "";
    double seconds = argc == 3 ? strtod(argv[2], &end) : 5;
    if (argc < 2 || argc > 3 || *end || !(seconds >= 0.1 && seconds <= MAX_SECONDS))
        errx(EXIT_FAILURE, "usage: hashd-load HASHD [SECONDS, from 0.1 to %d]", MAX_SECONDS);
    alarm(WATCHDOG_SECONDS);

    size_t queue = strtoul(QUEUE, NULL, 10);
    pid_t server = start_server(argv[1]);
    struct phase full = run_phase(1, seconds, 0, queue);
    /* A server that finished nothing in time is taken to have finished one. */
    double capacity = (double)(full.served_in_time > 0 ? full.served_in_time : 1) / seconds;
    long full_kib = peak_kib(server);

    struct phase over = run_phase(1 + full.sent, seconds, OVERLOAD * capacity, 0);
    long over_kib = peak_kib(server);
    stop_server(server);

    qsort(latencies, over.served, sizeof *latencies, ascending);
    printf("capacity_per_s %.1f\n", capacity);
    printf("offered_per_s %.1f\n", (double)over.sent / seconds);
    printf("served_per_s %.1f\n", (double)over.served_in_time / seconds);
    printf("requests %zu\nserved %zu\nbusy %zu\n", over.sent, over.served, over.busy);
    printf("p99_ms %.1f\n", 1e3 * latencies[over.served * 99 / 100]);
    printf("drain_ms %.1f\n", 1e3 * (double)queue / capacity);
    printf("capacity_kib %ld\noverload_kib %ld\n", full_kib, over_kib);
    return EXIT_SUCCESS;
}
