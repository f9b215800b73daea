#include "lib/util/clock.h"
#include "lib/util/strv.h"
#include "process/job_state.h"
#include "process/timing.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NAMES_SHOWN = 5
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

/* The exits of the root and of tracees are left for the owner. */
void job_reap_orphans(struct job *job)
{
    while (getpid() == 1) {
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

static void poll_signals_and(int fd, const sigset_t *wanted, int64_t timeout_us)
{
    AUTO_CLOSE int signal_fd = signalfd(-1, wanted, SFD_CLOEXEC);
    struct pollfd fds[] = {{fd, POLLIN, 0}, {signal_fd, POLLIN, 0}};
    const int64_t us = signal_fd < 0 ? JOB_POLL_MS * US_PER_MS : timeout_us;
    const struct timespec timeout = timespec_of_us(us);

    ppoll(fds, COUNT_OF(fds), us < 0 ? NULL : &timeout, NULL);
}

pid_t job_sleep(struct job *job, int fd, int64_t timeout_us)
{
    siginfo_t info;
    sigset_t wanted;

    timeout_us = timeout_sooner(timeout_us, run_deadlines(job) * US_PER_MS);
    sigfillset(&wanted);
    if (job->state == JOB_ROOT_PENDING) {
        sigemptyset(&wanted);
        sigaddset(&wanted, SIGCHLD);
    }
    if (fd >= 0) {
        poll_signals_and(fd, &wanted, TAKE(timeout_us, 0));
    }
    if (!job_take_signal(job, &wanted, timeout_us, &info)) {
        return 0;
    }
    const pid_t child = info.si_signo == SIGCHLD ? info.si_pid : 0;
    /* The kernel gives the lowest signal first, and a busy tree always has
     * SIGCHLD pending. So a poll takes a second signal that is not SIGCHLD. */
    if (timeout_us == 0) {
        sigdelset(&wanted, SIGCHLD);
        job_take_signal(job, &wanted, 0, &info);
    }
    return child;
}

void job_wait(struct job *job, int fd, int64_t timeout_ms)
{
    job_reap_orphans(job);
    job_sleep(job, fd, timeout_ms * US_PER_MS);
}

static bool stop_was_requested(const struct job *job)
{
    return job->stop_requested_at &&
           clock_now_ms() - job->stop_requested_at < STOP_REQUEST_MS;
}

/* Returns when snug is continued. A pending SIGCONT means that the root's stop
 * is about to end. Raising a stop signal would discard it, so nothing that can
 * sleep comes between the two steps. */
static bool stop_self(struct job *job, int signal)
{
    sigset_t pending;

    pgrp_probe_watch(&job->probe, job_root_exited(job) ? 0 : job->root);
    const bool stops =
        sigpending(&pending) < 0 || sigismember(&pending, SIGCONT) != 1;
    if (stops) {
        job_raise(signal);
        job->stop_requested_at = 0;
    }
    pgrp_probe_watch(&job->probe, 0);
    return stops;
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
        stop_self(job, root_stop_signal ?: SIGTSTP)) {
        job->stopped_since = clock_now_ms() + STOP_RESUME_MS;
    }
    return true;
}

/* A SIGCONT that follows closely must not come just as snug raises the stop. */
static void settle_and_stop_self(struct job *job, int signal)
{
    sigset_t resumption;

    sigemptyset(&resumption);
    sigaddset(&resumption, SIGCONT);
    poll_signals_and(-1, &resumption, (int64_t)STOP_SETTLE_MS * US_PER_MS);
    stop_self(job, signal);
}

void job_poll_root(struct job *job)
{
    siginfo_t info = {0};

    if (job_root_exited(job)) {
        if (stop_was_requested(job)) {
            settle_and_stop_self(job, SIGTSTP);
        }
    } else if (waitid(P_PID, (id_t)job->root, &info,
                      WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
               info.si_pid) {
        /* A stop is left to be seen again, for as long as it lasts. */
        if (info.si_code == CLD_STOPPED) {
            settle_and_stop_self(job, info.si_status);
        } else {
            waitpid(job->root, NULL, 0);
            job_note_exit(job, &info);
        }
    }
}
