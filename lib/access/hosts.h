/* Host rules: "connect:api.example.com:443". They are kept in sets of their
 * own, since the relay enforces them and not Landlock. */
#pragma once

#include "lib/access/set.h"
#include "lib/util/error.h"

#include <netinet/in.h>

enum {
    HOST_NAME_LIMIT = 253,
    HOST_RULE_LIMIT = 256,
};

/* An IPv4 address is held in its mapped form, ::ffff:a.b.c.d. */
bool address_parse(const char *text, struct in6_addr *ret_address);
/* Returns a new string, without brackets. */
char *address_format(const struct in6_addr *address);
/* Takes a sockaddr_in or sockaddr_in6 of that size, at any alignment. */
bool address_of_socket(const void *socket_address, size_t size,
                       struct in6_addr *ret_address, uint16_t *ret_port);
bool address_is_loopback(const struct in6_addr *address);
/* False for this machine, a private network, a link, and what is no one host.
 */
bool address_is_public(const struct in6_addr *address);

/* The one spelling of a name, *.domain or address, as a new string. Returns
 * NULL if the text is none of these. */
char *host_normalise(const char *text);
bool host_is_address(const char *host);
/* True of an address, and of localhost. */
bool host_has_fixed_address(const char *host, struct in6_addr *ret_address);
bool host_is_wildcard(const char *host);
/* Whether a rule's host stands for the other. Both are normalised. */
bool host_covers(const char *wide, const char *narrow);

/* The host is normalised. The caller releases the rule. */
struct access_rule access_of_host(const char *host, uint16_t port);
/* Reads "HOST:PORT", and appends the rule. */
int hosts_parse(const char *target, struct access_set *set,
                struct error *error);
/* A rule for that host and port, or NULL. Port zero asks for any. */
const struct access_rule *hosts_find(const struct access_set *rules,
                                     const char *host, uint16_t port);
/* Moves each host rule out of a mixed set, and sorts both. */
void hosts_take(struct access_set *mixed, struct access_set *hosts);
