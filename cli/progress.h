/* A line on the terminal that says how long work is going. */
#pragma once

#include "lib/util/memory.h"

/* Shows nothing during the first half second, or unless standard error is a
 * terminal. The text must be snug's own. */
void progress_show(const char *format, ...) PRINTF_LIKE(1);
void progress_clear(void);
