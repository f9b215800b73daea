/* From the files and ports that workloads used to a short list of rules. */
#pragma once

#include "gen/gen.h"

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error);

/* Adds the rules for one workload, unless they would cover a denied path. */
void access_generalise(const struct workload *workload, const word_list *denied,
                       notify_fn *warn, word_list *rules);
/* Sorts, merges siblings into their directory, and drops what is covered. */
void access_tidy(word_list *rules, const word_list *denied, bool merge);
