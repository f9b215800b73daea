/* How a command ended, or why it did not start. */
#pragma once

#include "lib/profile/settings.h"

enum {
    STATUS_TIMEOUT = 124,
    STATUS_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_EXHAUSTED = 137, /* of memory or processes; as for SIGKILL */
    STATUS_VIOLATION = 159,
};

struct outcome {
    int status; /* an exit status; -1 if a signal ended it */
    int signal;
};

struct limits_outcome {
    const char *cause; /* the name of the limit that ended the tree, or NULL */
    const char *mechanisms[LIMIT_COUNT]; /* what kept each limit, or NULL */
};
