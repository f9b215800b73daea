/* What both back ends share for --access: from a finished call to its uses. */
#pragma once

#include "lib/access/streams.h"
#include "lib/trace/trace.h"
#include "tracer/answers.h"

#include <sys/types.h>

/* Such a path means something else to the tracer than to the workload. */
bool path_is_self_relative(const char *path);
bool path_is_engine_socket(const char *path);

/* What a back end read of one operand, as the call returned. */
struct operand_value {
    const struct operand *operand;
    int64_t result;
    /* Of an open. For a path, the next argument, below the task's id. */
    uint64_t flags;
    uint32_t mode; /* of the file opened */
    /* The file opened, the directory that a name starts from, or for an
     * Internet socket its protocol, such as "TCPv6". NULL if unreadable. */
    const char *base;
    const char *bytes; /* the name or address, with a zero after it */
    size_t size;
};

/* The first name of a rename or link, which waits for the second. */
struct leaving_file {
    uint32_t task;
    char *path;
};

/* The addresses that may well be different in the next run. */
struct socket_notes {
    struct port_range kernel; /* zero until it is needed */
    struct lookup picked;     /* ports that the kernel picked */
    struct strset abstract;   /* names that the workload bound */
    struct lookup peers;      /* the workload's, without their names */
    /* For ptrace: the inodes of the sockets that asked DNS, and a bit for each
     * one's descriptor, which spares most reads a closer look. */
    struct lookup asking;
    uint64_t asking_descriptors;
};

struct use_log {
    struct workload *workload;
    stream_list streams;
    ARRAY(struct leaving_file) leaving;
    char *unnamed; /* the last file made with O_TMPFILE */
    struct socket_notes sockets;
    struct answers answers;
    struct lookup seen; /* the workload's uses, whose paths it shares */
    bool keeps_recent;
    struct access_set recent; /* each use, new or not, until it is taken */
};

/* Lists the files that the command will inherit open. Call it
 * before the launch, which closes snug's own copies. */
void use_log_note_streams(struct use_log *log);
void use_log_operand(struct use_log *log, const struct operand_value *value);
/* Marks the trace incomplete. */
void use_log_unreadable(struct use_log *log);
/* Logs a program and each of its interpreters. */
void use_log_exec(struct use_log *log, const char *path);
void use_log_finish(struct use_log *log);
void use_log_done(struct use_log *log);

/* The rest is shared by uses.c and the files named *_uses.c. */
bool use_log_has(const struct use_log *log, const struct access_rule *use);
void use_log_add(struct use_log *log, const struct access_rule *use);
void use_log_path(struct use_log *log, enum access_kind kind, const char *path);
void use_log_pair(struct use_log *log, enum access_kind kind, const char *path,
                  const char *destination);
void use_log_name(struct use_log *log, enum access_kind kind, const char *base,
                  const char *name);
void use_log_open(struct use_log *log, const struct operand_value *value);
void use_log_address(struct use_log *log, const struct operand_value *value);
/* Picked says that the kernel chose the port for the workload. */
void use_log_peer(struct use_log *log, struct peer peer, bool picked);
void use_log_finish_peers(struct use_log *log);
