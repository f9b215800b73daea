/* Inside a private network, each allowed name has a loopback address of its
 * own. The address that the tool connects to then tells the relay which host it
 * means, without a look at the traffic. */
#pragma once

#include "lib/access/hosts_file.h"
#include "lib/util/strbuf.h"

#include <stdatomic.h>

#define RESOLVER_ADDRESS "127.77.255.53"

enum {
    NAME_LIMIT = 4096
};

/* It is shared memory. Once the relay has started, only its resolver adds to
 * it. */
struct names {
    atomic_uint count;
    char list[NAME_LIMIT][HOST_NAME_LIMIT + 1];
};

/* Starts with each name in the rules, and each in the machine's hosts file that
 * a wildcard covers. Returns NULL and sets errno on failure. */
struct names *names_create(const struct access_set *rules,
                           const host_entries *known);
void names_destroy(struct names *names);

/* Where the tool finds a name or an address. A new name is added, unless the
 * table is full. */
bool names_place(struct names *names, const char *host,
                 struct in6_addr *ret_inside);
/* The reverse. Returns a new string, or NULL if no name has that address. */
char *names_find(const struct names *names, const struct in6_addr *inside);

void names_write_hosts_file(const struct names *names, struct strbuf *out);
