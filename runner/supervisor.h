/* The kernel enforces. The supervisor explains a violation, and ends the tree
 * or, at a stop, fails the call. */
#pragma once

#include "process/tree.h"
#include "runner/runner.h"
#include "runner/stage_image.h"

/* Releases the child, and follows its tree until no task is left. The watch
 * may be all zeros. */
int supervisor_run(const struct run_request *request,
                   const struct stage_image *image, struct launch *launch,
                   struct tree_watch watch, struct outcome *outcome,
                   struct error *error);
