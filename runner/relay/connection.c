/* One relayed connection, with a thread for each direction. */
#include "runner/relay/service.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 128 << 10,
    BACK_OFF_US = 10000,
    TOOL_PROBE_SECONDS = 2,
    HOST_PROBE_SECONDS = 300,
};

struct connection {
    struct service *service;
    const struct listener *listener;
    int tool;
    int host;
    atomic_uint threads;
};

/* An orderly close would pass a stream that was cut short off as whole. This
 * also wakes a thread that waits on the socket. */
static void reset(int handle)
{
    (void)connect(handle, &(struct sockaddr){.sa_family = AF_UNSPEC},
                  sizeof(struct sockaddr));
}

static bool send_all(int to, const char *bytes, size_t size)
{
    while (size) {
        ssize_t put = send(to, bytes, size, MSG_NOSIGNAL);

        if (put < 0 && errno != EINTR) {
            return false;
        }
        bytes += put > 0 ? put : 0;
        size -= put > 0 ? (size_t)put : 0;
    }
    return true;
}

/* A failure to send is left to the other direction, which first has to pass on
 * what it has received. Returns whether the stream came to its end. */
static bool copy(int from, int to)
{
    char chunk[CHUNK_BYTES];
    ssize_t got = 0;

    /* The sender has chosen how to batch its bytes already. */
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    while ((got = recv(from, chunk, sizeof chunk, 0)) > 0 ||
           (got < 0 && errno == EINTR)) {
        if (got > 0 && !send_all(to, chunk, (size_t)got)) {
            return false;
        }
    }
    if (got == 0) {
        shutdown(to, SHUT_WR);
    } else {
        reset(to);
    }
    return got == 0;
}

static void keep_alive(int handle, int seconds)
{
    setsockopt(handle, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
    setsockopt(handle, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

/* The end of the tool's stream does not say whether it still waits for an
 * answer. A probe does, and a silent host must not hold the slot of a tool that
 * has gone.
 */
static void await_hang_up(const struct connection *connection)
{
    struct pollfd tool = {.fd = connection->tool};

    keep_alive(connection->tool, TOOL_PROBE_SECONDS);
    while (poll(&tool, 1, -1) < 0 && errno == EINTR) {
    }
    shutdown(connection->host, SHUT_RD);
}

static void leave(struct connection *connection)
{
    if (--connection->threads == 0) {
        close(connection->tool);
        descriptor_release(&connection->host);
        connection->service->connections--;
        free(connection);
    }
}

static void *receive(void *context)
{
    struct connection *connection = context;

    copy(connection->host, connection->tool);
    leave(connection);
    return NULL;
}

static void turn_away(struct connection *connection)
{
    reset(connection->tool);
    connection->service->sending--;
    leave(connection);
}

static void *connect_and_send(void *context)
{
    struct connection *connection = context;
    const struct listener *listener = connection->listener;

    connection->host =
        outside_connect(connection->service, listener->host, listener->port);
    connection->threads = 2;
    if (connection->host < 0 || !service_spawn(receive, connection)) {
        connection->threads = 1;
        turn_away(connection);
        return NULL;
    }
    keep_alive(connection->host, HOST_PROBE_SECONDS);
    const bool ended = copy(connection->tool, connection->host);
    connection->service->sending--;
    if (ended) {
        await_hang_up(connection);
    }
    leave(connection);
    return NULL;
}

void connection_accept(struct service *service, const struct listener *listener)
{
    const int tool = accept4(listener->socket, NULL, NULL, 0);

    if (tool < 0) {
        /* Without a free descriptor, the listener stays ready. */
        usleep(BACK_OFF_US);
        return;
    }
    struct connection *connection = memory_zeroed(1, sizeof *connection);
    *connection = (struct connection){service, listener, tool, -1, 1};
    service->sending++;
    if (++service->connections > CONNECTION_LIMIT ||
        !service_spawn(connect_and_send, connection)) {
        service_tell(NOTICE_TROUBLE, listener->host, listener->port,
                     "cannot reach %s:%u: too many connections are open",
                     listener->host, listener->port);
        turn_away(connection);
    }
}
