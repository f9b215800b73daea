/* The files and ports that no workload used, but the same job needs under other
 * conditions. */
#pragma once

#include "lib/access/set.h"

#define RESOLVER_FILE "/etc/resolv.conf"

enum {
    DNS_PORT = 53
};

bool access_looks_up_hosts(const struct access_set *uses);
/* Appends the rules that a workload's uses earn. */
void access_add_margin(const struct access_set *uses, struct access_set *rules);
/* Appends what any program needs of the system. These are the file rules of a
 * profile that gets its first ones without a trace. */
void access_add_system(struct access_set *rules);
/* Appends what looking up a name reads. */
void access_add_resolver(struct access_set *rules);
/* Why gen may have added the rule unseen, or NULL. */
const char *access_margin_reason(const struct access_rule *rule);
