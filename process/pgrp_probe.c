#include "process/pgrp_probe.h"

#include "process/proc.h"
#include "process/signals.h"
#include "process/timing.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* A flood of signals must not keep snug from its other work. */
    MERGE_LIMIT = 16
};

struct request {
    int signal; /* the one to take, or zero to set the watch */
    pid_t watched;
};

/* If the probe kept snug's name, `pkill snug` would signal both, and look like
 * a signal to the group. */
static void change_name(void)
{
    static const char name[] = "witness"; /* as ps shows it */
    AUTO_STRBUF cmdline = {0};

    prctl(PR_SET_NAME, name);
    if (proc_read(getpid(), "cmdline", &cmdline) == 0 &&
        cmdline.length >= sizeof name &&
        string_equal(cmdline.data, program_invocation_name)) {
        memset(program_invocation_name, 0, cmdline.length);
        memcpy(program_invocation_name, name, sizeof name);
    }
}

static bool take(const sigset_t *set, siginfo_t *ret_info)
{
    return sigtimedwait(set, ret_info, &(struct timespec){0}) > 0;
}

/* Its opposites go too, since snug's own copies of them have been discarded, or
 * are about to be taken. */
static struct probe_copy take_copy(int signal)
{
    sigset_t set = signal_opposites(signal);
    struct probe_copy copy = {0};
    siginfo_t info;

    sigaddset(&set, signal);
    while (take(&set, &info)) {
        copy = (struct probe_copy){info.si_signo, info.si_code, info.si_pid};
        sigdelset(&set, info.si_signo);
    }
    return copy;
}

static bool should_wake(pid_t process)
{
    const uint64_t waking = 1U << (SIGCONT - 1) | 1U << (SIGKILL - 1);
    AUTO_STRBUF status = {0};

    /* A tracee keeps the signal pending. Without ptrace it takes the signal at
     * once, and is running or gone. */
    return proc_status(process, "ShdPnd", 16, waking) & waking ||
           proc_read(process, "status", &status) < 0 ||
           !strcasestr(strbuf_string(&status), "\nState:\tT");
}

static void serve(int fd, pid_t parent)
{
    struct pollfd input = {.fd = fd, .events = POLLIN};
    struct request request;
    pid_t watched = 0;

    for (;;) {
        if (poll(&input, 1, watched ? PROBE_POLL_MS : -1) <= 0) {
            if (watched && should_wake(watched)) {
                kill(parent, SIGCONT);
            }
        } else if (read(fd, &request, sizeof request) <= 0) {
            return;
        } else if (!request.signal) {
            watched = request.watched;
        } else {
            struct probe_copy reply = take_copy(request.signal);

            send(fd, &reply, sizeof reply, MSG_NOSIGNAL);
        }
    }
}

int pgrp_probe_start(struct pgrp_probe *ret_probe, struct error *error)
{
    pid_t parent = getpid();
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_system(error, "cannot make a socket pair");
    }
    AUTO_CLOSE int parent_end = ends[0];
    AUTO_CLOSE int child_end = ends[1];
    pid_t pid = fork();
    if (pid < 0) {
        return error_system(error, "cannot start a process");
    }
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
        dup2(child_end, STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        change_name();
        serve(STDIN_FILENO, parent);
        _exit(0);
    }
    *ret_probe =
        (struct pgrp_probe){.pid = pid, .socket = TAKE(parent_end, -1)};
    return 0;
}

static bool send_request(const struct pgrp_probe *probe, struct request request)
{
    return probe->pid && send(probe->socket, &request, sizeof request,
                              MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

/* SIGSTOP to the group stops the probe, and SIGCONT to snug alone leaves it so.
 * A probe that runs gets no SIGCONT, which would discard its stop signals. */
static void continue_if_stopped(const struct pgrp_probe *probe)
{
    siginfo_t info = {0};

    if (waitid(P_PID, (id_t)probe->pid, &info, WSTOPPED | WNOHANG) == 0 &&
        info.si_pid) {
        kill(probe->pid, SIGCONT);
    }
}

static struct probe_copy ask(const struct pgrp_probe *probe, int signal)
{
    struct pollfd input = {.fd = probe->socket, .events = POLLIN};
    struct probe_copy reply;

    /* Discard any reply that came after its request had timed out. */
    while (recv(input.fd, &reply, sizeof reply, MSG_DONTWAIT) > 0) {
    }
    reply = (struct probe_copy){0};
    if (!send_request(probe, (struct request){signal, 0})) {
        return reply;
    }
    for (int waited = 0; waited < PROBE_REPLY_MS; waited += PROBE_POLL_MS) {
        continue_if_stopped(probe);
        if (poll(&input, 1, PROBE_POLL_MS) > 0) {
            recv(input.fd, &reply, sizeof reply, 0);
            break;
        }
    }
    return reply;
}

/* The kernel signals a group's members one by one, newest first, under a lock
 * that setpgid takes before it finds that there is no such process. */
void pgrp_await_senders(void)
{
    (void)setpgid(INT_MAX, 0);
}

static bool is_any_pending(const sigset_t *set)
{
    sigset_t pending = {0};

    pgrp_await_senders();
    sigpending(&pending);
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(set, signal) == 1 &&
            sigismember(&pending, signal) == 1) {
            return true;
        }
    }
    return false;
}

static bool is_copy_of(struct probe_copy copy, const siginfo_t *info)
{
    return copy.signal == info->si_signo && copy.code == info->si_code &&
           copy.sender == info->si_pid;
}

/* Both queues keep their order, and the probe's is a part of snug's. */
static bool resolve_queued(struct pgrp_probe *probe, const siginfo_t *info)
{
    struct probe_copy *early = &probe->early[info->si_signo];
    const struct probe_copy copy =
        early->signal ? *early : ask(probe, info->si_signo);
    const bool to_group = is_copy_of(copy, info);
    sigset_t same;

    sigemptyset(&same);
    sigaddset(&same, info->si_signo);
    *early = copy.signal && !to_group && is_any_pending(&same)
                 ? copy
                 : (struct probe_copy){0};
    return to_group;
}

/* snug and the probe take a signal at different moments. One that comes between
 * them is merged with the probe's copy or discards it, but not so with snug's.
 * So snug does the same to its own, until the two queues agree. */
static bool resolve_merging(const struct pgrp_probe *probe, siginfo_t *info)
{
    bool to_group = false;
    siginfo_t later;

    for (int round = 1;; round++) {
        const struct probe_copy copy = ask(probe, info->si_signo);
        sigset_t rivals = signal_opposites(info->si_signo);

        to_group |= is_copy_of(copy, info);
        if (copy.signal) {
            sigaddset(&rivals, info->si_signo);
        }
        pgrp_await_senders();
        if (round == MERGE_LIMIT || !take(&rivals, &later)) {
            return to_group;
        }
        if (!to_group || later.si_signo != info->si_signo) {
            *info = later;
            to_group = is_copy_of(copy, info);
        }
    }
}

static bool is_job_control(int signal)
{
    return signal == SIGCONT || signal_is_stop(signal);
}

bool pgrp_probe_resolve(struct pgrp_probe *probe, siginfo_t *info)
{
    const bool crossed =
        is_job_control(info->si_signo) && TAKE(probe->crossed, false);

    return probe->pid &&
           (signal_merges(info->si_signo) ? resolve_merging(probe, info)
                                          : resolve_queued(probe, info)) &&
           !crossed;
}

void pgrp_probe_note_forwarded(struct pgrp_probe *probe, int signal)
{
    const sigset_t opposites = signal_opposites(signal);

    if (is_job_control(signal)) {
        probe->crossed = is_any_pending(&opposites);
    }
}

void pgrp_probe_watch(const struct pgrp_probe *probe, pid_t process)
{
    send_request(probe, (struct request){0, process});
}

void pgrp_probe_stop(struct pgrp_probe *probe)
{
    if (probe->pid > 0) {
        kill(probe->pid, SIGKILL);
        waitpid(probe->pid, NULL, 0);
        close(probe->socket);
    }
    *probe = (struct pgrp_probe){0};
}
