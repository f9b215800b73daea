/* A dry run of a plan: its errno rules apply, but violations are only noted. */
#pragma once

#include "lib/plan/plan.h"
#include "process/event_log.h"
#include "process/stack_samples.h"
#include "tracer/ptrace/filters.h"

struct check {
    const struct plan *plan;
    struct strset *refused;
    violation_list *violations;
    struct event_log *events; /* may be NULL */
    struct stack_samples samples;
    struct lookup listed; /* the violations' calls */
};

/* A Unix socket that the profile refuses as libc's probe of nscd, and that the
 * check lets a task open to see where it leads. */
struct suspect {
    struct violation violation; /* known, if there is one */
    struct stack_sample sample;
};

#define AUTO_CHECK CLEANUP(check_done) struct check

/* Makes a filter that stops wherever check_judge is needed. If selective, errno
 * rules stop too, so that the tracer can spare the tasks that it does not
 * judge. */
int check_compile(const struct plan *plan, bool selective,
                  struct filter *filter, struct error *error);
/* Returns the plan's verdict, or for a violation PTRACE_STOP_ACTION. */
uint32_t check_judge(struct check *check, const struct tree *tree,
                     const struct task *task, const struct call *call,
                     struct suspect *suspect);
/* Lists the suspect, if there is one, or else returns true for a probe. */
bool check_settle(struct check *check, const struct task *task,
                  struct suspect *suspect, bool nscd_probe);
void check_finish(struct check *check);
void check_done(struct check *check);
