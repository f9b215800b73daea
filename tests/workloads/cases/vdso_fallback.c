/* Training reads the clocks through the vDSO, so no tracer sees a syscall.
 * "again" asks for a clock the vDSO hands to the kernel, then makes the calls a
 * host without a usable vDSO would make. The profile must allow all five
 * unseen. */
#define _GNU_SOURCE
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    struct timespec ts;
    struct timeval tv;
    unsigned cpu;
    int bad;
    if (IS("again")) {
        bad = clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &ts) ||
              syscall(SYS_clock_gettime, (long)CLOCK_MONOTONIC, &ts) ||
              syscall(SYS_clock_getres, (long)CLOCK_MONOTONIC, &ts) ||
              syscall(SYS_gettimeofday, &tv, NULL) ||
#ifdef SYS_time
              syscall(SYS_time, NULL) < 0 ||
#endif
              syscall(SYS_getcpu, &cpu, NULL, NULL);
    } else {
        bad = clock_gettime(CLOCK_MONOTONIC, &ts) ||
              clock_getres(CLOCK_MONOTONIC, &ts) || gettimeofday(&tv, NULL) ||
              time(NULL) < 0 || getcpu(&cpu, NULL);
    }
    if (bad) {
        return 1;
    }
    SAY("ok");
    return 0;
}
