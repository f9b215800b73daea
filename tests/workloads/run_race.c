/* Usage: run_race DESCRIPTOR|- LEAD
 * A thread calls getppid while the main thread exits with status 0. LEAD is the
 * thread's head start, in turns of a loop, and may be negative.
 *
 * A flag set before the call would not prove that the call was made. So the
 * thread turns on syscall user dispatch, with its selector in an untouched page
 * of the memfd DESCRIPTOR. The kernel reads the selector on entry to a call,
 * just before it runs the filter. The memfd thus gains a page if, and only if,
 * the filter saw the call.
 *
 * Linux 6.1 on arm64 has no such dispatch. With - the program prints its
 * process id instead, to be looked for in the kernel's audit log. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STATUS_UNSUPPORTED = 77
};

static atomic_bool ready;
static atomic_bool started;
static long lead;

static void spin(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++) {
    }
}

static void *stray(void *selector)
{
    if (selector && prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L,
                          0L, selector) < 0) {
        _exit(STATUS_UNSUPPORTED);
    }
    ready = 1;
    while (!started) {
    }
    spin(-lead);
    syscall(SYS_getppid);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *selector = NULL;

    if (argc != 3) {
        return 2;
    }
    lead = strtol(argv[2], NULL, 10);
    if (*argv[1] == '-') {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
    } else {
        selector = mmap(NULL, 1, PROT_READ, MAP_SHARED,
                        (int)strtol(argv[1], NULL, 10), 0);
    }
    if (selector == MAP_FAILED ||
        pthread_create(&thread, NULL, stray, selector) != 0) {
        return 1;
    }
    while (!ready) {
        sched_yield();
    }
    started = 1;
    spin(lead);
    _exit(0);
}
