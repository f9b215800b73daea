/* What both back ends share for --access: from a finished call to its uses. */
#pragma once

#include "core/trace/trace.h"

#include <sys/types.h>

enum access_way {
    WAY_NONE,
    WAY_OPEN, /* the result is a descriptor; the index is that of the flags */
    WAY_OPEN_HOW, /* the same, where the argument points to the flags */
    WAY_NAME,     /* the index is that of a path */
    WAY_ADDRESS,  /* ... of a socket address */
    WAY_MESSAGE,  /* ... of a message, which starts with an address's pointer */
    WAY_MESSAGES, /* ... of several; the result says how many were sent */
    WAY_PACKED,   /* ... of another call's arguments, as socketcall has them */
};

enum {
    ACCESS_STEP_LIMIT = 2,
    NO_ARGUMENT = SYSCALL_ARGUMENTS,
};

struct access_step {
    enum access_way way;
    enum access_kind kind;
    uint8_t index;
    /* The index of the directory or socket, or NO_ARGUMENT. */
    uint8_t descriptor;
};

/* Returns NULL for a call that uses no file or port. */
const struct access_step *access_steps(const struct syscall *syscall);
/* The call that an operation of socketcall stands for, if it has steps, or else
 * NULL. Its arguments matter up to the one after its step's index. */
const struct syscall *access_packed_call(uint32_t operation);

/* Such a path means something else to the tracer than to the workload. */
bool access_is_own_view(const char *path);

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

/* A file that the command inherits open for writing. */
struct output_stream {
    char *path;
    dev_t device;
    ino_t inode;
};

struct access_log {
    struct workload *workload;
    ARRAY(struct output_stream) streams;
    struct word_set uses; /* they go to the workload at the finish */
};

/* It must come before the launch, at which snug lets go of its streams. */
void access_log_note_streams(struct access_log *log);
void access_log_reading(struct access_log *log,
                        const struct access_reading *reading);
/* Marks the trace incomplete. */
void access_log_unreadable(struct access_log *log);
/* Takes a path that is not encoded, and resolves it. */
void access_log_exec(struct access_log *log, const char *path);
void access_log_finish(struct access_log *log);
void access_log_done(struct access_log *log);
