#include "cli/spool.h"

#include "cli/cli.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

enum {
    LINE_WAIT_MS = 200,
    DRAIN_WAIT_MS = 2000,
};

struct spool {
    int fd;
    bool threaded;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* The thread allocates nothing, so that snug can still fork. */
    strv lines;
    size_t written;
    int failure;
};

/* A line is one write, so that it stays whole among the tool's output. */
static void write_next(struct spool *spool)
{
    char *text = spool->lines.items[spool->written];

    pthread_mutex_unlock(&spool->lock);
    int failure =
        cli_write(spool->fd, &(struct strbuf){text, strlen(text), 0}) < 0
            ? errno
            : 0;
    pthread_mutex_lock(&spool->lock);
    spool->failure = spool->failure ?: failure;
    spool->written++;
    pthread_cond_broadcast(&spool->changed);
}

static void *__attribute__((noreturn)) serve(void *context)
{
    struct spool *spool = context;

    pthread_mutex_lock(&spool->lock);
    for (;;) {
        while (spool->written == spool->lines.count) {
            pthread_cond_wait(&spool->changed, &spool->lock);
        }
        write_next(spool);
    }
}

struct spool *spool_create(int fd)
{
    struct spool *spool = memory_zeroed(1, sizeof *spool);
    pthread_t thread;

    *spool = (struct spool){.fd = fd,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    spool->threaded = pthread_create(&thread, NULL, serve, spool) == 0;
    return spool;
}

/* Returns whether the next line was written in time. */
static bool await_line(struct spool *spool, long ms)
{
    const size_t before = spool->written;
    struct timespec due;

    if (!spool->threaded) {
        write_next(spool);
    }
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_nsec += ms * 1000000;
    due.tv_sec += due.tv_nsec / 1000000000;
    due.tv_nsec %= 1000000000;
    while (spool->written == before &&
           pthread_cond_clockwait(&spool->changed, &spool->lock,
                                  CLOCK_MONOTONIC, &due) == 0) {
    }
    return spool->written != before;
}

void spool_add(struct spool *spool, const struct strbuf *line)
{
    pthread_mutex_lock(&spool->lock);
    strv_push(&spool->lines, line->data);
    pthread_cond_broadcast(&spool->changed);
    if (spool->written + 1 == spool->lines.count) {
        await_line(spool, LINE_WAIT_MS);
    }
    pthread_mutex_unlock(&spool->lock);
}

int spool_drain(struct spool *spool)
{
    if (!spool) {
        return 0;
    }
    pthread_mutex_lock(&spool->lock);
    while (spool->written < spool->lines.count &&
           await_line(spool, DRAIN_WAIT_MS)) {
    }
    int failure = spool->written < spool->lines.count ? EAGAIN : spool->failure;
    pthread_mutex_unlock(&spool->lock);
    return -failure;
}
