/* hashd: a password-hashing service on a loopback port, which it prints.
 *
 * A request is a line, "SALT PASSWORD". Its reply is a line with the request's number on that
 * connection, from 1, and then the PBKDF2-HMAC-SHA256 in hex, "busy" or "invalid". Replies come as
 * they are ready, in any order.
 *
 * The event loop never waits for the pool. A full queue refuses a job at once, which keeps the wait
 * of the accepted ones short, and finished jobs come back through a completion queue's descriptor.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <skua.h>

#include <err.h>
#include <limits.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum {
    EXIT_TROUBLE = 2,
    MAX_CLIENTS = 256, /* further ones wait in the kernel's backlog */
    INPUT_BYTES = 4 << 10,
    OUTPUT_BYTES = 16 << 10,
    REPLY_BYTES = 20 + 1 + 2 * SHA256_DIGEST_LENGTH + 2, /* number, space, hex, newline, NUL */
    SWEEP_MS = 250,
    LINGER_MS = 500
};

struct client {
    uv_tcp_t socket;
    uv_write_t write;
    uv_shutdown_t goodbye;
    uint64_t deadline; /* it is dropped if it has no job and has taken no reply by then */
    size_t requests;
    size_t jobs;
    size_t input_size;
    size_t output_size;
    size_t writing; /* how much of the output libuv has been given */
    bool in_use;
    bool overlong; /* the start of the current line has been thrown away */
    bool ended;    /* it will send no more */
    bool broken;   /* it can take no more */
    char input[INPUT_BYTES];
    char output[OUTPUT_BYTES];
};

struct request {
    struct client *client;
    size_t number;
    int salt_size;
    int size;
    char hex[2 * SHA256_DIGEST_LENGTH + 1];
    char line[];
};

static int rounds = 10000;
static uint64_t patience_ms = 10000;

static skua_pool *pool;
static skua_completions *finished;

static uv_loop_t loop;
static uv_tcp_t listener;
static struct client clients[MAX_CLIENTS];
static bool caller_waiting;
static bool stopping;

static void require(skua_status status)
{
    if (status != SKUA_OK)
        errx(EXIT_TROUBLE, "%s", skua_strerror(status));
}

static void require_uv(int status)
{
    if (status < 0)
        errx(EXIT_TROUBLE, "%s", uv_strerror(status));
}

/* Requests. Only hash() runs in the pool. */

static int hash(void *arg)
{
    struct request *request = arg;
    int password = request->salt_size + 1;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!PKCS5_PBKDF2_HMAC(request->line + password, request->size - password,
                           (unsigned char *)request->line, request->salt_size, rounds, EVP_sha256(),
                           sizeof digest, digest))
        return 1;
    for (size_t i = 0; i < sizeof digest; i++)
        (void)snprintf(request->hex + 2 * i, 3, "%02x", digest[i]);
    return 0;
}

static void reply(struct client *client, size_t number, const char *text)
{
    char *end = client->output + client->output_size;
    client->output_size += (size_t)snprintf(end, REPLY_BYTES, "%zu %s\n", number, text);
}

static bool submit(struct client *client, const char *line, int salt_size, int size)
{
    struct request *request = malloc(sizeof *request + (size_t)size);
    if (!request)
        return false;
    *request = (struct request){client, client->requests, salt_size, size, ""};
    memcpy(request->line, line, (size_t)size);

    skua_future *future;
    if (skua_try_submit(pool, &(skua_job){.fn = hash, .arg = request}, &future) != SKUA_OK) {
        free(request);
        return false;
    }
    require(skua_completions_add(finished, future, request));
    skua_future_release(future);
    client->jobs++;
    return true;
}

static void take_request(struct client *client, const char *line, const char *end)
{
    if (end > line && end[-1] == '\r')
        end--;
    const char *space = memchr(line, ' ', (size_t)(end - line));
    client->requests++;
    if (!space || client->overlong)
        reply(client, client->requests, "invalid");
    else if (!submit(client, line, (int)(space - line), (int)(end - line)))
        reply(client, client->requests, "busy");
    client->overlong = false;
}

/* Take requests while there is room for their replies. Returns whether no whole line is left. So
 * a client that does not read is not read from, and its two buffers are all that it can fill. */
static bool take_requests(struct client *client)
{
    char *line = client->input;
    char *end;
    while ((end = memchr(line, '\n', client->input_size)) &&
           client->output_size + (client->jobs + 1) * REPLY_BYTES <= OUTPUT_BYTES) {
        take_request(client, line, end);
        client->input_size -= (size_t)(end + 1 - line);
        line = end + 1;
    }
    memmove(client->input, line, client->input_size);
    if (!end && client->input_size == INPUT_BYTES) {
        client->overlong = true;
        client->input_size = 0;
    }
    return !end;
}

/* Connections. Every event notes what has happened, and leaves the rest to advance(). */

static void advance(struct client *client);
static void admit_caller(void);

static void on_need_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct client *client = socket->data;
    *buffer = uv_buf_init(client->input + client->input_size,
                          (unsigned)(INPUT_BYTES - client->input_size));
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    struct client *client = socket->data;
    client->ended = size < 0;
    client->broken |= size < 0 && size != UV_EOF;
    if (size > 0 && !stopping)
        client->input_size += (size_t)size;
    if (size == UV_EOF && !stopping && (client->input_size > 0 || client->overlong))
        client->input[client->input_size++] = '\n';
    advance(client);
}

static void on_written(uv_write_t *write, int status)
{
    struct client *client = write->handle->data;
    client->broken |= status < 0;
    client->deadline = uv_now(&loop) + patience_ms;
    client->output_size -= client->writing;
    memmove(client->output, client->output + client->writing, client->output_size);
    client->writing = 0;
    advance(client);
}

static void on_closed(uv_handle_t *socket)
{
    struct client *client = socket->data;
    client->in_use = false;
    admit_caller();
}

static void advance(struct client *client)
{
    uv_stream_t *socket = (uv_stream_t *)&client->socket;
    if (uv_is_closing((uv_handle_t *)socket))
        return;

    if (!client->broken && take_requests(client) && !client->ended)
        uv_read_start(socket, on_need_buffer, on_read);
    else
        uv_read_stop(socket);

    if (!client->broken && client->output_size > 0 && client->writing == 0) {
        client->writing = client->output_size;
        uv_buf_t buffer = uv_buf_init(client->output, (unsigned)client->writing);
        client->broken = uv_write(&client->write, socket, &buffer, 1, on_written) < 0;
    }

    if (client->jobs > 0 || (client->output_size > 0 && !client->broken))
        return;
    if (client->ended || client->broken) {
        uv_close((uv_handle_t *)socket, on_closed);
    } else if (stopping && uv_shutdown(&client->goodbye, socket, NULL) == 0) {
        /* Closing with unread input would reset the connection, and could lose the last replies. */
        client->deadline = uv_now(&loop) + LINGER_MS;
    }
}

/* libuv offers no further connection until this one has been accepted. */
static void admit_caller(void)
{
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        if (client->in_use || !caller_waiting || stopping)
            continue;
        caller_waiting = false;
        *client = (struct client){.in_use = true, .deadline = uv_now(&loop) + patience_ms};
        require_uv(uv_tcp_init(&loop, &client->socket));
        client->socket.data = client;
        client->broken = uv_accept((uv_stream_t *)&listener, (uv_stream_t *)&client->socket) < 0;
        uv_tcp_nodelay(&client->socket, true);
        advance(client);
    }
}

static void on_caller(uv_stream_t *server, int status)
{
    (void)server;
    caller_waiting = status == 0;
    admit_caller();
}

/* The server */

static void on_finished(uv_poll_t *poll, int status, int events)
{
    (void)poll, (void)status, (void)events;
    skua_future *future;
    void *tag;
    while (skua_completions_take(finished, 0, &future, &tag) == SKUA_OK) {
        struct request *request = tag;
        bool hashed = skua_future_get(future, 0, NULL) == SKUA_OK;
        skua_future_release(future);
        request->client->jobs--;
        request->client->deadline = uv_now(&loop) + patience_ms;
        reply(request->client, request->number, hashed ? request->hex : "busy");
        advance(request->client);
        free(request);
    }
}

static void close_handle(uv_handle_t *handle, void *arg)
{
    (void)arg;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void on_sweep(uv_timer_t *timer)
{
    (void)timer;
    bool empty = true;
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        if (!client->in_use)
            continue;
        empty = false;
        client->broken |= client->jobs == 0 && uv_now(&loop) >= client->deadline;
        advance(client);
    }
    if (stopping && empty)
        uv_walk(&loop, close_handle, NULL);
}

/* Accepted jobs still finish, and the sweep ends the loop when their replies have gone out. */
static void on_signal(uv_signal_t *handle, int number)
{
    (void)handle, (void)number;
    stopping = true;
    skua_shutdown(pool);
    close_handle((uv_handle_t *)&listener, NULL);
}

static void listen_on_loopback(void)
{
    struct sockaddr_in address;
    int size = sizeof address;
    require_uv(uv_ip4_addr("127.0.0.1", 0, &address));
    require_uv(uv_tcp_init(&loop, &listener));
    require_uv(uv_tcp_bind(&listener, (struct sockaddr *)&address, 0));
    require_uv(uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_caller));
    require_uv(uv_tcp_getsockname(&listener, (struct sockaddr *)&address, &size));
    if (printf("127.0.0.1:%d\n", ntohs(address.sin_port)) < 0 || fflush(stdout) != 0)
        err(EXIT_TROUBLE, "cannot print the port");
}

static void serve(void)
{
    uv_poll_t completions;
    uv_timer_t sweep;
    uv_signal_t interrupt;
    uv_signal_t terminate;
    int fd;

    (void)signal(SIGPIPE, SIG_IGN);
    require_uv(uv_loop_init(&loop));
    require(skua_completions_fd(finished, &fd));
    require_uv(uv_poll_init(&loop, &completions, fd));
    require_uv(uv_poll_start(&completions, UV_READABLE, on_finished));
    require_uv(uv_timer_init(&loop, &sweep));
    require_uv(uv_timer_start(&sweep, on_sweep, SWEEP_MS, SWEEP_MS));
    require_uv(uv_signal_init(&loop, &interrupt));
    require_uv(uv_signal_start_oneshot(&interrupt, on_signal, SIGINT));
    require_uv(uv_signal_init(&loop, &terminate));
    require_uv(uv_signal_start_oneshot(&terminate, on_signal, SIGTERM));
    listen_on_loopback();

    uv_run(&loop, UV_RUN_DEFAULT);
    require_uv(uv_loop_close(&loop));
}

static int number(const char *text, int option)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > INT_MAX)
        errx(EXIT_TROUBLE, "-%c takes a number from 1 to %d, not '%s'", option, INT_MAX, text);
    return (int)value;
}

int main(int argc, char **argv)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.queue_capacity = 64;
    int option;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far */
    while ((option = getopt(argc, argv, "q:r:t:")) != -1 && option != '?') {
        if (option == 'q')
            config.queue_capacity = (size_t)number(optarg, option);
        else if (option == 'r')
            rounds = number(optarg, option);
        else
            patience_ms = 1000 * (uint64_t)number(optarg, option);
    }
    if (option == '?' || optind < argc)
        errx(EXIT_TROUBLE, "usage: hashd [-q QUEUE_CAPACITY] [-r ROUNDS] [-t TIMEOUT_SECONDS]");
    if (skua_config_error(&config))
        errx(EXIT_TROUBLE, "%s", skua_config_error(&config));

    require(skua_pool_create(&pool, &config));
    require(skua_completions_create(&finished));
    serve();
    skua_pool_destroy(pool);
    skua_completions_destroy(finished);
    return EXIT_SUCCESS;
}
