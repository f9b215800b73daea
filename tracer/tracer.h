/* From a program to a trace. */
#pragma once

#include "core/process/relay.h"
#include "core/profile/refusals.h"
#include "core/profile/violation.h"
#include "core/trace/trace.h"

enum backend {
    BACKEND_AUTO,
    BACKEND_EBPF,
    BACKEND_PTRACE,
    BACKEND_COUNT,
};

extern const char *const backend_names[BACKEND_COUNT];

struct trace_request {
    /* One of these three is set. */
    char *const *command;
    pid_t pid;
    const char *cgroup;

    bool container;   /* the command is a client that runs one */
    bool access;      /* also record files, ports and Unix sockets */
    const char *user; /* may be NULL */
    const char *label;
    const char *only; /* may be NULL */
    enum backend backend;
    struct relay_options relay;

    /* For a check, which records only the calls outside this policy. */
    const struct policy *policy;
    const struct refusals *refusals;
    violation_list *violations;
    struct word_set *refused; /* a sentence on each call that met a refusal */
};

/* Fills an empty trace with one workload, and says how the command ended. The
 * caller releases the trace even after a failure. */
int tracer_run(const struct trace_request *request, struct trace *trace,
               struct outcome *ret_outcome, struct error *error);
