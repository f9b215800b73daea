/* A thread allocates the given number of blocks, and frees them all. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *blocks[4000];
static size_t count;

static void *work(void *unused)
{
    for (size_t i = 0; i < count; i++) {
        blocks[i] = malloc(9000);
    }
    while (count > 0) {
        free(blocks[--count]);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    if (count > sizeof blocks / sizeof *blocks ||
        pthread_create(&thread, NULL, work, NULL) != 0) {
        return 1;
    }
    pthread_join(thread, NULL);
    puts("done");
}
