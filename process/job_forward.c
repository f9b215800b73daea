/* Passing on the signals that snug gets, so that each reaches the tool once. */
#include "lib/util/clock.h"
#include "process/job_state.h"
#include "process/signals.h"
#include "process/timing.h"

static bool is_interrupt(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

static bool root_ignores(const struct job *job, int signal)
{
    return !job_root_exited(job) &&
           proc_status(job->root, "SigIgn", 16, 0) >> (signal - 1) & 1;
}

/* A signal that went to the job's process group has reached its members. */
static void forward_to(const struct job *job, pid_t process,
                       const siginfo_t *info, bool sent_to_pgrp)
{
    if (sent_to_pgrp && getpgid(process) == job_pgrp(job)) {
        return;
    }
    int sent = info->si_code == SI_QUEUE
                   ? sigqueue(process, info->si_signo, info->si_value)
                   : kill(process, info->si_signo);
    if (sent < 0 && errno == EPERM && process == job->root &&
        job->options.notify) {
        job->options.notify("cannot pass on signal %d: the command has changed "
                            "user, and snug lacks CAP_KILL",
                            info->si_signo);
    }
}

/* Only survivors whose parent is gone get the signal, as only the root did. */
static void forward_to_survivors(struct job *job, const siginfo_t *info,
                                 bool sent_to_pgrp)
{
    AUTO_ARRAY pid_list survivors = {0};

    job->hooks->list_processes(job->context, &survivors);
    AUTO_PID_SET members = pid_set_of(&survivors);
    array_each(process, &survivors) {
        if (!proc_is_listed(&members, proc_parent(*process))) {
            forward_to(job, *process, info, sent_to_pgrp);
        }
    }
    /* The first Ctrl-C starts the grace period, and a second one ends it. */
    if (is_interrupt(info->si_signo) && job->options.interruptible) {
        int64_t due =
            clock_now_ms() + (job->interrupted ? 0 : SURVIVOR_GRACE_MS);

        job->deadline =
            job->deadline && job->deadline < due ? job->deadline : due;
        job->interrupted = true;
    }
}

static void forward(struct job *job, const siginfo_t *info, bool sent_to_pgrp)
{
    int signal = info->si_signo;

    if (signal == SIGCONT) {
        job->stop_requested_at = 0;
    } else if (signal_is_stop(signal) && !root_ignores(job, signal)) {
        job->stop_requested_at = clock_now_ms();
    }
    if (sent_to_pgrp && job->root_pgrp) {
        killpg(job->root_pgrp, signal);
    }
    if (job_root_exited(job)) {
        forward_to_survivors(job, info, sent_to_pgrp);
    } else if (sent_to_pgrp || info->si_code > 0 || info->si_pid != job->root) {
        job->interrupted |= is_interrupt(signal);
        forward_to(job, job->root, info, sent_to_pgrp);
    } else if (getppid() > 0) {
        /* The root signalled its parent, as some servers do when ready. */
        forward_to(job, getppid(), info, false);
    }
}

static bool is_child_event(const siginfo_t *info)
{
    return info->si_signo == SIGCHLD && info->si_code > 0;
}

static bool is_from_snug(const struct job *job, const siginfo_t *info)
{
    /* A sender outside the PID namespace has the id 0, as a reaped probe does.
     */
    return info->si_code == SI_TIMER ||
           (info->si_code <= 0 && info->si_pid &&
            (info->si_pid == getpid() || info->si_pid == job->probe.pid));
}

static void handle_signal(struct job *job, siginfo_t info)
{
    if (job->state == JOB_ATTACHED) {
        job->interrupted |= is_interrupt(info.si_signo);
        return;
    }
    /* A signal to the group misses a root that is forked after it. */
    const bool sent_to_pgrp = !is_child_event(&info) &&
                              pgrp_probe_resolve(&job->probe, &info) &&
                              job->state != JOB_ROOT_PENDING;
    if (is_child_event(&info) || is_from_snug(job, &info)) {
        return;
    }
    forward(job, &info, sent_to_pgrp);
    if (!sent_to_pgrp && !job->root_pgrp) {
        pgrp_probe_note_forwarded(&job->probe, info.si_signo);
    }
}

bool job_take_signal(struct job *job, const sigset_t *wanted,
                     int64_t timeout_us, siginfo_t *ret_info)
{
    const struct timespec timeout = timespec_of_us(timeout_us);

    if (sigtimedwait(wanted, ret_info, timeout_us < 0 ? NULL : &timeout) < 0) {
        return false;
    }
    handle_signal(job, *ret_info);
    return true;
}

static bool take_pending(struct job *job, int signal, siginfo_t *ret_info)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    return job_take_signal(job, &one, 0, ret_info);
}

pid_t job_poll_child(struct job *job)
{
    siginfo_t info;

    return take_pending(job, SIGCHLD, &info) ? info.si_pid : 0;
}

void job_note_delivery(struct job *job, int signal)
{
    siginfo_t info;

    if (signal != SIGCHLD && signal_merges(signal) &&
        job->state != JOB_ROOT_PENDING) {
        pgrp_await_senders();
        take_pending(job, signal, &info);
    }
}

void job_set_root(struct job *job, pid_t root)
{
    siginfo_t info;
    sigset_t others;
    pid_t pgrp = getpgid(root);

    job->root = root;
    job->root_pgrp = pgrp > 0 && pgrp != getpgrp() ? pgrp : 0;
    sigfillset(&others);
    sigdelset(&others, SIGCHLD);
    /* The bound keeps a flood of signals from delaying the root for ever. */
    for (int i = 0; i < NSIG && job_take_signal(job, &others, 0, &info); i++) {
    }
    if (job->state == JOB_ROOT_PENDING) {
        job->state = JOB_RUNNING;
    }
}
