/* How a command ended, or why it did not start. */
#pragma once

enum {
    STATUS_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_VIOLATION = 159,
};

struct outcome {
    int status; /* an exit status; -1 if a signal ended it */
    int signal;
};
