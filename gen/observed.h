/* The rules for what the workloads did. */
#pragma once

#include "gen/gen.h"

int observed_add(const struct gen_request *request, struct profile *profile,
                 struct error *error);
/* For a call that no filter can judge: ENOSYS, and a grant of its fall-back. */
void observed_add_opaque(const struct pattern *pattern, enum origin origin,
                         notify_fn *warn, struct profile *profile);
