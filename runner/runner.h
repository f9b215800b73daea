/* From a plan to a confined program. */
#pragma once

#include "lib/plan/plan.h"
#include "process/event_log.h"
#include "process/outcome.h"

struct run_request {
    char *const *argv;
    const struct plan *plan; /* compiled */
    bool supervised;
    notify_fn *notify;
    notify_fn *remark;     /* the same, but never waits for a reader */
    struct event_log *log; /* gets each violation; the runner starts it */
    struct limits_outcome *limits; /* the supervisor fills it */
};

/* Supervised, it runs the command to the end of its whole tree. Otherwise it
 * becomes the command, and returns only with a failure. */
int runner_run(const struct run_request *request, struct outcome *outcome,
               struct error *error);
