/* Usage: fault_storm processes|threads|signals COUNT [stray]
 * Each of COUNT processes, threads or signals leads to one fcntl with a command
 * of its own, so that a trace shows exactly which of them it lost. With "stray"
 * the last one also calls getsid.
 *
 * Usage: fault_storm send COUNT PID
 * Queues that many signals for the process. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_COMMAND = 1000000,
    AT_ONCE = 50,
    STACK_SIZE = 256 << 10,
};

static long total;
static bool stray;
static long started;
static volatile sig_atomic_t received;
static pthread_barrier_t everyone;

static void sign(long index)
{
    int saved = errno;

    syscall(SYS_fcntl, -1, FIRST_COMMAND + index);
    if (stray && index == total - 1) {
        syscall(SYS_getsid, 0);
    }
    errno = saved;
}

static long run_processes(void)
{
    long ended = 0;
    int status = 0;
    sigset_t all;

    /* Under ptrace SIGCHLD would restart some calls, which then count twice. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (long i = 0; i < total; i++) {
        if (fork() == 0) {
            sign(i);
            _exit(0);
        }
        ended += i >= AT_ONCE && wait(&status) > 0 && status == 0;
    }
    while (wait(&status) > 0) {
        ended += status == 0;
    }
    return ended;
}

static void *run_thread(void *unused)
{
    pthread_barrier_wait(&everyone);
    sign(__atomic_fetch_add(&started, 1, __ATOMIC_RELAXED));
    return unused;
}

static long run_threads(void)
{
    pthread_t *threads = calloc(total, sizeof *threads);
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    pthread_barrier_init(&everyone, NULL, total);
    for (long i = 0; i < total; i++) {
        if (pthread_create(&threads[i], &small, run_thread, NULL) != 0) {
            exit(1);
        }
    }
    for (long i = 0; i < total; i++) {
        pthread_join(threads[i], NULL);
    }
    free(threads);
    return started;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)context;
    sign(info->si_value.sival_int);
    received++;
}

static long receive_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO};
    sigset_t one;
    sigset_t before;

    sigemptyset(&one);
    sigaddset(&one, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &one, &before);
    sigaction(SIGRTMIN, &action, NULL);
    puts("ready");
    fflush(stdout);
    while (received < total) {
        sigsuspend(&before);
    }
    return received;
}

static int send_signals(pid_t target)
{
    for (int i = 0; i < total; i++) {
        /* These two are ignored, but each stops a traced task. */
        kill(target, i % 2 ? SIGWINCH : SIGURG);
        while (sigqueue(target, SIGRTMIN, (union sigval){.sival_int = i}) < 0) {
            if (errno != EAGAIN) {
                return 1;
            }
            sched_yield();
        }
    }
    return 0;
}

int main(int count, char **words)
{
    total = count > 2 ? strtol(words[2], NULL, 10) : 0;
    if (total <= 0) {
        return 2;
    }
    if (count == 4 && strcmp(words[1], "send") == 0) {
        return send_signals((pid_t)strtol(words[3], NULL, 10));
    }
    stray = count == 4;
    printf("%ld\n", strcmp(words[1], "processes") == 0 ? run_processes()
                    : strcmp(words[1], "threads") == 0 ? run_threads()
                                                       : receive_signals());
    return 0;
}
