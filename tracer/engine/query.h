/* Asking an engine's client, in the background. The eBPF buffer would fill if
 * snug waited for an answer. */
#pragma once

#include "lib/util/strv.h"

#include <stdint.h>
#include <sys/types.h>

struct query {
    pid_t pid; /* zero unless it is running */
    int pipe;
    int64_t deadline; /* by clock_now_ms, or zero */
    struct strbuf partial_line;
    char *last_line;
    char *failure; /* once it has ended, what went wrong, or NULL */
};

/* Runs the words of the prefix, and then those of the null-terminated list. An
 * endless query has no time limit, and its end is a failure. */
void query_start(struct query *query, const strv *prefix,
                 const char *const *words, bool endless);
/* Adds the lines that have come, on standard output or error. */
void query_read(struct query *query, strv *lines);
/* Also kills it. */
void query_done(struct query *query);
