/* Starts a thread; "stray" also forks. The profile must allow threads, by clone
 * too if it answers clone3 with ENOSYS, and must stop a clone that makes a new
 * process. */
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

static void *idle(void *p)
{
    return p;
}

int main(int argc, char **argv)
{
    pthread_t t;
    if (pthread_create(&t, NULL, idle, NULL) || pthread_join(t, NULL)) {
        return 1;
    }
    if (!IS("stray")) {
        SAY("ok");
        return 0;
    }
    pid_t p = fork();
    if (p == 0) {
        _exit(0);
    }
    if (p < 0) {
        SAY("refused");
        return 3;
    }
    SAY("STRAY DONE");
    return 0;
}
