/* Two threads share a mutex. They never meet on it in training, so there is no
 * futex call; in "again" one has to wait. A profile for a threaded program must
 * allow futex. */
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *worker(void *p)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return p;
}

int main(int argc, char **argv)
{
    pthread_t t;
    int busy = IS("again");
    if (busy) {
        pthread_mutex_lock(&lock);
    }
    if (pthread_create(&t, NULL, worker, NULL)) {
        return 1;
    }
    usleep(150000);
    if (busy) {
        pthread_mutex_unlock(&lock);
    }
    while (pthread_tryjoin_np(t, NULL)) {
        usleep(5000); /* a plain join could use futex */
    }
    SAY("ok");
    return 0;
}
