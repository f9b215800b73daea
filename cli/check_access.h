/* check's findings on files, ports and sockets. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/trace/trace.h"

/* Prints what the workload used beyond the granted rules, but nothing that is
 * in the set of lines said, to which it adds. */
void check_access_list(const struct plan *plan, const struct workload *workload,
                       const struct access_set *granted, struct strset *said);
/* Says that the line is outside the profile, unless it has been said. */
void check_say_once(const char *line, struct strset *said);
