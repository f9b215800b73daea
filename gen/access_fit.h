/* The file and network rules of a new profile. */
#pragma once

#include "gen/gen.h"

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error);
/* The rules that gen would learn from the workload, given those denials. */
struct access_set access_fit_preview(const struct workload *workload,
                                     const struct access_set *denied);
