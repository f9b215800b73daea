/* The rules for what the workloads did. */
#pragma once

#include "gen/gen.h"

int observed_add(const struct gen_request *request, struct profile *profile,
                 struct error *error);
