/* Every delay and time limit in following a command. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    /* Most children that outlive the command end within this time, and are not
     * worth a message. */
    SURVIVOR_NOTICE_MS = 200,
    /* Survivors get this long after Ctrl-C, since their shutdown is worth
     * tracing. */
    SURVIVOR_GRACE_MS = 2000,

    /* A tool that handles a stop signal may choose not to stop, so snug forgets
     * the request after this time. */
    STOP_REQUEST_MS = 5000,
    /* A stop must last this long before snug stops too, so that ptrace events
     * that are on their way still get handled. */
    STOP_SETTLE_MS = 30,
    /* A pager or an editor resets the terminal before it stops, and needs its
     * tracer awake for that. */
    STOP_CLEANUP_MS = 1000,
    /* Tasks still look stopped for a moment after snug has been continued. */
    STOP_RESUME_MS = 100,

    /* The probe may have been frozen or killed, and then never replies. */
    PROBE_REPLY_MS = 200,
    /* Nothing tells the probe that the tool was continued, so it polls. snug
     * looks as often whether a silent probe is stopped. */
    PROBE_POLL_MS = 20,

    /* A new task waits this long for its parent's fork event, which never comes
     * if the parent was killed as it forked. */
    FORK_EVENT_MS = 100,
    /* How often the ptrace loop wakes while a delay above is running, and while
     * it is attached. */
    TREE_POLL_MS = 30,
    /* In a crowd, it rests up to this long for each task between two sweeps,
     * which is some thirty times what a sweep takes. An event can go unseen for
     * as long, so the limit is below STOP_SETTLE_MS. */
    SWEEP_REST_US = 1,
    SWEEP_REST_LIMIT_MS = 20,

    /* How often snug measures the tree's memory, without and with a cgroup. */
    MEMORY_POLL_MS = 10,
    MEMORY_RECHECK_MS = 100,
    /* It rests this many times as long as the measuring took, too. */
    MEMORY_POLL_REST = 3,
    /* A snug that is stopped gets SIGCONT this long after a limit needed it. */
    LIMIT_WAKE_MS = 50,
    /* If it is kept stopped or blocked for this long after --timeout, it gets
     * SIGKILL, and the tree dies with it. */
    LIMIT_LAST_RESORT_MS = 3000,

    /* Under a profile with stages, snug tells of a process that is not ready
     * after this time. */
    READY_NOTICE_MS = 10000,

    /* No stopped task is served while an event's stack is unwound. After this
     * much time in all, events go without. */
    EVENT_UNWINDING_MS = 20000,

    /* How often snug looks for what no descriptor announces: under eBPF a
     * survivor's exit or a container's id, and signals if signalfd fails. */
    JOB_POLL_MS = 10,
    /* `docker run -d` may exit before the runtime executes the container's
     * command, so snug waits this long for that exec. */
    CONTAINER_START_MS = 1000,
    /* How long an engine's client may take to list containers or events. */
    ENGINE_REPLY_MS = 60000,
};

#define US_PER_MS INT64_C(1000)

/* A negative timeout is none. */
static inline int64_t timeout_sooner(int64_t a, int64_t b)
{
    return a < 0 || (b >= 0 && b < a) ? b : a;
}

static inline struct timespec timespec_of_us(int64_t us)
{
    return (struct timespec){us / 1000000, us % 1000000 * 1000};
}
