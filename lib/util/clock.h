#pragma once

#include <stdint.h>
#include <time.h>

/* Milliseconds from an arbitrary start. It never goes back. */
static inline int64_t clock_now_ms(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
