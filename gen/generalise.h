/* From the files and ports that workloads used to a short list of rules. */
#pragma once

#include "lib/trace/trace.h"

/* Appends the rules for one workload, around a denied path only where nothing
 * narrower serves. It warns of each need that neither they nor the given rules
 * meet. */
void generalise_uses(const struct workload *workload,
                     const struct access_set *given,
                     const struct access_set *denied, notify_fn *warn,
                     struct access_set *rules);
/* Appends what the workload's moves need under these rules. Each rule that it
 * adds or withholds gives a warning. */
void generalise_moves(const struct workload *workload,
                      const struct access_set *denied, struct access_set *rules,
                      struct strset *warnings);
/* Puts a directory in place of several of its files, unless that would cover
 * something guarded. */
void generalise_siblings(struct access_set *rules,
                         const struct access_set *guarded);
