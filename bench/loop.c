/* Usage: loop KIND CALLS [THREADS [filtered]]
 * Prints how many seconds the calls took, which leaves out start-up. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 1024
};

static int word;
static long calls_each;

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

static const struct kind {
    const char *name;
    void (*call)(void);
} kinds[] = {{"getppid", call_getppid},
             {"futex", call_futex},
             {"ioctl", call_ioctl},
             {"open", call_open},
             {"fork", call_fork}};

static void *repeat(void *context)
{
    const struct kind *kind = context;

    for (long i = 0; i < calls_each; i++) {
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
    const struct kind *kind = NULL;

    for (size_t i = 0; count > 2 && i < sizeof kinds / sizeof *kinds; i++) {
        kind = strcmp(words[1], kinds[i].name) == 0 ? &kinds[i] : kind;
    }
    if (!kind || threads < 1 || threads > THREAD_LIMIT ||
        (count > 4 && load_filter() < 0)) {
        return 2;
    }
    calls_each = strtol(words[2], NULL, 10) / threads;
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
