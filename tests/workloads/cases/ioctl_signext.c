/* Asks a fresh pty for its number. TIOCGPTN has bit 31 set: training passes it
 * sign- extended, "again" zero-extended (-DFLIP=1 swaps them). The kernel reads
 * 32 bits, so a rule must compare only those, and still stop the other request
 * made by "stray". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

#ifndef FLIP
#define FLIP 0
#endif

int main(int argc, char **argv)
{
    int out, fd = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    long req =
        IS("again") != FLIP ? (long)(unsigned)TIOCGPTN : (long)(int)TIOCGPTN;
    if (fd < 0 || syscall(SYS_ioctl, (long)fd, req, &out)) {
        return 1;
    }
    if (!IS("stray")) {
        SAY("ok");
        return 0;
    }
    if (ioctl(fd, TIOCGPTLCK, &out)) {
        SAY("refused");
        return 3;
    }
    SAY("STRAY DONE");
    return 0;
}
