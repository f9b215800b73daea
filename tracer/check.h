/* A dry run: the profile's refusals apply, but its violations are only noted.
 */
#pragma once

#include "core/process/snapshot.h"
#include "core/process/tree.h"
#include "core/profile/violation.h"

struct check {
    /* The profile's policy, with the stop in place of each violation. */
    struct policy lenient;
    const struct policy *policy;
    uint32_t stop;
    bool access; /* the tracer must see each use of a file or port */
    struct album album;
    violation_list *violations;
};

#define AUTO_CHECK CLEANUP(check_done) struct check

/* The policy, the stop and the violations must be set. If selective, refusals
 * stop too, so that the tracer can spare the tasks that it does not judge. */
int check_compile(struct check *check, bool selective, struct filter *filter,
                  struct error *error);
/* Returns the lenient verdict, and notes the call if it is a new violation. */
uint32_t check_judge(struct check *check, const struct task *task,
                     const struct call *call);
void check_finish(struct check *check);
void check_done(struct check *check);
