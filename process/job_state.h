/* What job.c and job_forward.c share. */
#pragma once

#include "process/job.h"
#include "process/pgrp_probe.h"

#include <unistd.h>

/* A job only moves down this list. One that is attached stays so. */
enum job_state {
    JOB_NEW,
    JOB_ROOT_PENDING, /* signals stay queued until init has forked the root */
    JOB_RUNNING,      /* signals go to the root */
    JOB_ROOT_EXITED,  /* signals go to the survivors */
    JOB_LINGERING,    /* the same, and the user has been told of them */
    JOB_ATTACHED,     /* signals are for snug alone */
};

struct job {
    struct job_options options;
    const struct job_hooks *hooks;
    void *context;

    enum job_state state;
    bool killing;      /* not a state, since it can begin in any of them */
    bool interrupted;  /* by INT, TERM or HUP; the root's exit clears it */
    bool kill_refused; /* as it is without CAP_KILL, once a tool changes user */
    pid_t root;
    pid_t root_pgrp; /* zero if the root started in snug's process group */
    struct outcome outcome;

    /* Times by clock_now_ms, or zero for none. */
    int64_t exited_at;
    int64_t deadline; /* for killing the survivors, or for detaching */
    int64_t stop_requested_at;
    int64_t stopped_since;

    struct pgrp_probe probe;
    struct terminal terminal;
};

static inline pid_t job_pgrp(const struct job *job)
{
    return job->root_pgrp ?: getpgrp();
}

/* Waits for one of these signals, and passes it on if it is the tool's. A
 * negative timeout is none. Returns false if no signal came. */
bool job_take_signal(struct job *job, const sigset_t *wanted,
                     int64_t timeout_us, siginfo_t *ret_info);
