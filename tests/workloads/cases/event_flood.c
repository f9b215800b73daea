/* Makes 100000 cheap calls with a single getrusage among the last of them. The
 * tracer must record the rare call, or fail and say that it lost events; it
 * must never write a profile from a silently incomplete trace. */
#define _GNU_SOURCE
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))

int main(void)
{
    struct rusage ru;
    for (int i = 0; i < 100000; i++) {
        syscall(SYS_getppid);
        if (i == 90000 && getrusage(RUSAGE_SELF, &ru)) {
            return 1;
        }
    }
    SAY("ok");
    return 0;
}
