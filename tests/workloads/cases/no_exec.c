/* Never executes anything in training. "stray" runs itself again by execve,
 * "strayat" by execveat. The runner needs one exec to start the program, and
 * must not leave either call open to the program because of that. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    char *args[] = {"no_exec", "stage2", NULL};
    if (IS("stage2")) {
        SAY("STRAY DONE");
        return 0;
    }
    if (IS("stray")) {
        execve("/proc/self/exe", args, environ);
    } else if (IS("strayat")) {
        syscall(SYS_execveat, (long)AT_FDCWD, "/proc/self/exe", args, environ,
                0L);
    } else {
        SAY("ok");
        return 0;
    }
    SAY("refused");
    return 3;
}
