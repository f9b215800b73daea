#include "lib/trace/peers.h"

#include "lib/access/notation.h"
#include "lib/util/json_out.h"

#include <string.h>

static const char *const use_names[PEER_USE_COUNT] = {
    [PEER_BIND] = "bind", [PEER_CONNECT] = "connect", [PEER_SEND] = "send"};
static const char *const role_names[PEER_ROLE_COUNT] = {
    [PEER_OWN] = "own", [PEER_RESOLVER] = "resolver"};
static const char *const protocol_names[] = {"tcp", "udp"};

void peers_done(struct peers *peers)
{
    array_each(peer, &peers->list) {
        strv_done(&peer->dns_names);
        strv_done(&peer->file_names);
    }
    free(peers->list.items);
    *peers = (struct peers){0};
}

int peer_compare(const void *first, const void *second)
{
    const struct peer *a = first;
    const struct peer *b = second;

    return ORDER(a->use, b->use)
               ?: ORDER(a->protocol, b->protocol)
               ?: ORDER(a->port, b->port)
               ?: memcmp(&a->address, &b->address, sizeof a->address);
}

char *peer_format(const struct peer *peer)
{
    AUTO_FREE char *address = address_format(&peer->address);
    AUTO_ACCESS rule = access_of_host(
        peer->dns_names.count ? *peer->dns_names.items : address, peer->port);

    rule.kind = peer->use == PEER_BIND ? ACCESS_BIND : ACCESS_CONNECT;
    rule.protocol = peer->protocol;
    return access_format(&rule);
}

/* A name becomes a rule, so it must not stand for more than one host. */
static int read_name(const struct node *node, void *names, struct error *error)
{
    const char *text = NULL;

    TRY(node_string(node, &text, error));
    AUTO_FREE char *name = host_normalise(text);
    if (!name || host_is_wildcard(name) || host_is_address(name)) {
        return node_fail(node, error, "expected a host's name");
    }
    strv_push(names, name);
    return 0;
}

static int read_peer(const struct node *node, void *context,
                     struct error *error)
{
    struct peers *peers = context;
    struct peer *peer = array_push(&peers->list);
    const char *address = NULL;
    uint64_t port = 0;
    size_t use = 0;
    size_t udp = 0;
    size_t role = PEER_OTHER;

    TRY(node_object(node,
                    KEYS("use", "protocol", "address", "port", "role",
                         "dnsNames", "direct", "fileNames"),
                    error));
    TRY(node_choice(MEMBER(node, "use"), use_names, PEER_USE_COUNT, &use,
                    error));
    TRY(node_choice(MEMBER(node, "protocol"), protocol_names,
                    COUNT_OF(protocol_names), &udp, error));
    TRY(node_unsigned(MEMBER(node, "port"), UINT16_MAX, &port, error));
    if (node_member(node, "role").value) {
        TRY(node_choice(MEMBER(node, "role"), role_names, PEER_ROLE_COUNT,
                        &role, error));
    }
    *peer = (struct peer){.use = (enum peer_use)use,
                          .protocol = udp ? IPPROTO_UDP : IPPROTO_TCP,
                          .port = (uint16_t)port,
                          .role = (enum peer_role)role};
    TRY(node_string(MEMBER(node, "address"), &address, error));
    if (!address_parse(address, &peer->address)) {
        return node_fail(MEMBER(node, "address"), error,
                         "expected an IPv4 or IPv6 address");
    }
    TRY(node_each(MEMBER(node, "dnsNames"), HOST_RULE_LIMIT, read_name,
                  &peer->dns_names, error));
    TRY(node_flag(MEMBER(node, "direct"), &peer->direct, error));
    peer->direct |= !peer->dns_names.count;
    return node_each(MEMBER(node, "fileNames"), HOST_RULE_LIMIT, read_name,
                     &peer->file_names, error);
}

int peers_read(const struct node *node, struct peers *peers,
               struct error *error)
{
    const struct node list = node_member(node, "addresses");

    peers->recorded = list.value != NULL;
    TRY(node_each(&list, PEER_LIMIT, read_peer, peers, error));
    array_sort(&peers->list, peer_compare);
    return node_flag(MEMBER(node, "addressesPartial"), &peers->partial, error);
}

static json_object *new_peer(const struct peer *peer)
{
    AUTO_FREE char *address = address_format(&peer->address);
    json_object *object = json_new_object();

    json_set(object, "use", json_new_string(use_names[peer->use]));
    json_set(object, "protocol",
             json_new_string(protocol_names[peer->protocol == IPPROTO_UDP]));
    json_set(object, "address", json_new_string(address));
    json_set(object, "port", json_new_unsigned(peer->port));
    if (peer->role) {
        json_set(object, "role", json_new_string(role_names[peer->role]));
    }
    if (peer->dns_names.count) {
        json_set(object, "dnsNames", json_new_strv(&peer->dns_names));
    }
    if (peer->dns_names.count && peer->direct) {
        json_set(object, "direct", json_new_flag(true));
    }
    if (peer->file_names.count) {
        json_set(object, "fileNames", json_new_strv(&peer->file_names));
    }
    return object;
}

void peers_write(const struct peers *peers, json_object *object)
{
    if (!peers->recorded) {
        return;
    }
    json_object *list = json_set(object, "addresses", json_new_array());
    array_each(peer, &peers->list) {
        json_append(list, new_peer(peer));
    }
    if (peers->partial) {
        json_set(object, "addressesPartial", json_new_flag(true));
    }
}
