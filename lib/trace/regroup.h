/* Dropping and merging the workloads of a trace. */
#pragma once

#include "lib/trace/trace.h"

#define WORKLOAD_DROPPED UINT32_MAX

/* Each workload has a target: its own position, that of an earlier one which is
 * its own target, or WORKLOAD_DROPPED. Uses are not merged. The trace ends up
 * sorted. */
void trace_regroup(struct trace *trace, const uint32_t *targets);
/* Makes the trace's imports those of its workloads. */
void trace_gather_imports(struct trace *trace);
/* Keeps the workloads that have one of the labels, or whose container has that
 * name. Adds each label that picked a workload to the set. */
void trace_pick(struct trace *trace, const strv *labels, struct strset *used);
