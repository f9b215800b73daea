/* The main thread waits on a pipe for a worker, which in "stray" first calls
 * munlockall. Killing only the worker leaves the process waiting for ever: the
 * runner must end the whole process and name the call. */
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

static int done[2], stray;

static void *worker(void *p)
{
    char c = stray && munlockall() ? 'n' : 'y';
    (void)!write(done[1], &c, 1);
    return p;
}

int main(int argc, char **argv)
{
    pthread_t t;
    char c;
    stray = IS("stray");
    if (pipe(done) || pthread_create(&t, NULL, worker, NULL)) {
        return 1;
    }
    if (read(done[0], &c, 1) != 1 || pthread_join(t, NULL)) {
        return 1;
    }
    if (c != 'y') {
        SAY("refused");
        return 3;
    }
    if (stray) {
        SAY("STRAY DONE");
    } else {
        SAY("ok");
    }
    return 0;
}
