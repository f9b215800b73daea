/* A dry run: the profile's refusals apply, but violations are only noted. */
#pragma once

#include "core/process/snapshot.h"
#include "core/process/tree.h"
#include "core/profile/refusals.h"
#include "core/profile/violation.h"

/* The low bits tell snug's stops from those that another filter asks for. */
#define PTRACE_STOP_ACTION (SECCOMP_RET_TRACE | 0x5e9dU)

struct check {
    /* The profile's policy, with the stop in place of each violation. */
    struct policy lenient;
    const struct policy *policy;
    bool access; /* the tracer must see each use of a file or port */
    const struct refusals *refusals;
    struct word_set *refused;
    struct album album;
    violation_list *violations;
    struct lookup listed; /* their calls */
};

#define AUTO_CHECK CLEANUP(check_done) struct check

/* Each pointer must be set. If selective, refusals
 * stop too, so that the tracer can spare the tasks that it does not judge. */
int check_compile(struct check *check, bool selective, struct filter *filter,
                  struct error *error);
/* Returns the lenient verdict, and notes the call if it is a new violation. */
uint32_t check_judge(struct check *check, const struct task *task,
                     const struct call *call);
void check_finish(struct check *check);
void check_done(struct check *check);
