#include "core/base/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double first_delay = 0.5;
static const double period = 0.1;

static double due;
static bool shown;

void progress_show(const char *format, ...)
{
    struct timespec time;
    va_list arguments;

    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    due = due > 0 ? due : now + first_delay;
    if (now < due) {
        return;
    }
    due = now + period;
    if (isatty(STDERR_FILENO)) {
        shown = true;
        fputs("\r\033[Ksnug: ", stderr);
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
    }
}

void progress_clear(void)
{
    if (TAKE(shown, false)) {
        fputs("\r\033[K", stderr);
    }
}
