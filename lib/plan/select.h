/* From all that a profile says to the rules that apply on one host. */
#pragma once

#include "lib/plan/host.h"
#include "lib/profile/profile.h"

/* Fills an empty profile, whose rules have no selectors. A name that snug does
 * not know is an error if ignoring it could allow more, and otherwise a
 * warning. */
int profile_select(const struct profile *profile, const struct host *host,
                   notify_fn *warn, struct profile *selected,
                   struct error *error);
