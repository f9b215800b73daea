/* Saving a new workload, alone or after those that a file holds. */
#pragma once

#include "core/base/output.h"
#include "tracer/tracer.h"

struct trace_store {
    struct output output;
    bool append;
    bool follows_links;
    /* Set by trace_store_save. */
    size_t workloads;
    size_t replaced; /* the workloads that the file held, if not appending */
    struct word_set added; /* the calls that no earlier workload made */
};

#define AUTO_STORE CLEANUP(trace_store_done) struct trace_store

/* Checks, before the workload runs, that the file can take it. */
int trace_store_open(struct trace_store *store, const char *path,
                     const struct trace_request *request, struct error *error);
int trace_store_save(struct trace_store *store, const struct trace *trace,
                     struct error *error);
void trace_store_done(struct trace_store *store);
