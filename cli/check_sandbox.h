/* What snug check says of hosts, exceptions and settings. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/trace/trace.h"

/* Says each use that the plan's hosts or exceptions would stop, unless it has
 * been said. */
void check_sandbox_list(const struct plan *plan,
                        const struct workload *workload, struct strset *said);
/* Applies the directory and the environment to this process, if asked, and
 * warns of each setting that it does not apply. */
int check_sandbox_enter(struct plan *plan, bool applies, struct error *error);
