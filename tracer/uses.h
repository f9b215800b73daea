/* What both back ends share for --access: from a finished call to its uses. */
#pragma once

#include "lib/trace/trace.h"

#include <sys/types.h>

/* Such a path means something else to the tracer than to the workload. */
bool path_is_self_relative(const char *path);
bool path_is_nscd_socket(const char *path);

/* What a back end read of one operand, as the call returned. */
struct operand_value {
    const struct operand *operand;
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

struct use_log {
    struct workload *workload;
    ARRAY(struct output_stream) streams;
    struct lookup seen; /* the workload's uses, whose paths it shares */
};

/* Lists the files that the command will inherit open for writing. Call it
 * before the launch, which closes snug's own copies. */
void use_log_note_streams(struct use_log *log);
void use_log_operand(struct use_log *log, const struct operand_value *value);
/* Marks the trace incomplete. */
void use_log_unreadable(struct use_log *log);
/* Logs a program and each of its interpreters. */
void use_log_exec(struct use_log *log, const char *path);
void use_log_finish(struct use_log *log);
void use_log_done(struct use_log *log);
