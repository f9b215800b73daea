/* From the files and ports that workloads used to a short list of rules. */
#pragma once

#include "core/access/set.h"
#include "gen/gen.h"

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error);

/* Adds the rules for one workload, unless they would cover a denied path. */
void access_generalise(const struct workload *workload,
                       const struct access_set *denied, notify_fn *warn,
                       word_list *rules);
/* Puts a directory in place of several of its files, unless that would cover
 * something guarded. */
void access_merge_siblings(struct access_set *rules,
                           const struct access_set *guarded);
