/* Everything that is applied to the command before it starts. */
#pragma once

#include "core/profile/policy.h"
#include "runner/runner.h"

struct confinement {
    struct policy policy;
    struct filter filter;
    struct filter gaps; /* may be empty */
    const struct run_request *request;
    struct sandbox sandbox;
    char *exec_advice;
    int landlock_abi;
    bool supervised;
    bool scope_signals;
};

#define AUTO_CONFINEMENT CLEANUP(confinement_done) struct confinement

/* Fills an empty confinement, which the plan points to. */
int confinement_plan(const struct run_request *request,
                     struct confinement *confinement,
                     struct launch_plan *ret_plan, struct error *error);
void confinement_done(struct confinement *confinement);
