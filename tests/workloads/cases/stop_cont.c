/* A child is stopped and continued: in training while it waits on a pipe, in
 * "again" in the middle of a sleep, which the kernel resumes with
 * restart_syscall. The profile must allow that call unseen; tracer and runner
 * must honour the stop. */
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    int go[2], st, late = IS("again");
    char c;
    sigset_t
        chld; /* blocked, or under ptrace it would interrupt our own sleep */
    sigemptyset(&chld);
    sigaddset(&chld, SIGCHLD);
    if (sigprocmask(SIG_BLOCK, &chld, NULL) || pipe(go)) {
        return 1;
    }
    pid_t p = fork();
    if (p < 0) {
        return 1;
    }
    if (p == 0) {
        close(go[1]);
        _exit(read(go[0], &c, 1) != 1 || usleep(600000));
    }
    if (late && write(go[1], "g", 1) != 1) {
        return 1;
    }
    usleep(200000);
    if (kill(p, SIGSTOP) || waitpid(p, &st, WUNTRACED) != p ||
        !WIFSTOPPED(st)) {
        return 1;
    }
    if (kill(p, SIGCONT)) {
        return 1;
    }
    if (!late && write(go[1], "g", 1) != 1) {
        return 1;
    }
    if (waitpid(p, &st, 0) != p || st) {
        return 1;
    }
    SAY("ok");
    return 0;
}
