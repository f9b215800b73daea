/* Calls numbers -1 and 9999 and expects ENOSYS from both. The tracer must not
 * crash, index past a table, or take -1 for an x32 call; the profile must stay
 * loadable, and "again" must still see ENOSYS. */
#define _GNU_SOURCE
#include <errno.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))

int main(void)
{
    if (syscall(-1L) != -1 || errno != ENOSYS) {
        return 1;
    }
    if (syscall(9999L) != -1 || errno != ENOSYS) {
        return 1;
    }
    SAY("ok");
    return 0;
}
