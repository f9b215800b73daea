/* The first process exits at once; 300 ms later a double-forked daemon in a new
 * session calls statfs and prints ok. The tracer must follow it to its end, and
 * the runner must neither kill it early nor stop confining it ("stray":
 * munlockall). */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    struct statfs fs;
    pid_t p = fork();
    if (p) {
        return p < 0;
    }
    if (setsid() < 0) {
        _exit(1);
    }
    if ((p = fork())) {
        _exit(p < 0);
    }
    usleep(300000);
    if (statfs("/", &fs)) {
        _exit(1);
    }
    if (!IS("stray")) {
        SAY("ok");
    } else if (munlockall() == 0) {
        SAY("STRAY DONE");
    } else {
        SAY("refused");
    }
    _exit(0);
}
