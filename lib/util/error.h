/* A failure with its context, which cli/ prints. */
#pragma once

#include "lib/util/memory.h"

#include <errno.h>

struct error {
    char message[1024];
    char remedy[512];
};

/* How the parts tell the user something that is not a failure. */
typedef void notify_fn(const char *format, ...) PRINTF_LIKE(1);

notify_fn notify_nobody;

void error_describe(struct error *error, int cause, const char *format, ...)
    PRINTF_LIKE(3);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_advise(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Sets the message, and evaluates to the negative errno given. */
#define error_set(error, code, ...) \
    (error_describe((error), 0, __VA_ARGS__), -(code))

/* The same for a failed system call: adds the text for errno. */
#define error_system(error, ...)                     \
    ({                                               \
        int cause = errno;                           \
        error_describe((error), cause, __VA_ARGS__); \
        cause > 0 ? -cause : -EIO;                   \
    })

/* Returns from the calling function if the step gives a negative errno. */
#define TRY(step)                 \
    do {                          \
        int step_result = (step); \
        if (step_result < 0) {    \
            return step_result;   \
        }                         \
    } while (0)
