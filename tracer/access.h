/* What both back ends share for --access: from a finished call to its uses. */
#pragma once

#include "core/trace/trace.h"

enum access_way {
    WAY_NONE,
    WAY_OPEN, /* the result is a descriptor; the index is that of the flags */
    WAY_OPEN_HOW, /* the same, where the argument points to the flags */
    WAY_NAME,     /* the index is that of a path */
    WAY_ADDRESS,  /* ... of a socket address */
    WAY_MESSAGE,  /* ... of a message, which starts with an address's pointer */
};

enum {
    ACCESS_STEP_LIMIT = 2,
    NO_ARGUMENT = SYSCALL_ARGUMENTS,
};

struct access_step {
    enum access_way way;
    enum access_kind kind;
    uint8_t index;
    uint8_t
        descriptor; /* the index of the directory or socket, or NO_ARGUMENT */
};

/* Returns NULL for a call that uses no file or port. */
const struct access_step *access_steps(const struct syscall *syscall);

/* What a back end read as the call returned. */
struct access_reading {
    const struct access_step *step;
    int64_t result;
    uint64_t flags; /* of an open */
    uint32_t mode;  /* of the file opened */
    /* The file opened, the directory that a name starts from, or for an
     * Internet socket its protocol, such as "TCPv6". NULL if unreadable. */
    const char *base;
    const char *bytes; /* the name or address, with a zero after it */
    size_t size;
};

struct access_log {
    struct workload *workload;
    void *seen; /* a tsearch tree of the workload's own words */
};

void access_log_reading(struct access_log *log,
                        const struct access_reading *reading);
/* Takes a path that is not encoded, and resolves it. */
void access_log_exec(struct access_log *log, const char *path);
void access_log_finish(struct access_log *log);
