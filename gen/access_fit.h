/* The file and network rules of a new profile. */
#pragma once

#include "gen/gen.h"

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error);
