/* The kernel enforces. The supervisor only explains a violation, and ends the
 * tree. */
#pragma once

#include "process/launch.h"
#include "runner/runner.h"

/* Releases the child, and follows its tree until no task is left. */
int supervisor_run(const struct run_request *request, struct launch *launch,
                   struct run_result *result, struct error *error);
