/* Usage: fault_inject fail|kill STEP MARK COMMAND...
 * Runs the command, and at its STEP-th call makes that call fail, or kills the
 * caller. If it got that far, it writes the call's number to the file MARK.
 * Steps count from the first fcntl, which is past the loader, to the next exec.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_BROKEN = 99
};

static bool is_step(const struct seccomp_data *call)
{
    /* These cannot fail, or belong to the allocator. */
    static const int others[] = {
        SYS_brk,
        SYS_munmap,
        SYS_mprotect,
        SYS_madvise,
        SYS_close,
        SYS_exit,
        SYS_exit_group,
        SYS_futex,
        SYS_getpid,
        SYS_gettid,
        SYS_geteuid,
        SYS_getegid,
        SYS_waitid,
        SYS_wait4,
        SYS_kill,
        SYS_sigaltstack,
        SYS_clock_gettime,
        SYS_rt_sigaction,
        SYS_rt_sigprocmask,
        SYS_rt_sigtimedwait,
    };

    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (call->nr == others[i]) {
            return false;
        }
    }
    if (call->nr == SYS_ptrace) {
        return call->args[0] == PTRACE_SEIZE;
    }
    return call->nr != SYS_mmap || (call->args[3] & MAP_SHARED);
}

/* Sharing the descriptor table hands over the listener without a call. */
static pid_t start(char **command, volatile int *listener)
{
    struct sock_filter all = BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF);
    struct sock_fprog program = {1, &all};
    pid_t child =
        (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0L, 0L, 0L, 0L);

    if (child == 0) {
        prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
        *listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                 SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
        if (*listener > 0) {
            execvp(*command, command);
        }
        _exit(STATUS_BROKEN);
    }
    while (child > 0 && !*listener) {
        sched_yield();
    }
    return child;
}

/* Returns the number of the call that it spoiled, or -1. */
static int serve(int listener, pid_t child, bool killing, long step)
{
    struct pollfd waits[] = {
        {listener, POLLIN, 0},
        {(int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0}};
    bool counting = false;
    int spoiled = -1;

    while (poll(waits, 2, -1) > 0 && !waits[1].revents) {
        struct seccomp_notif call = {0};

        if (!(waits[0].revents & POLLIN) ||
            ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0) {
            continue;
        }
        struct seccomp_notif_resp answer = {
            .id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        counting |= call.data.nr == SYS_fcntl;
        if (counting && is_step(&call.data) && --step == 0) {
            spoiled = call.data.nr;
            answer = (struct seccomp_notif_resp){.id = call.id, .error = -EIO};
            if (killing) {
                kill((pid_t)call.pid, SIGKILL);
            }
        }
        step = counting && call.data.nr == SYS_execve ? 0 : step;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return spoiled;
}

int main(int count, char **words)
{
    int *listener = mmap(NULL, sizeof *listener, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status = 0;

    if (count < 5 || listener == MAP_FAILED) {
        return STATUS_BROKEN;
    }
    pid_t child = start(words + 4, listener);
    if (child < 0 || *listener < 0) {
        return STATUS_BROKEN;
    }
    int spoiled = serve(*listener, child, strcmp(words[1], "kill") == 0,
                        strtol(words[2], NULL, 10));
    waitpid(child, &status, 0);
    FILE *mark = fopen(words[3], "w");
    if (mark && spoiled >= 0) {
        fprintf(mark, "%d\n", spoiled);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
