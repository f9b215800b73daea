/* In "stray" a grandchild calls munlockall; its parent ignores how it ended and
 * the top process exits 0. The runner must still report the violation and exit
 * non-zero. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    pid_t p = fork();
    if (p < 0) {
        return 1;
    }
    if (p == 0) {
        if (fork() == 0 && IS("stray") && munlockall() == 0) {
            SAY("STRAY DONE");
        }
        wait(NULL);
        _exit(0);
    }
    wait(NULL);
    if (!IS("stray")) {
        SAY("ok");
    }
    return 0;
}
