/* The Internet addresses that a workload used, and the names that led to them.
 */
#pragma once

#include "lib/access/hosts.h"
#include "lib/util/json_in.h"

enum {
    PEER_LIMIT = 16384
};

enum peer_use {
    PEER_BIND,
    PEER_CONNECT,
    PEER_SEND, /* a datagram that names its address */
    PEER_USE_COUNT,
};

enum peer_role {
    PEER_OTHER,
    PEER_OWN,      /* a server of the workload's, on loopback */
    PEER_RESOLVER, /* the machine's DNS server */
    PEER_ROLE_COUNT,
};

struct peer {
    enum peer_use use;
    uint8_t protocol;
    uint16_t port; /* for an own server, zero if the kernel picked it */
    struct in6_addr address;
    enum peer_role role;
    strv dns_names;  /* each question whose answer held the address */
    bool direct;     /* it was used before any such answer */
    strv file_names; /* then, what /etc/hosts calls it, if that was read */
};

struct peers {
    ARRAY(struct peer) list; /* sorted */
    bool recorded;
    bool partial; /* there were more addresses or names than a trace holds */
};

void peers_done(struct peers *peers);
int peer_compare(const void *first, const void *second);
/* Returns a new string, such as "connect:192.0.2.1:123/udp". */
char *peer_format(const struct peer *peer);

/* Both take a workload's object. */
int peers_read(const struct node *node, struct peers *peers,
               struct error *error);
void peers_write(const struct peers *peers, json_object *object);
