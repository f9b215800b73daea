/* What the ptrace back end does when a task stops in a call. */
#pragma once

#include "core/process/tree.h"
#include "tracer/check.h"
#include "tracer/recorder.h"

struct traced_task {
    struct task task;
    bool recording;
    bool entered;     /* the call that it is in has been recorded */
    uint32_t refusal; /* the errno action that ends this call, or zero */
    bool deferred;    /* its last call opened what may be a probe of nscd */
    struct call deferred_call;
    struct snapshot deferred_snapshot;
    struct call leaving_call;
    const char *program;
};

struct ptracer {
    struct tree tree;
    struct recorder *recorder;
    struct check *check; /* NULL for a plain trace */
    bool filtering;      /* the tasks carry snug's filter */
    bool foreign_filter; /* some task carries another */
    /* With --only, the programs that ran as the tool, and those that ran as the
     * rest of the command. */
    struct word_set selected;
    struct word_set passed_over;
};

void ptrace_log_access(struct access_log *log, pid_t task,
                       const struct call *call, int64_t result);
void ptrace_on_call(struct tree *tree, struct task *task);
void ptrace_settle_deferred(struct ptracer *ptracer, struct traced_task *task,
                            bool nscd_probe);
