/* What the relay's own threads share. */
#pragma once

#include "runner/sandbox.h"

#include <pthread.h>
#include <resolv.h>

enum {
    CONNECTION_LIMIT = 1024,
    LOOKUPS_AT_ONCE = 8,
    /* Its end of a SOCK_SEQPACKET pair. The supervisor only ever closes the
     * other. */
    CHANNEL = 0,
};

enum notice_kind {
    NOTICE_READY,
    NOTICE_FAILED,  /* it could not start */
    NOTICE_REFUSED, /* an event */
    NOTICE_TROUBLE, /* an allowed host was not reached */
};

struct notice {
    enum notice_kind kind;
    uint16_t port; /* zero for a lookup */
    char host[HOST_NAME_LIMIT + 1];
    char text[512];
};

/* It lasts as long as the process. */
struct listener {
    int socket;
    struct in6_addr inside;
    uint16_t port;
    const char *host;
};

struct service {
    const struct sandbox *sandbox;
    int listeners; /* an epoll set of struct listener */
    atomic_uint connections;
    atomic_uint sending; /* those on which the tool may have more to send */
    /* Read from resolv.conf at the start, since no file can be opened later. */
    struct {
        pthread_mutex_t lock;
        struct __res_state state;
    } lookups[LOOKUPS_AT_ONCE];
};

/* Becomes the relay. */
void service_run(const struct sandbox *sandbox, pid_t init)
    __attribute__((noreturn));
void service_tell(enum notice_kind kind, const char *host, uint16_t port,
                  const char *format, ...) PRINTF_LIKE(4);
/* Starts a detached thread. Returns false on failure. */
bool service_spawn(void *(*run)(void *), void *argument);

union socket_address {
    struct sockaddr any;
    struct sockaddr_in old;
    struct sockaddr_in6 new;
};

union socket_address socket_address_of(const struct in6_addr *address,
                                       uint16_t port);

/* The inside, which one thread serves. inside_open returns the resolver's
 * socket, or a negative errno. */
int inside_open(struct service *service, struct error *error);
void inside_serve(struct service *service, int resolver)
    __attribute__((noreturn));

/* The outside. outside_connect returns a socket, or -1 once it has told why. */
int outside_prepare(struct service *service, struct error *error);
int outside_connect(struct service *service, const char *host, uint16_t port);

/* Takes one connection, and serves it in threads of its own. */
void connection_accept(struct service *service,
                       const struct listener *listener);
