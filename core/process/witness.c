#include "core/process/witness.h"

#include "core/process/proc.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_WAIT_MS = 200,
    WATCH_PERIOD_MS = 20,
};

struct question {
    int signal; /* zero to set the watch */
    pid_t process;
};

/* Under its own name, `pkill snug` would look like a signal to the group. */
static void change_name(void)
{
    static const char name[] = "witness";
    AUTO_TEXT line = {0};

    prctl(PR_SET_NAME, name);
    if (proc_read(getpid(), "cmdline", &line) == 0 &&
        line.length >= sizeof name &&
        string_equal(line.data, program_invocation_name)) {
        memset(program_invocation_name, 0, line.length);
        memcpy(program_invocation_name, name, sizeof name);
    }
}

static bool took_signal(const struct question *question)
{
    siginfo_t info;
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, question->signal);
    return sigtimedwait(&one, &info, &(struct timespec){0}) > 0 &&
           info.si_pid == question->process;
}

static bool should_wake(pid_t process)
{
    const uint64_t waking = 1U << (SIGCONT - 1) | 1U << (SIGKILL - 1);

    AUTO_TEXT status = {0};

    /* Without ptrace to hold it, the tool takes the signal at once. */
    return proc_status(process, "ShdPnd", 16, waking) & waking ||
           proc_read(process, "status", &status) < 0 ||
           !strcasestr(text_string(&status), "\nState:\tT");
}

static void serve(int channel, pid_t parent)
{
    struct pollfd wait = {.fd = channel, .events = POLLIN};
    struct question question;
    pid_t watched = 0;

    for (;;) {
        if (poll(&wait, 1, watched ? WATCH_PERIOD_MS : -1) <= 0) {
            if (watched && should_wake(watched)) {
                kill(parent, SIGCONT);
            }
        } else if (read(channel, &question, sizeof question) <= 0) {
            return;
        } else if (!question.signal) {
            watched = question.process;
        } else {
            int answer = took_signal(&question) ? question.signal : 0;

            send(channel, &answer, sizeof answer, MSG_NOSIGNAL);
        }
    }
}

int witness_start(struct witness *ret_witness, struct error *error)
{
    pid_t parent = getpid();
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_system(error, "cannot make a socket pair");
    }
    AUTO_CLOSE int near = ends[0];
    AUTO_CLOSE int far = ends[1];
    pid_t pid = fork();
    if (pid < 0) {
        return error_system(error, "cannot start a process");
    }
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
        dup2(far, STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        change_name();
        serve(STDIN_FILENO, parent);
        _exit(0);
    }
    *ret_witness = (struct witness){pid, TAKE(near, -1)};
    return 0;
}

static bool ask(const struct witness *witness, struct question question)
{
    return send(witness->channel, &question, sizeof question,
                MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

bool witness_saw(const struct witness *witness, const siginfo_t *signal)
{
    struct pollfd wait = {.fd = witness->channel, .events = POLLIN};
    int answer = 0;

    /* It may have been stopped with the group, and snug continued alone. */
    if (signal->si_signo == SIGCONT) {
        kill(witness->pid, SIGCONT);
    }
    /* An answer that came too late must not stand for the next one. */
    while (recv(wait.fd, &answer, sizeof answer, MSG_DONTWAIT) > 0) {
    }
    return ask(witness, (struct question){signal->si_signo, signal->si_pid}) &&
           poll(&wait, 1, ANSWER_WAIT_MS) > 0 &&
           recv(wait.fd, &answer, sizeof answer, 0) > 0 &&
           answer == signal->si_signo;
}

void witness_watch(const struct witness *witness, pid_t process)
{
    ask(witness, (struct question){0, process});
}

void witness_stop(struct witness *witness)
{
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
        close(witness->channel);
    }
    *witness = (struct witness){0};
}
