/* From a plan to a confined program. */
#pragma once

#include "lib/plan/plan.h"
#include "process/outcome.h"
#include "process/violation.h"

struct run_request {
    char *const *argv;
    const struct plan *plan; /* compiled */
    bool supervised;
    notify_fn *notify;
};

struct run_result {
    struct outcome outcome;
    violation_list violations;
};

/* Supervised, it runs the command to the end of its whole tree. Otherwise it
 * becomes the command, and returns only with a failure. The caller releases the
 * violations even after a failure. */
int runner_run(const struct run_request *request, struct run_result *result,
               struct error *error);
