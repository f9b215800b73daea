#include "cli/progress.h"

#include "lib/util/clock.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_DELAY_MS = 500,
    PERIOD_MS = 100,
};

static int64_t due;
static bool shown;

void progress_show(const char *format, ...)
{
    int64_t now = clock_now_ms();
    va_list arguments;

    due = due ?: now + FIRST_DELAY_MS;
    if (now < due) {
        return;
    }
    due = now + PERIOD_MS;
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
