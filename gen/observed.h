/* The rules for what the workloads did. */
#pragma once

#include "gen/gen.h"

void observed_add(const struct gen_request *request, struct profile *profile);
