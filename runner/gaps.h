/* The ways around Landlock and the sandbox, closed by a second filter. */
#pragma once

#include "core/filter/filter.h"
#include "core/profile/policy.h"
#include "runner/runner.h"

/* Leaves the filter empty if there is nothing to close. Fails where the kernel
 * cannot enforce what the profile asks, unless the request is best-effort. */
int gaps_close(const struct run_request *request, const struct policy *policy,
               int landlock_abi, struct filter *filter, struct error *error);
