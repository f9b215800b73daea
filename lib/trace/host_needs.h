/* What a workload's addresses ask of host rules. gen and check both ask this.
 */
#pragma once

#include "lib/trace/trace.h"

struct host_needs {
    struct access_set rules; /* those that are lacking, sorted */
    /* Some of those rules, as text. */
    struct strset unnamed;  /* on an address for which no name was seen */
    struct strset guessed;  /* on a name that /etc/hosts has for the address */
    struct strset internal; /* on a private address that DNS gave */
    /* No rule allows these. */
    struct strset datagrams;
    struct strset servers;
};

#define AUTO_HOST_NEEDS CLEANUP(host_needs_done) struct host_needs

/* Whether the trace says which addresses the workload used, if any. */
bool workload_has_addresses(const struct workload *workload);
/* Adds what the workload needs beyond the granted rules. */
void host_needs_find(const struct workload *workload,
                     const struct access_set *granted,
                     struct host_needs *needs);
void host_needs_warn_of_servers(const struct host_needs *needs,
                                notify_fn *warn);
void host_needs_done(struct host_needs *needs);
