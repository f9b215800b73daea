/* Usage: events_work VERB...
 * Does each in turn, and exits with 3.
 *
 *   try       makes the directory "made", and prints "ok" or the errno
 *   repeat    tries for ever
 *   tracer    tries in a child that it traces, and resumes at each stop
 *   listener  loads a filter whose listener lets a try go on
 *   stop      loads a filter that asks for a stop at a try, with snug's data
 *   flood     makes 2000 distinct ioctls and 2000 unknown calls, each twice
 *   fill      fills the pipe on standard error
 *   under     executes the remaining words under such a listener */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void try(void)
{
    long result = syscall(SYS_mkdirat, AT_FDCWD, "made", 0755);

    dprintf(STDOUT_FILENO, "%s\n", result ? strerrorname_np(errno) : "ok");
}

static int filter(unsigned action, unsigned flags)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mkdirat, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };

    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){4, code});
}

static void start_listener(void)
{
    pid_t parent = getpid();
    int listener =
        filter(SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);

    if (listener < 0) {
        dprintf(STDOUT_FILENO, "no listener\n");
    } else if (fork() == 0) {
        struct seccomp_notif call = {0};

        prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
        if (getppid() != parent) {
            _exit(0);
        }
        ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){
                  .id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
        _exit(0);
    }
}

static void try_under_tracer(void)
{
    pid_t child =
        (pid_t)syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0L, 0L, 0L, 0L);
    int status = 0;

    if (child == 0) {
        if (ptrace(PTRACE_TRACEME) == 0) {
            kill(getpid(), SIGSTOP);
        }
        try();
        _exit(0);
    }
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        ptrace(PTRACE_SETOPTIONS, child, 0L, (long)PTRACE_O_TRACESECCOMP);
        ptrace(PTRACE_CONT, child, 0L, 0L);
    }
}

static void flood(void)
{
    for (long i = 0; i < 4000; i++) {
        syscall(SYS_ioctl, -1L, 0x1000 + i / 2);
        syscall(5000 + i / 2);
    }
}

static void fill(void)
{
    int again = open("/proc/self/fd/2", O_WRONLY | O_NONBLOCK);

    while (write(again, "\n", 1) == 1) {
    }
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        const char *verb = words[i];

        if (!strcmp(verb, "under")) {
            start_listener();
            return execvp(words[i + 1], &words[i + 1]);
        }
        if (!strcmp(verb, "stop")) {
            filter(SECCOMP_RET_TRACE | 0x5e9e, 0);
        } else if (!strcmp(verb, "fill")) {
            fill();
        } else if (!strcmp(verb, "flood")) {
            flood();
        } else if (!strcmp(verb, "listener")) {
            start_listener();
        } else if (!strcmp(verb, "tracer")) {
            try_under_tracer();
        } else {
            do {
                try();
            } while (!strcmp(verb, "repeat"));
        }
    }
    return 3;
}
