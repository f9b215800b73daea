/* Forks a child that exits at once. "stray" adds CLONE_NEWUSER through clone,
 * "stray3" through clone3, whose flags a filter cannot read. Both must be
 * stopped, even when training itself used clone3 to start a thread
 * (-DWITH_THREAD=1). */
#define _GNU_SOURCE
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

#ifndef WITH_THREAD
#define WITH_THREAD 0
#endif

static void *idle(void *p)
{
    return p;
}

int main(int argc, char **argv)
{
    struct clone_args ca = {.flags = CLONE_NEWUSER, .exit_signal = SIGCHLD};
    pthread_t t;
    long p;
    int st;
    if (WITH_THREAD &&
        (pthread_create(&t, NULL, idle, NULL) || pthread_join(t, NULL))) {
        return 1;
    }
    if (IS("stray")) {
        p = syscall(SYS_clone, (long)(CLONE_NEWUSER | SIGCHLD), 0L, 0L, 0L, 0L);
    } else if (IS("stray3")) {
        p = syscall(SYS_clone3, &ca, sizeof ca);
    } else {
        p = fork();
    }
    if (p == 0) {
        _exit(0);
    }
    if (p < 0) {
        SAY("refused");
        return 3;
    }
    if (waitpid(p, &st, 0) != p || st) {
        return 1;
    }
    if (IS("stray") || IS("stray3")) {
        SAY("STRAY DONE");
    } else {
        SAY("ok");
    }
    return 0;
}
