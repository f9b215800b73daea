/* The kernel enforces. The supervisor explains a violation, and ends the tree
 * or, at a stop, fails the call. */
#pragma once

#include "process/launch.h"
#include "runner/runner.h"

/* Releases the child, and follows its tree until no task is left. */
int supervisor_run(const struct run_request *request, struct launch *launch,
                   struct outcome *outcome, struct error *error);
