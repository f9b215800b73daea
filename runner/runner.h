/* From a profile to a confined program. */
#pragma once

#include "core/process/relay.h"
#include "core/profile/violation.h"
#include "runner/sandbox.h"

struct run_request {
    char *const *command;
    const struct profile *profile;
    const char *profile_name;
    bool best_effort; /* file and network rules may be dropped */
    struct sandbox sandbox;
    notify_fn *notify;
};

struct run_result {
    struct outcome outcome;
    violation_list violations;
};

/* Runs the command to the end of its whole tree. The caller releases the
 * violations even after a failure. */
int runner_supervise(const struct run_request *request,
                     struct run_result *result, struct error *error);
/* Becomes the command, and returns only with a failure. */
int runner_become(const struct run_request *request, struct run_result *result,
                  struct error *error);
