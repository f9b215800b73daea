/* What one filter's rules mean: the verdict on each call. */
#pragma once

#include "lib/profile/profile.h"
#include "lib/util/error.h"

enum enforcer {
    ENFORCER_SNUG, /* without the runtime's entries, and with those of x-snug */
    ENFORCER_ENGINE, /* as in a container */
    ENFORCER_COUNT,
};

enum clause_rank {
    RANK_OVERRIDE,
    RANK_FILE, /* by pattern_precedence; two that tie must not disagree */
    RANK_LAST,
};

/* A rule as it applies to one syscall number of one ABI. */
struct clause {
    uint32_t number;
    struct pattern pattern;
    uint32_t action;
    const struct rule *rule;
    enum clause_rank rank;
};

struct clause_span {
    const struct clause *items;
    size_t count;
};

/* The clauses of one ABI, by number and then by precedence. */
struct section {
    ARRAY(struct clause) clauses;
    uint32_t enosys_above; /* UINT32_MAX where runc adds no such stub */
};

/* It points into its profile, which must outlive it. */
struct policy {
    unsigned abis;
    uint32_t default_action;
    uint32_t unknown_action; /* for a call newer than the profile */
    uint32_t foreign_action; /* for an ABI outside the set */
    uint32_t newest_known;
    struct section sections[ABI_COUNT];
};

#define AUTO_POLICY CLEANUP(policy_done) struct policy

/* Fills an empty policy, which the caller releases even after a failure. The
 * rules must have been through profile_select. */
int policy_build(const struct profile *profile, enum enforcer enforcer,
                 struct policy *policy, struct error *error);
void policy_done(struct policy *policy);

/* Whether that enforcer reads the rule at all. */
bool policy_includes(const struct profile *profile, const struct rule *rule,
                     enum enforcer enforcer);
/* Of two rules on one call, the higher wins, and then the earlier in the file.
 * As in libseccomp, it is the index of the first argument that is tested, so a
 * rule without conditions is the highest. */
size_t pattern_precedence(const struct pattern *pattern);
/* On i386 some calls can also be made through socketcall or ipc. For such a
 * call, changes the pattern to match the multiplexer, and returns true. */
bool policy_multiplex(struct pattern *pattern);

struct clause_span policy_clauses(const struct policy *policy, enum abi abi,
                                  uint32_t number);
/* The action for a call that no clause admits. */
uint32_t policy_fallback(const struct policy *policy, enum abi abi,
                         uint32_t number);
/* The first clause that admits the call, or NULL. */
const struct clause *clauses_match(struct clause_span span,
                                   const struct call *call);
const struct clause *policy_match(const struct policy *policy,
                                  const struct call *call);
uint32_t policy_verdict(const struct policy *policy, const struct call *call);
/* Whether a rule kills for the call, or no rule names it and the default is
 * anything but a plain allow. */
bool policy_is_violation(const struct policy *policy, const struct call *call);
