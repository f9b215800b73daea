/* The calls that get around Landlock or the sandbox. snug run fails them with
 * an errno, in a filter of their own, whatever the profile allows. */
#pragma once

#include "lib/plan/plan.h"

/* Fills the plan's bypass filter and its list of what is dropped. The rest of
 * the plan must be settled. */
int bypass_build(struct plan *plan, struct error *error);
/* The rule that refuses the call, or NULL. Its comment names the bypass. */
const struct rule *bypass_find(const struct plan *plan,
                               const struct call *call);
