/* Making the user's denials and errno rules hold against every other set. */
#pragma once

#include "gen/margin.h"
#include "gen/sets.h"

/* Names each workload or input that they go against. */
void refusals_warn(const struct gen_request *request,
                   const struct rule_sets *sets, const struct profile *profile);
/* Takes their calls out of the profile's grants. */
int refusals_withdraw(const struct rule_sets *sets, const struct margin *margin,
                      struct profile *profile, struct error *error);
/* Writes them into the profile, so that a later gen finds them there. */
int refusals_record(const struct rule_sets *sets, struct profile *profile,
                    struct error *error);
