/* A process with a thread and a child, all idle until they get a signal. It
 * prints "ready CHILD THREAD", and then the name of each call that it makes:
 *
 *   start-up             getresuid
 *   SIGHUP               getpriority in the main thread
 *   SIGUSR1              getitimer in a new thread, getcpu in a new child
 *   SIGUSR2              getsid in the thread
 *   SIGHUP to the child  times in the child
 *
 * SIGTERM ends either process, alone, with status 7. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name) (syscall(SYS_##name, 0L, 0L, 0L), dprintf(1, #name "\n"))

static pid_t child;

/* It gives up at last, so that a failed test leaves nothing running. */
static int await(int first, int second, int third)
{
    sigset_t awaited;
    int number = 0;

    sigemptyset(&awaited);
    sigaddset(&awaited, first);
    sigaddset(&awaited, second);
    sigaddset(&awaited, third);
    do {
        number = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = 60});
    } while (number < 0 && errno == EINTR);
    if (number < 0 || number == SIGTERM) {
        _exit(number < 0 ? 1 : 7);
    }
    return number;
}

static void *serve_in_thread(void *unused)
{
    dprintf(1, "ready %d %d\n", child, gettid());
    while (await(SIGUSR2, SIGUSR2, SIGUSR2)) {
        CALL(getsid);
    }
    return unused;
}

static void *call_once(void *unused)
{
    CALL(getitimer);
    return unused;
}

static void start_new_tasks(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, call_once, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        CALL(getcpu);
        _exit(0);
    }
    wait(NULL);
}

int main(void)
{
    pthread_t thread;
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    syscall(SYS_getresuid, 0L, 0L, 0L);
    child = fork();
    while (child == 0 && await(SIGHUP, SIGHUP, SIGTERM)) {
        CALL(times);
    }
    pthread_create(&thread, NULL, serve_in_thread, NULL);
    for (;;) {
        if (await(SIGHUP, SIGUSR1, SIGTERM) == SIGHUP) {
            CALL(getpriority);
        } else {
            start_new_tasks();
        }
    }
}
