#include "lib/trace/host_needs.h"

#include "lib/access/notation.h"

enum {
    DISCARD_PORT = 9,
    SERVERS_SHOWN = 8,
};

bool workload_has_addresses(const struct workload *workload)
{
    bool used_none = workload->access;

    array_each(use, &workload->uses) {
        used_none &= !use->protocol;
    }
    return workload->peers.recorded || used_none;
}

/* The first connection on that port, or NULL. The address may be NULL. */
static const struct peer *find_connection(const struct peers *peers,
                                          uint16_t port,
                                          const struct in6_addr *address)
{
    array_each(peer, &peers->list) {
        if (peer->use == PEER_CONNECT && peer->protocol == IPPROTO_TCP &&
            peer->port == port &&
            (!address || IN6_ARE_ADDR_EQUAL(address, &peer->address))) {
            return peer;
        }
    }
    return NULL;
}

/* To rank a name's addresses, a resolver connects a UDP socket to each and
 * sends nothing. The port is the service's, or else 0 in glibc, 9 in Go and
 * 65535 in musl. */
static bool ranks_addresses(const struct peers *peers, const struct peer *peer)
{
    const bool named = peer->dns_names.count || peer->file_names.count;

    return peer->use == PEER_CONNECT &&
           (peer->port == DISCARD_PORT || peer->port == UINT16_MAX ||
            find_connection(peers, peer->port, named ? NULL : &peer->address));
}

static bool serves_outside(const struct peers *peers, const struct peer *bound)
{
    array_each(peer, &peers->list) {
        if (peer->role == PEER_OWN && peer->port == bound->port &&
            address_is_loopback(&bound->address)) {
            return false;
        }
    }
    return true;
}

static void need(const char *host, uint16_t port,
                 const struct access_set *granted, struct host_needs *needs,
                 struct strset *kind)
{
    AUTO_ACCESS rule = access_of_host(host, port);
    AUTO_FREE char *text = access_format(&rule);

    if (!hosts_find(granted, host, port)) {
        access_set_push(&needs->rules, &rule);
        if (kind) {
            strset_add(kind, text);
        }
    }
}

/* Programs know localhost without looking it up, and try both its addresses. */
static bool reaches_localhost(const struct peers *peers, const char *address,
                              uint16_t port, const struct access_set *granted)
{
    static const char *const both[] = {"127.0.0.1", "::1"};

    for (size_t i = 0; i < COUNT_OF(both); i++) {
        struct in6_addr other;

        if (string_equal(address, both[i]) && address_parse(both[!i], &other)) {
            return hosts_find(granted, "localhost", port) ||
                   (hosts_find(granted, both[!i], port) &&
                    find_connection(peers, port, &other));
        }
    }
    return false;
}

static void need_connection(const struct peers *peers, const struct peer *peer,
                            const struct access_set *granted,
                            struct host_needs *needs)
{
    AUTO_FREE char *address = address_format(&peer->address);

    array_each(name, &peer->dns_names) {
        need(*name, peer->port, granted, needs, NULL);
    }
    if (peer->dns_names.count && !address_is_public(&peer->address)) {
        need(address, peer->port, granted, needs, &needs->internal);
    }
    /* Nothing shows which of these the program used, so any one will do. */
    bool met = !peer->direct || hosts_find(granted, address, peer->port) ||
               reaches_localhost(peers, address, peer->port, granted);
    array_each(name, &peer->file_names) {
        met = met || hosts_find(granted, *name, peer->port);
    }
    if (met) {
        return;
    }
    array_each(name, &peer->file_names) {
        need(*name, peer->port, granted, needs, &needs->guessed);
    }
    if (!peer->file_names.count) {
        need(address, peer->port, granted, needs, &needs->unnamed);
    }
}

void host_needs_find(const struct workload *workload,
                     const struct access_set *granted, struct host_needs *needs)
{
    const struct peers *peers = &workload->peers;

    array_each(peer, &peers->list) {
        AUTO_FREE char *text = peer_format(peer);

        if (peer->role != PEER_OTHER || !peer->port) {
            continue;
        }
        if (peer->use == PEER_BIND) {
            if (serves_outside(peers, peer)) {
                strset_add(&needs->servers, text);
            }
        } else if (peer->protocol == IPPROTO_TCP) {
            need_connection(peers, peer, granted, needs);
        } else if (!ranks_addresses(peers, peer)) {
            strset_add(&needs->datagrams, text);
        }
    }
    access_set_sort(&needs->rules);
}

void host_needs_warn_of_servers(const struct host_needs *needs, notify_fn *warn)
{
    strv_notify(warn,
                "under host rules, nothing outside the tool can reach what it "
                "serves with ",
                &needs->servers.list, SERVERS_SHOWN, "");
}

void host_needs_done(struct host_needs *needs)
{
    access_set_done(&needs->rules);
    strset_done(&needs->unnamed);
    strset_done(&needs->guessed);
    strset_done(&needs->internal);
    strset_done(&needs->datagrams);
    strset_done(&needs->servers);
}
