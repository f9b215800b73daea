/* A thread that lives for microseconds is the only caller of getpriority.
 * The tracer must record it, and the profile must let "again" print ok. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))

static void *brief(void *p)
{
    getpriority(PRIO_PROCESS, 0);
    return p;
}

int main(void)
{
    pthread_t t;
    if (pthread_create(&t, NULL, brief, NULL) || pthread_join(t, NULL)) {
        return 1;
    }
    SAY("ok");
    return 0;
}
