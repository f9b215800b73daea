/* From a policy to a program that is known to agree with it. libseccomp is not
 * used here: it miscompiles some rule sets, and hangs on others. */
#pragma once

#include "lib/plan/filter.h"
#include "lib/plan/policy.h"

/* Fills an empty filter, which the caller releases even after a failure. */
int filter_compile(const struct policy *policy, struct filter *filter,
                   struct error *error);

/* Runs the program on every call number, and on each side of each condition. */
int filter_verify(const struct filter *filter, const struct policy *policy,
                  struct error *error);

/* Returns the action of the first clause that admits the call, and falls
 * through if none does. */
void filter_emit_clauses(struct filter *filter, struct clause_span span,
                         bool compat);
