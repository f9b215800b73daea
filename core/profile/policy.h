/* What a profile means: the verdict on each call. */
#pragma once

#include "core/base/error.h"
#include "core/profile/profile.h"

enum policy_view {
    VIEW_SNUG,   /* without the runtime's entries, and with those of x-snug */
    VIEW_ENGINE, /* as in a container */
    VIEW_COUNT,
};

struct clause {
    uint32_t number;
    struct pattern pattern;
    uint32_t action;
    const struct rule *rule;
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

/* Fills an empty policy, which the caller releases even after a failure. */
int policy_build(const struct profile *profile, enum policy_view view,
                 struct policy *policy, struct error *error);
/* snug's own view, for enforcing on this machine. */
int policy_build_native(const struct profile *profile, struct policy *policy,
                        struct error *error);
void policy_done(struct policy *policy);

/* On i386 a rule also reaches its call through socketcall or ipc. Turns the
 * pattern into that way's, if there is one. */
bool policy_multiplex(struct pattern *pattern);

struct clause_span policy_clauses(const struct policy *policy, enum abi abi,
                                  uint32_t number);
/* The action for a call that no clause admits. */
uint32_t policy_fallback(const struct policy *policy, enum abi abi,
                         uint32_t number);
uint32_t policy_verdict(const struct policy *policy, const struct call *call);
