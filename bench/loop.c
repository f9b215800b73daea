/* Usage: loop KIND CALLS [THREADS [filtered]]
 * Prints how many seconds the calls took, which leaves out start-up.
 *
 * With IDLE=N in the environment, N more threads sleep meanwhile. The kind
 * "thread" starts and joins one at a time, and "crowd" has CALLS alive at once.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 1024,
    SMALL_STACK = 128 << 10,
};

static int word;
static long calls_each;
static pthread_barrier_t everyone;
static sem_t started;

static void call_getppid(void)
{
    syscall(SYS_getppid);
}

static void call_open(void)
{
    close(open("/dev/null", O_RDONLY));
}

static void call_futex(void)
{
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1L, 0L, 0L, 0L);
}

static void call_ioctl(void)
{
    syscall(SYS_ioctl, -1L, (long)TCGETS, 0L);
}

static void call_fork(void)
{
    if (fork() == 0) {
        _exit(0);
    }
    wait(NULL);
}

static void on_signal(int signal)
{
    (void)signal;
}

static void call_signal(void)
{
    raise(SIGUSR1);
}

static pthread_t start_thread(void *(*run)(void *))
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    if (pthread_create(&thread, &small, run, NULL) != 0) {
        exit(1);
    }
    pthread_attr_destroy(&small);
    return thread;
}

static void *end_at_once(void *unused)
{
    return unused;
}

static void call_thread(void)
{
    pthread_join(start_thread(end_at_once), NULL);
}

static void *meet(void *unused)
{
    pthread_barrier_wait(&everyone);
    return unused;
}

static void run_crowd(long size)
{
    pthread_t *threads = calloc((size_t)size, sizeof *threads);

    if (!threads || pthread_barrier_init(&everyone, NULL, (unsigned)size)) {
        exit(1);
    }
    for (long i = 0; i < size; i++) {
        threads[i] = start_thread(meet);
    }
    for (long i = 0; i < size; i++) {
        pthread_join(threads[i], NULL);
    }
    free(threads);
}

static void *sleep_on(void *unused)
{
    sem_post(&started);
    pause();
    return unused;
}

static void start_idle(long count)
{
    sem_init(&started, 0, 0);
    for (long i = 0; i < count; i++) {
        start_thread(sleep_on);
        sem_wait(&started);
    }
}

static const struct kind {
    const char *name;
    void (*call)(void);
} kinds[] = {{"getppid", call_getppid}, {"futex", call_futex},
             {"ioctl", call_ioctl},     {"open", call_open},
             {"fork", call_fork},       {"signal", call_signal},
             {"thread", call_thread},   {"crowd", NULL}};

static void *repeat(void *context)
{
    const struct kind *kind = context;

    if (!kind->call) {
        run_crowd(calls_each);
    }
    for (long i = 0; kind->call && i < calls_each; i++) {
        kind->call();
    }
    return NULL;
}

/* Loads the rules on standard input with libseccomp's default layout. A line
 * is a name, a count, and that many of "index mask value". */
static int load_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    char line[512];

    while (fgets(line, sizeof line, stdin)) {
        struct scmp_arg_cmp tests[6];
        char *rest = line;
        int number = seccomp_syscall_resolve_name(strsep(&rest, " "));
        unsigned count = (unsigned)strtoul(rest, &rest, 10);

        for (unsigned i = 0; i < count; i++) {
            tests[i].op = SCMP_CMP_MASKED_EQ;
            tests[i].arg = (unsigned)strtoul(rest, &rest, 10);
            tests[i].datum_a = strtoull(rest, &rest, 10);
            tests[i].datum_b = strtoull(rest, &rest, 10);
        }
        if (seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, count,
                                   tests)) {
            return -EINVAL;
        }
    }
    return seccomp_load(filter);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **words)
{
    static pthread_t others[THREAD_LIMIT];
    long threads = count > 3 ? strtol(words[3], NULL, 10) : 1;
    const char *idle = getenv("IDLE");
    const struct kind *kind = NULL;

    for (size_t i = 0; count > 2 && i < sizeof kinds / sizeof *kinds; i++) {
        kind = strcmp(words[1], kinds[i].name) == 0 ? &kinds[i] : kind;
    }
    if (!kind || threads < 1 || threads > (kind->call ? THREAD_LIMIT : 1) ||
        (count > 4 && load_filter() < 0)) {
        return 2;
    }
    calls_each = strtol(words[2], NULL, 10) / threads;
    if (kind->call == call_signal) {
        signal(SIGUSR1, on_signal);
    }
    start_idle(idle ? strtol(idle, NULL, 10) : 0);
    double start = now();
    for (long i = 1; i < threads; i++) {
        pthread_create(&others[i], NULL, repeat, (void *)kind);
    }
    repeat((void *)kind);
    for (long i = 1; i < threads; i++) {
        pthread_join(others[i], NULL);
    }
    printf("%.6f\n", now() - start);
    return 0;
}
