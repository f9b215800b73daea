/* The relay's sockets in the private network: a listener for each allowed host
 * and port, and a resolver that answers from the rules and asks no one. */
#include "lib/access/margin.h"
#include "runner/relay/service.h"

#include <string.h>
#include <sys/epoll.h>

enum {
    QUERY_BYTES = 1232,
    TIME_TO_LIVE = 3600,
};

/* The listeners so far. Only the inside thread uses it. */
static struct lookup listening;

static int compare_listeners(const void *first, const void *second)
{
    const struct listener *a = first;
    const struct listener *b = second;

    return memcmp(&a->inside, &b->inside, sizeof a->inside)
               ?: ORDER(a->port, b->port);
}

/* The sandbox has yet to bring up its addresses. Returns -1 on failure. */
static int bind_socket(const struct in6_addr *inside, uint16_t port, int type)
{
    const union socket_address address = socket_address_of(inside, port);
    AUTO_CLOSE int handle = socket(address.any.sa_family, type, 0);

    return handle < 0 ||
                   setsockopt(handle, IPPROTO_IP, IP_FREEBIND, &(int){1},
                              sizeof(int)) < 0 ||
                   bind(handle, &address.any, sizeof address) < 0
               ? -1
               : TAKE(handle, -1);
}

static int listen_at(const struct service *service, struct listener listener,
                     struct error *error)
{
    if (lookup_find(&listening, &listener, compare_listeners)) {
        return 0;
    }
    AUTO_CLOSE int handle = bind_socket(&listener.inside, listener.port,
                                        SOCK_STREAM | SOCK_NONBLOCK);
    if (handle < 0 || listen(handle, SOMAXCONN) < 0) {
        return error_system(error, "cannot listen for %s:%u", listener.host,
                            listener.port);
    }
    listener.socket = TAKE(handle, -1);
    listener.host = string_copy(listener.host);
    struct epoll_event event = {.events = EPOLLIN,
                                .data.ptr = lookup_add(&listening, &listener,
                                                       sizeof listener,
                                                       compare_listeners)};
    return epoll_ctl(service->listeners, EPOLL_CTL_ADD, listener.socket,
                     &event) < 0
               ? error_system(error, "cannot wait for connections")
               : 0;
}

/* Listens on each port that the rules give the host. */
static int open_host(const struct service *service, const char *host,
                     struct in6_addr *ret_inside, struct error *error)
{
    if (!names_place(service->sandbox->names, host, ret_inside)) {
        return error_set(error, ENOSPC,
                         "the command has looked up more than %d hosts",
                         NAME_LIMIT);
    }
    array_each(rule, &service->sandbox->plan->hosts) {
        struct listener listener = {
            .inside = *ret_inside, .port = rule->ports.first, .host = host};
        struct error ignored;

        if (!host_covers(rule->host, host)) {
            continue;
        }
        TRY(listen_at(service, listener, error));
        /* A machine may have no IPv6. */
        if (string_equal(host, "localhost")) {
            listener.inside = in6addr_loopback;
            (void)listen_at(service, listener, &ignored);
        }
    }
    return 0;
}

int inside_open(struct service *service, struct error *error)
{
    const struct names *names = service->sandbox->names;
    struct in6_addr inside;

    /* A socket that is bound before this would answer from another address. */
    TRY(private_network_raise_loopback(error));
    array_each(rule, &service->sandbox->plan->hosts) {
        if (!host_is_wildcard(rule->host)) {
            TRY(open_host(service, rule->host, &inside, error));
        }
    }
    for (unsigned i = 0; i < names->count; i++) {
        TRY(open_host(service, names->list[i], &inside, error));
    }
    address_parse(RESOLVER_ADDRESS, &inside);
    int resolver = bind_socket(&inside, DNS_PORT, SOCK_DGRAM);
    return resolver < 0 ? error_system(error, "cannot start the resolver")
                        : resolver;
}

static ns_rcode resolve(const struct service *service, const char *asked,
                        ns_type type, struct in6_addr *ret_inside)
{
    AUTO_FREE char *name = host_normalise(asked);
    struct error error;

    if (!name || type == ns_t_ptr || host_is_wildcard(name) ||
        host_is_address(name)) {
        return ns_r_nxdomain;
    }
    if (!hosts_find(&service->sandbox->plan->hosts, name, 0) &&
        !string_equal(name, "localhost")) {
        service_tell(NOTICE_REFUSED, name, 0,
                     "the profile lacks a rule connect:%s:PORT", name);
        return ns_r_nxdomain;
    }
    if (open_host(service, name, ret_inside, &error) < 0) {
        service_tell(NOTICE_TROUBLE, name, 0, "%s", error.message);
        return ns_r_servfail;
    }
    return ns_r_noerror;
}

/* The answer to a question of type A. Its name points to the question's. */
struct __attribute__((packed)) record {
    uint16_t name;
    uint16_t type;
    uint16_t class;
    uint32_t time_to_live;
    uint16_t length;
    uint32_t address;
};

struct __attribute__((packed)) message {
    HEADER header;
    unsigned char body[QUERY_BYTES + sizeof(struct record)];
};

/* Turns the query into its reply. Returns the size, or zero for no reply. */
static size_t answer(const struct service *service, struct message *message,
                     size_t size)
{
    const unsigned char *start = (const unsigned char *)message;
    const HEADER query = message->header;
    char name[NS_MAXDNAME];
    struct in6_addr inside = {0};
    const int length =
        size > sizeof query
            ? dn_expand(start, start + size, message->body, name, sizeof name)
            : -1;

    if (length < 0 || sizeof query + length + NS_QFIXEDSZ > size || query.qr ||
        query.opcode != ns_o_query || ntohs(query.qdcount) != 1) {
        return 0;
    }
    const ns_type type = ns_get16(message->body + length);
    const ns_rcode code = resolve(service, name, type, &inside);
    const bool found = code == ns_r_noerror && type == ns_t_a;
    const struct record record = {htons(NS_CMPRSFLGS << 8 | sizeof query),
                                  htons(ns_t_a),
                                  htons(ns_c_in),
                                  htonl(TIME_TO_LIVE),
                                  htons(sizeof record.address),
                                  inside.s6_addr32[3]};

    message->header = (HEADER){.id = query.id,
                               .qr = 1,
                               .aa = 1,
                               .rd = query.rd,
                               .ra = 1,
                               .rcode = code & 0xf,
                               .qdcount = query.qdcount,
                               .ancount = htons(found)};
    memcpy(message->body + length + NS_QFIXEDSZ, &record, sizeof record);
    return sizeof query + length + NS_QFIXEDSZ + (found ? sizeof record : 0);
}

void inside_serve(struct service *service, int resolver)
{
    for (;;) {
        struct message message = {0};
        union socket_address sender;
        socklen_t length = sizeof sender;
        ssize_t got =
            recvfrom(resolver, &message, QUERY_BYTES, 0, &sender.any, &length);
        size_t size = got > 0 ? answer(service, &message, (size_t)got) : 0;

        if (size) {
            sendto(resolver, &message, size, MSG_DONTWAIT, &sender.any, length);
        }
    }
}
