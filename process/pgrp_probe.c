#include "process/pgrp_probe.h"

#include "process/proc.h"
#include "process/timing.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct request {
    int signal;    /* zero to set the watch */
    pid_t process; /* the sender of the signal, or the process to watch */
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

static bool took_signal(const struct request *request)
{
    siginfo_t info;
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, request->signal);
    return sigtimedwait(&one, &info, &(struct timespec){0}) > 0 &&
           info.si_pid == request->process;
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
            watched = request.process;
        } else {
            int reply = took_signal(&request) ? request.signal : 0;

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
    *ret_probe = (struct pgrp_probe){pid, TAKE(parent_end, -1)};
    return 0;
}

static bool send_request(const struct pgrp_probe *probe, struct request request)
{
    return probe->pid && send(probe->socket, &request, sizeof request,
                              MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

bool pgrp_probe_received(const struct pgrp_probe *probe, const siginfo_t *info)
{
    struct pollfd input = {.fd = probe->socket, .events = POLLIN};
    int reply = 0;

    if (!probe->pid) {
        return false;
    }
    /* SIGSTOP to the group stops the probe, and SIGCONT to snug alone would
     * leave it so. */
    if (info->si_signo == SIGCONT) {
        kill(probe->pid, SIGCONT);
    }
    /* Discard any reply that came after its request had timed out. */
    while (recv(input.fd, &reply, sizeof reply, MSG_DONTWAIT) > 0) {
    }
    return send_request(probe,
                        (struct request){info->si_signo, info->si_pid}) &&
           poll(&input, 1, PROBE_REPLY_MS) > 0 &&
           recv(input.fd, &reply, sizeof reply, 0) > 0 &&
           reply == info->si_signo;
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
