/* Usage: race LEAD
 * Prints its process id. Then a thread calls getppid while the main thread
 * exits with status 0. LEAD is the thread's head start, in turns of a loop, and
 * may be negative. Linux 6.1 on arm64 has no syscall user dispatch, on which
 * run_race relies, so the witness here is the kernel's audit log. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_bool ready;
static atomic_bool started;
static long lead;

static void spin(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++) {
    }
}

static void *stray(void *unused)
{
    ready = 1;
    while (!started) {
    }
    spin(-lead);
    syscall(SYS_getppid);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc != 2) {
        return 2;
    }
    lead = strtol(argv[1], NULL, 10);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    if (pthread_create(&thread, NULL, stray, NULL) != 0) {
        return 1;
    }
    while (!ready) {
        sched_yield();
    }
    started = 1;
    spin(lead);
    _exit(0);
}
