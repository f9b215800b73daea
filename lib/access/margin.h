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
/* Why gen may have added the rule unseen, or NULL. */
const char *access_margin_reason(const struct access_rule *rule);
