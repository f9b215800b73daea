/* From a program to a trace. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/trace/trace.h"
#include "process/event_log.h"

enum backend {
    BACKEND_AUTO,
    BACKEND_EBPF,
    BACKEND_PTRACE,
    BACKEND_COUNT,
};

extern const char *const backend_names[BACKEND_COUNT];

/* Adds the name of each syscall that a program's own code can make. */
typedef int scan_fn(const char *path, struct strset *names,
                    struct error *error);

struct trace_request {
    /* One of these three is set. */
    char *const *command;
    pid_t pid;
    const char *cgroup;

    bool container;   /* the command is a client that runs some */
    bool access;      /* also record files, ports and Unix sockets */
    const char *user; /* may be NULL */
    const char *label;
    bool label_given; /* it then follows each container's name */
    const char *only; /* may be NULL */
    enum backend backend;
    /* For ptrace: after how many repeated calls a process is sealed, or zero to
     * stop at every call. */
    uint32_t seal_after;
    struct job_options job;
    scan_fn *scan;       /* for programs that import no libc; may be NULL */
    notify_fn *progress; /* used only with a pid or a cgroup */

    /* For a check, which records only the calls outside this plan. */
    const struct plan *plan;
    violation_list *violations;
    struct strset *refused;   /* a sentence on each refusal worth knowing */
    struct event_log *events; /* started; may be NULL */
};

/* Whether a check must record files and addresses. */
static inline bool check_needs_uses(const struct plan *plan)
{
    return plan->limits_access || plan->limits_hosts || plan->exceptions.count;
}

/* Fills an empty trace with one workload, or one for each container, and says
 * how the command ended. The caller releases the trace even after a failure. */
int tracer_run(const struct trace_request *request, struct trace *trace,
               struct outcome *ret_outcome, struct error *error);
