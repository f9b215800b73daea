/* From socket addresses to a workload's peers. */
#include "lib/access/hosts_file.h"
#include "lib/access/margin.h"
#include "lib/util/file.h"
#include "tracer/uses.h"

#include <string.h>

static bool is_unspecified(const struct in6_addr *address)
{
    return IN6_IS_ADDR_UNSPECIFIED(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && !address->s6_addr32[3]);
}

void use_log_peer(struct use_log *log, struct peer peer, bool picked)
{
    struct peers *peers = &log->workload->peers;

    /* To connect to no address is to connect to loopback. */
    if (peer.use != PEER_BIND && is_unspecified(&peer.address)) {
        address_parse(IN6_IS_ADDR_V4MAPPED(&peer.address) ? "127.0.0.1" : "::1",
                      &peer.address);
    }
    if (picked && address_is_loopback(&peer.address)) {
        peer.port = 0;
        peer.role = peer.use == PEER_BIND ? PEER_OTHER : PEER_OWN;
    }
    if (lookup_find(&log->sockets.peers, &peer, peer_compare)) {
        return;
    }
    if (peers->list.count == PEER_LIMIT) {
        peers->partial = true;
        return;
    }
    peer.direct = !answers_find(&log->answers, &peer.address);
    lookup_add(&log->sockets.peers, &peer, sizeof peer, peer_compare);
    *array_push(&peers->list) = peer;
}

static bool is_own(const struct use_log *log, const struct peer *peer)
{
    static const char *const anywhere[] = {"0.0.0.0", "::"};
    struct peer server = *peer;

    server.use = PEER_BIND;
    bool bound = lookup_find(&log->sockets.peers, &server, peer_compare);
    for (size_t i = 0; i < COUNT_OF(anywhere); i++) {
        address_parse(anywhere[i], &server.address);
        bound |=
            lookup_find(&log->sockets.peers, &server, peer_compare) != NULL;
    }
    /* A client of localhost tries both families, whichever the server has. */
    address_parse(IN6_IS_ADDR_LOOPBACK(&peer->address) ? "127.0.0.1" : "::1",
                  &server.address);
    return address_is_loopback(&peer->address) &&
           (bound || lookup_find(&log->sockets.peers, &server, peer_compare));
}

static void list_resolvers(strv *addresses)
{
    AUTO_STRBUF content = {0};
    struct error ignored;

    (void)file_read(RESOLVER_FILE, &content, &ignored);
    for (char *rest = content.data; rest;) {
        char *words = NULL;
        const char *key = strtok_r(strsep(&rest, "\n"), " \t", &words);

        if (key && string_equal(key, "nameserver")) {
            AUTO_FREE char *address =
                host_normalise(strtok_r(NULL, " \t\r%#;", &words) ?: "");

            strv_push(addresses, address ?: "");
        }
    }
}

static void add_names(struct use_log *log, const host_entries *entries,
                      struct peer *peer)
{
    const strv *answered = answers_find(&log->answers, &peer->address);

    if (answered) {
        strv_merge(&peer->dns_names, answered);
    }
    array_each(entry, entries) {
        if (!peer->direct ||
            !IN6_ARE_ADDR_EQUAL(&entry->address, &peer->address)) {
            continue;
        }
        if (peer->file_names.count < HOST_RULE_LIMIT) {
            strv_add(&peer->file_names, entry->name);
        } else {
            log->workload->peers.partial = true;
        }
    }
}

/* Only now, since a client may call before its server is up, and the eBPF back
 * end reports one connection to an address, however many names lead there. */
void use_log_finish_peers(struct use_log *log)
{
    struct peers *peers = &log->workload->peers;
    AUTO_FREE char *real = file_resolve(HOSTS_FILE, true);
    AUTO_ACCESS reading = access_of_path(ACCESS_READ, real);
    AUTO_HOST_ENTRIES entries = {0};
    AUTO_STRV resolvers = {0};

    list_resolvers(&resolvers);
    if (use_log_has(log, &reading)) {
        hosts_file_read(&entries);
    }
    peers->partial |= log->answers.full;
    array_each(peer, &peers->list) {
        AUTO_FREE char *address = address_format(&peer->address);

        if (peer->use == PEER_BIND || peer->role) {
            continue;
        }
        if (is_own(log, peer)) {
            peer->role = PEER_OWN;
        } else if (peer->port == DNS_PORT &&
                   (address_is_loopback(&peer->address) ||
                    strv_contains(&resolvers, address))) {
            peer->role = PEER_RESOLVER;
        } else {
            add_names(log, &entries, peer);
        }
    }
    array_sort(&peers->list, peer_compare);
}
