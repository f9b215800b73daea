/* The --label option of gen and check, which picks workloads from traces. */
#pragma once

#include "lib/trace/trace.h"

struct labels {
    strv given;
    struct strset used;       /* those that picked a workload */
    struct strset available;  /* every workload's */
    struct strset containers; /* every workload's */
};

#define LABEL_OPTION(labels)                                  \
    {                                                         \
        "label", 0, OPTION_LIST, &(labels)->given, "NAME",    \
            .help = "take just the workloads with this label" \
    }

/* The trace may be left with no workload. */
void labels_pick(struct labels *labels, struct trace *trace);
/* Call it after the last trace. */
int labels_check(const struct labels *labels, struct error *error);
void labels_done(struct labels *labels);
