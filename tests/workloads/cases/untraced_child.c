/* Starts a helper with CLONE_UNTRACED, as leak checkers do; only the helper
 * calls getpgid. ptrace does not follow it but a filter still binds it, so the
 * tracer must record the call some other way or say that the trace is
 * incomplete. */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))

int main(void)
{
    int st;
    long p =
        syscall(SYS_clone, (long)(CLONE_UNTRACED | SIGCHLD), 0L, 0L, 0L, 0L);
    if (p == 0) {
        _exit(syscall(SYS_getpgid, 0L) < 0);
    }
    if (p < 0 || waitpid(p, &st, 0) != p || st) {
        return 1;
    }
    SAY("ok");
    return 0;
}
