/* Saving a new workload, alone or after those that a file holds. */
#pragma once

#include "cli/output.h"
#include "lib/trace/trace.h"

struct trace_store {
    struct output output;
    int spare_dirfds[2]; /* TMPDIR and /tmp */
    bool append;
    /* Set by trace_store_save. */
    size_t workloads;
    size_t replaced; /* the workloads that the file held, if not appending */
    struct strset added; /* the calls that no earlier workload made */
};

#define STORE_UNOPENED \
    ((struct trace_store){OUTPUT_UNOPENED, .spare_dirfds = {-1, -1}})
#define AUTO_STORE CLEANUP(trace_store_done) struct trace_store

/* Checks, before the workload runs, that the file can take it. */
int trace_store_open(struct trace_store *store, const char *path,
                     struct error *error);
int trace_store_save(struct trace_store *store, const struct trace *trace,
                     struct error *error);
void trace_store_done(struct trace_store *store);
