/* Uses up memory or processes. The arguments are steps, each a word and a
 * number. Sizes are in MiB. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void touch(long size, int sharing)
{
    char *pages = mmap(NULL, (size_t)size << 20, PROT_READ | PROT_WRITE,
                       sharing | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED) {
        exit(3);
    }
    memset(pages, 1, (size_t)size << 20);
}

static void take(long size)
{
    touch(size, MAP_PRIVATE);
}

static void share(long size)
{
    touch(size, MAP_SHARED);
}

static void nap(long milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
}

static void *idle(void *milliseconds)
{
    nap(*(long *)milliseconds);
    return NULL;
}

static void children(long count)
{
    const pid_t parent = getpid();

    while (count--) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
            nap(getppid() == parent ? 60000 : 0);
            _exit(0);
        }
    }
}

static void threads(long count)
{
    static long minute = 60000;
    pthread_t thread;

    while (count--) {
        pthread_create(&thread, NULL, idle, &minute);
    }
}

static void joined(long count)
{
    static long none;
    pthread_t thread;

    while (count--) {
        if (pthread_create(&thread, NULL, idle, &none) ||
            pthread_join(thread, NULL)) {
            exit(3);
        }
    }
}

static void zombies(long count)
{
    siginfo_t info;

    while (count--) {
        pid_t child = fork();

        if (child == 0) {
            _exit(0);
        }
        waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT);
    }
}

static int borrow(void *milliseconds)
{
    idle(milliseconds);
    return 0;
}

/* As posix_spawn does, but slowly. */
static void lend(long milliseconds)
{
    static char stack[1 << 16] __attribute__((aligned(16)));

    clone(borrow, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD,
          &milliseconds);
}

static void *outlive(void *size)
{
    take(*(long *)size);
    nap(20000);
    exit(0);
}

/* /proc shows no memory for a process whose first thread has ended. */
static void behead(long size)
{
    static long kept;
    pthread_t thread;

    kept = size;
    pthread_create(&thread, NULL, outlive, &kept);
    pthread_exit(NULL);
}

static void dumpable(long value)
{
    prctl(PR_SET_DUMPABLE, value);
}

static void untraced(long unused)
{
    long child = syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0L, 0L, 0L, 0L);

    (void)unused;
    if (child == 0) {
        _exit(0);
    }
    puts(child < 0 ? strerrorname_np(errno) : "ok");
    syscall(SYS_clone3, NULL, 0L);
    puts(strerrorname_np(errno));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long number);
    } steps[] = {
        {"take", take},         {"share", share},      {"nap", nap},
        {"children", children}, {"threads", threads},  {"joined", joined},
        {"zombies", zombies},   {"lend", lend},        {"behead", behead},
        {"dumpable", dumpable}, {"untraced", untraced}};

    for (int i = 1; i + 1 < argc; i += 2) {
        size_t k = 0;

        while (strcmp(steps[k].name, argv[i]) != 0) {
            if (++k == sizeof steps / sizeof *steps) {
                return 2;
            }
        }
        steps[k].run(strtol(argv[i + 1], NULL, 10));
    }
    return 0;
}
