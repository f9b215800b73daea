/* What a workload's uses ask of the rules. gen and check both ask this. */
#pragma once

#include "lib/access/set.h"
#include "lib/util/strv.h"

extern const char thread_name_warning[];

/* Whether the use only names a thread. Such a file has another path each time,
 * and the directories above it hold the process's memory, so it gets no rule.
 */
bool access_names_thread(const struct access_set *uses,
                         const struct access_rule *use);

/* To rank a name's addresses, libc connects a UDP socket to each and sends
 * nothing. The port is the service's, or else 0 in glibc and 65535 in musl. */
bool access_may_rank_addresses(const struct access_set *granted,
                               const struct access_rule *use);

/* Landlock refuses a move by which a file would gain a right. This appends each
 * such right, as a rule for the directory that the file leaves. The granted
 * rules have absolute paths. */
void access_find_gains(const struct access_set *granted,
                       const struct access_rule *move,
                       struct access_set *gains);

struct shortfall {
    struct strset denied;   /* the rules lacking, up to ACCESS_RULE_LIMIT */
    struct strset warnings; /* of refusals that a tool usually survives */
};

#define AUTO_SHORTFALL CLEANUP(shortfall_done) struct shortfall

/* Holds uses against what access_resolve gave. */
void shortfall_find(const struct access_set *granted,
                    const struct access_set *uses, const struct base_dirs *dirs,
                    struct shortfall *shortfall);
void shortfall_done(struct shortfall *shortfall);
