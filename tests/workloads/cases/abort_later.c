/* Succeeds in training and calls abort() in "again". Under the profile it must
 * die of SIGABRT, not SIGSYS or SIGSEGV, and the runner must pass that status
 * on without calling it a violation. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    if (IS("again")) {
        abort();
    }
    SAY("ok");
    return 0;
}
