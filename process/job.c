#include "process/job.h"

#include "lib/util/clock.h"
#include "lib/util/strv.h"
#include "process/pgrp_probe.h"
#include "process/terminal.h"
#include "process/timing.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NAMES_SHOWN = 5
};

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

struct job *job_create(const struct job_options *options,
                       const struct job_hooks *hooks, void *context)
{
    struct job *job = memory_zeroed(1, sizeof *job);

    *job =
        (struct job){.options = *options, .hooks = hooks, .context = context};
    return job;
}

void job_destroy(struct job *job)
{
    if (job) {
        pgrp_probe_stop(&job->probe);
        terminal_reclaim(&job->terminal);
        if (job->killing) {
            terminal_restore(&job->terminal);
        }
        free(job);
    }
}

int job_start(struct job *job, pid_t child, bool root_pending,
              struct error *error)
{
    job->state = root_pending ? JOB_ROOT_PENDING : JOB_RUNNING;
    job->root = child;
    job->terminal = terminal_save();
    /* The tool runs as the same user, and could otherwise write to the memory
     * of snug and the probe, which are not confined. */
    if (prctl(PR_SET_DUMPABLE, 0L) < 0) {
        return error_system(error, "cannot protect snug's memory");
    }
    return pgrp_probe_start(&job->probe, error);
}

void job_attach(struct job *job)
{
    int64_t duration_ms = job->options.duration_ms;

    job_block_signals();
    job->state = JOB_ATTACHED;
    job->deadline = duration_ms > 0 ? clock_now_ms() + duration_ms : 0;
    job->options.notify("attached; %s ends the trace",
                        duration_ms > 0 ? "Ctrl-C or --duration" : "Ctrl-C");
}

bool job_should_detach(const struct job *job)
{
    return job->kill_refused ||
           (job->state == JOB_ATTACHED &&
            (job->interrupted ||
             (job->deadline && clock_now_ms() >= job->deadline)));
}

bool job_is_killing(const struct job *job)
{
    return job->killing;
}

pid_t job_root(const struct job *job)
{
    return job->root;
}

bool job_root_exited(const struct job *job)
{
    return job->state == JOB_ROOT_EXITED || job->state == JOB_LINGERING;
}

int64_t job_ms_since_exit(const struct job *job)
{
    return clock_now_ms() - job->exited_at;
}

struct outcome job_outcome(const struct job *job)
{
    return job->outcome;
}

static pid_t job_pgrp(const struct job *job)
{
    return job->root_pgrp ?: getpgrp();
}

void job_kill(struct job *job)
{
    AUTO_ARRAY pid_list processes = {0};

    job->killing = true;
    job->hooks->list_processes(job->context, &processes);
    terminal_note_foreground(&job->terminal, &processes);
    array_each(process, &processes) {
        job->kill_refused |= kill(*process, SIGKILL) < 0 && errno == EPERM;
    }
}

void job_note_exit(struct job *job, const siginfo_t *status)
{
    int64_t linger_ms = job->options.linger_ms;

    job->state = JOB_ROOT_EXITED;
    job->exited_at = clock_now_ms();
    job->outcome = status->si_code == CLD_EXITED
                       ? (struct outcome){.status = status->si_status}
                       : (struct outcome){-1, status->si_status};
    if (job->interrupted && job->options.interruptible && job->outcome.signal &&
        (linger_ms < 0 || linger_ms > SURVIVOR_GRACE_MS)) {
        linger_ms = SURVIVOR_GRACE_MS;
    }
    /* An engine that is stopping the container would soon kill snug too. */
    if (job->interrupted && getpid() == 1 && linger_ms < 0) {
        linger_ms = SURVIVOR_GRACE_MS;
    }
    job->interrupted = false;
    job->deadline = linger_ms < 0 ? 0 : job->exited_at + linger_ms;
}

static void report_survivors(struct job *job, const char *action,
                             const char *advice)
{
    AUTO_ARRAY pid_list survivors = {0};
    AUTO_STRV names = {0};
    AUTO_STRBUF list = {0};

    job->state = JOB_LINGERING;
    job->hooks->list_processes(job->context, &survivors);
    array_each(process, &survivors) {
        AUTO_FREE char *name = proc_name(*process);
        AUTO_FREE char *entry = string_format("%s (pid %d)", name, *process);

        strv_push(&names, entry);
    }
    if (names.count && job->options.notify) {
        strv_join(&names, NAMES_SHOWN, &list);
        job->options.notify("the command has ended; %s %s%s", action, list.data,
                            advice);
    }
}

/* Returns the time until the next deadline, or -1 if there is none. */
static int64_t run_deadlines(struct job *job)
{
    if (job->state == JOB_ATTACHED && job->deadline) {
        int64_t left = job->deadline - clock_now_ms();

        return left > 0 ? left : 0;
    }
    if (!job_root_exited(job) || job->killing) {
        return -1;
    }
    int64_t now = clock_now_ms();
    int64_t notice_at = job->exited_at + SURVIVOR_NOTICE_MS;
    if (job->deadline && now >= job->deadline) {
        report_survivors(job, "killing", "");
        job_kill(job);
        return 0;
    }
    if (job->state == JOB_ROOT_EXITED && now >= notice_at) {
        report_survivors(job, "waiting for",
                         job->options.interruptible
                             ? "; Ctrl-C or --linger ends the wait"
                             : "");
    }
    if (job->state == JOB_ROOT_EXITED &&
        (!job->deadline || notice_at < job->deadline)) {
        return notice_at - now;
    }
    return job->deadline ? job->deadline - now : -1;
}

static bool is_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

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

static void forward(struct job *job, const siginfo_t *info)
{
    /* A signal to the group misses a root that is forked after it. */
    bool sent_to_pgrp = pgrp_probe_received(&job->probe, info) &&
                        job->state != JOB_ROOT_PENDING;
    int signal = info->si_signo;

    if (signal == SIGCONT) {
        job->stop_requested_at = 0;
    } else if (is_stop(signal) && !root_ignores(job, signal)) {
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

static void handle_signal(struct job *job, const siginfo_t *info)
{
    bool from_kernel = info->si_code > 0;
    /* A sender outside the PID namespace has the id 0, as a reaped probe does.
     */
    bool from_snug = info->si_code == SI_TIMER ||
                     (info->si_pid && (info->si_pid == getpid() ||
                                       info->si_pid == job->probe.pid));

    if (job->state == JOB_ATTACHED) {
        job->interrupted |= is_interrupt(info->si_signo);
    } else if (from_kernel ? info->si_signo != SIGCHLD : !from_snug) {
        forward(job, info);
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
    for (int i = 0;
         i < NSIG && sigtimedwait(&others, &info, &(struct timespec){0}) > 0;
         i++) {
        handle_signal(job, &info);
    }
    if (job->state == JOB_ROOT_PENDING) {
        job->state = JOB_RUNNING;
    }
}

/* Process 1 adopts every orphan, even one that is no part of the job. The exits
 * of the root and of tracees are left for the owner. */
static void reap_orphans(struct job *job)
{
    for (;;) {
        siginfo_t info = {0};

        if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
            !info.si_pid || proc_is_tracee(info.si_pid) ||
            (info.si_pid == job->root && !job_root_exited(job))) {
            return;
        }
        if (info.si_pid == job->probe.pid) {
            pgrp_probe_stop(&job->probe);
        } else {
            waitpid(info.si_pid, NULL, WNOHANG);
        }
    }
}

void job_wait(struct job *job, int fd, int64_t timeout_ms)
{
    int64_t due = run_deadlines(job);
    siginfo_t info;
    sigset_t wanted;

    if (due >= 0 && (timeout_ms < 0 || due < timeout_ms)) {
        timeout_ms = due;
    }
    if (getpid() == 1) {
        reap_orphans(job);
    }
    sigfillset(&wanted);
    if (job->state == JOB_ROOT_PENDING) {
        sigemptyset(&wanted);
        sigaddset(&wanted, SIGCHLD);
    }
    if (fd >= 0) {
        AUTO_CLOSE int signal_fd = signalfd(-1, &wanted, SFD_CLOEXEC);
        struct pollfd fds[] = {{fd, POLLIN, 0}, {signal_fd, POLLIN, 0}};

        poll(fds, COUNT_OF(fds), signal_fd < 0 ? JOB_POLL_MS : (int)timeout_ms);
        timeout_ms = 0;
    }
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000};
    /* The kernel gives the lowest signal first, and a busy tree always has
     * SIGCHLD pending. So a poll takes a second signal that is not SIGCHLD. */
    for (bool first = true;
         sigtimedwait(&wanted, &info, timeout_ms < 0 ? NULL : &timeout) > 0;
         first = false) {
        handle_signal(job, &info);
        if (timeout_ms != 0 || !first) {
            break;
        }
        sigdelset(&wanted, SIGCHLD);
    }
}

static bool stop_was_requested(const struct job *job)
{
    return job->stop_requested_at &&
           clock_now_ms() - job->stop_requested_at < STOP_REQUEST_MS;
}

/* If so, the root's stop is about to end, and snug must not copy it. */
static bool sigcont_is_pending(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

/* Returns when snug is continued. */
static void stop_self(struct job *job, int signal)
{
    job->stop_requested_at = 0;
    pgrp_probe_watch(&job->probe, job_root_exited(job) ? 0 : job->root);
    job_raise(signal);
    pgrp_probe_watch(&job->probe, 0);
}

/* While snug is stopped, no tracee gets past its next ptrace stop. So snug
 * stops only if every task has, or if the job was told to stop and has had time
 * to clean up. */
bool job_sync_stop(struct job *job, int root_stop_signal)
{
    bool requested = stop_was_requested(job);
    bool stopping = job_root_exited(job) ? requested : root_stop_signal != 0;
    bool running =
        stopping && job->hooks->any_running(
                        job->context, requested ? job_pgrp(job) : JOB_ANY_PGRP);

    if (!stopping || (running && !requested)) {
        job->stopped_since = 0;
        return false;
    }
    job->stopped_since = job->stopped_since ?: clock_now_ms();
    if (clock_now_ms() - job->stopped_since >=
            (running ? STOP_CLEANUP_MS : STOP_SETTLE_MS) &&
        !sigcont_is_pending()) {
        stop_self(job, root_stop_signal ?: SIGTSTP);
        job->stopped_since = clock_now_ms() + STOP_RESUME_MS;
    }
    return true;
}

void job_poll_root(struct job *job)
{
    siginfo_t info = {0};

    if (job_root_exited(job)) {
        if (stop_was_requested(job)) {
            stop_self(job, SIGTSTP);
        }
    } else if (waitid(P_PID, (id_t)job->root, &info,
                      WEXITED | WSTOPPED | WNOHANG) == 0 &&
               info.si_pid) {
        if (info.si_code != CLD_STOPPED) {
            job_note_exit(job, &info);
        } else if (!sigcont_is_pending()) {
            stop_self(job, info.si_status);
        }
    }
}
