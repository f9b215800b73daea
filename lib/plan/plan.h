/* Everything that is enforced on a command, as one value.
 *
 * snug run executes a plan, check simulates one, diff compares two, and audit
 * and gen's warnings query one. Nothing else decides what is enforced. */
#pragma once

#include "lib/access/exceptions.h"
#include "lib/plan/filter.h"
#include "lib/plan/host.h"
#include "lib/plan/policy.h"

struct sandbox_options {
    bool ephemeral;
    bool network;     /* it shares the host's */
    const char *keep; /* a directory that stays writable; may be NULL */
};

/* What the supervisor is to learn of, beside a violation that kills. */
struct reporting {
    bool calls;  /* violations that get an errno, or are logged */
    bool access; /* files, ports and sockets that Landlock denies, too */
};

struct plan_options {
    enum enforcer enforcer;
    const char *name; /* the profile's, for errors */
    notify_fn *warn;
    /* The rest is for snug run alone. */
    pattern_list allowed;
    struct access_set access_allowed;
    struct access_set access_denied;
    struct settings settings; /* each replaces the profile's */
    struct sandbox_options sandbox;
    bool best_effort; /* rules that the kernel cannot enforce may be dropped */
    uint32_t on_violation; /* an action, or zero for the profile's own */
    struct reporting reporting;
};

enum stage {
    STAGE_NONE, /* the profile has no stages */
    STAGE_START_UP,
    STAGE_SERVING,
    STAGE_COUNT,
};

/* NULL for STAGE_NONE. */
extern const char *const stage_names[STAGE_COUNT];

/* In the order in which they are loaded. */
enum filter_role {
    FILTER_BYPASS, /* see bypass.h */
    FILTER_PROFILE,
    FILTER_COUNT,
};

/* One seccomp filter, at each step from rules to instructions. */
struct plan_filter {
    struct profile source;
    struct policy policy;
    struct filter program; /* empty until plan_compile, or if none is needed */
};

struct plan {
    const char *name;
    struct host host;
    struct plan_filter filters[FILTER_COUNT];
    /* This plan with the serving stage as its FILTER_PROFILE, which is stacked
     * on these. It borrows all else. NULL if there is no such stage. */
    struct plan *serving;
    const struct plan *whole; /* in that plan, this one; otherwise NULL */

    uint32_t on_violation; /* an action, or zero for the profile's own */
    /* The filters stop the tool for these; see stops.h. */
    struct reporting reporting;
    /* If not NULL, why the kernel gives each errno itself, unreported. */
    const char *errnos_unreported;

    bool limits_access; /* only these files, ports and sockets may be used */
    struct access_set access;
    struct access_set exceptions; /* paths that are covered */
    /* The tool has a private network, in which it may use any port. Only the
     * relay leads out of it, to these. */
    bool limits_hosts;
    struct access_set hosts;
    strv dropped; /* what the rules need and the kernel lacks: "TCP ports" */
    bool hides_sockets;   /* the Unix sockets outside the sandbox */
    bool exposes_sockets; /* some stay in reach, on an old kernel */
    bool scopes_signals;  /* none may reach a process outside the tree */

    struct settings settings;

    /* If not NULL, the tool gets namespaces of its own, and this says what for:
     * "--ephemeral". */
    const char *sandboxed;
    struct sandbox_options sandbox;
    bool leaves_group; /* the sandbox gets a process group of its own */
};

#define AUTO_PLAN CLEANUP(plan_done) struct plan

/* Fills an empty plan, which the caller releases even after a failure. It asks
 * nothing of the system. */
int plan_build(const struct profile *profile, const struct host *host,
               const struct plan_options *options, struct plan *plan,
               struct error *error);
/* Makes the programs, and verifies each against its policy. */
int plan_compile(struct plan *plan, struct error *error);
/* Finds what its exceptions cover. Fails if, where snug now is, a rule on $PWD
 * or $TMPDIR would grant too much or an exception cannot hold. */
int plan_find_paths(const struct plan *plan, struct covers *covers,
                    struct error *error);
void plan_done(struct plan *plan);

/* What becomes of the call, under all of the filters. It is never a stop. */
uint32_t plan_verdict(const struct plan *plan, const struct call *call);

/* The plan or its serving stage, whichever has the last word on the call. */
const struct plan *plan_deciding(const struct plan *plan, enum stage stage,
                                 const struct call *call);
/* Adds the grants that the serving stage does not keep whole. */
void plan_list_start_up_only(const struct plan *plan, pattern_list *patterns);

static inline const struct policy *plan_policy(const struct plan *plan)
{
    return &plan->filters[FILTER_PROFILE].policy;
}

/* Whether the sandbox has its own /tmp, /run and /dev. */
static inline bool plan_has_private_dirs(const struct plan *plan)
{
    return plan->sandbox.ephemeral || plan->settings.private_dirs;
}

static inline bool plan_has_private_network(const struct plan *plan)
{
    return plan->limits_hosts ||
           (plan->sandbox.ephemeral && !plan->sandbox.network);
}

/* The profile's rules that apply on the host. */
static inline const struct profile *plan_rules(const struct plan *plan)
{
    return &plan->filters[FILTER_PROFILE].source;
}
