/* The ways around Landlock and the sandbox. snug run answers these calls with
 * an errno, in a second filter, whatever the profile allows. */
#pragma once

#include "core/profile/policy.h"

struct refusal_request {
    const struct access_rules *access;
    unsigned abis;
    int landlock_abi;
    bool sandbox;
    bool shares_group; /* the sandbox stays in the caller's process group */
};

struct refusals {
    struct profile profile; /* each rule's comment names what it refuses */
    struct policy policy;
    /* What a rule needs and the kernel lacks: "TCP ports (Linux 6.7)". The
     * calls that go with it are not refused. */
    word_list missing;
};

#define AUTO_REFUSALS CLEANUP(refusals_done) struct refusals

/* Fills empty refusals, which the caller releases even after a failure. */
int refusals_build(const struct refusal_request *request,
                   struct refusals *refusals, struct error *error);
void refusals_done(struct refusals *refusals);

/* The rule that refuses the call, or NULL. */
const struct rule *refusals_find(const struct refusals *refusals,
                                 const struct call *call);
/* Names what the profile grants and snug run refuses on every kernel. */
int refusals_warn(const struct profile *profile, notify_fn *warn,
                  struct error *error);
