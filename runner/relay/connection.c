/* One relayed connection, with a thread for each direction. */
#include "runner/relay/service.h"

#include <netinet/tcp.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 128 << 10,
    BACK_OFF_US = 10000,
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
 * what it has received. */
static void copy(int from, int to)
{
    char chunk[CHUNK_BYTES];
    ssize_t got = 0;

    /* The sender has chosen how to batch its bytes already. */
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    while ((got = recv(from, chunk, sizeof chunk, 0)) > 0 ||
           (got < 0 && errno == EINTR)) {
        if (got > 0 && !send_all(to, chunk, (size_t)got)) {
            return;
        }
    }
    if (got == 0) {
        shutdown(to, SHUT_WR);
    } else {
        reset(to);
    }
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

static void end_sending(struct connection *connection, bool served)
{
    if (!served) {
        reset(connection->tool);
    }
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
    const bool served =
        connection->host >= 0 && service_spawn(receive, connection);
    if (served) {
        /* A host that has vanished must not hold the slot for ever. */
        setsockopt(connection->host, SOL_SOCKET, SO_KEEPALIVE, &(int){1},
                   sizeof(int));
        copy(connection->tool, connection->host);
    } else {
        connection->threads = 1;
    }
    end_sending(connection, served);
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
        end_sending(connection, false);
    }
}
