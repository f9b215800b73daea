/* What the back ends share: turning calls and execs into workloads. */
#pragma once

#include "lib/trace/regroup.h"
#include "process/stack_samples.h"
#include "tracer/imports.h"
#include "tracer/moments.h"
#include "tracer/tracer.h"
#include "tracer/uses.h"

/* What the recorder keeps beside each workload. */
struct draft {
    struct import_log imports;
    struct moments moments;
    bool dropped;
};

struct recorder {
    const struct trace_request *request;
    struct trace *trace;
    struct workload *workload; /* the one in use */
    ARRAY(struct draft) drafts;
    struct use_log log;
    struct stack_samples samples;
    ARRAY(struct sighting_key) sampled; /* one for each sample */
    strv said;                          /* each note is given once */
};

#define AUTO_RECORDER CLEANUP(recorder_done) struct recorder

void recorder_start(struct recorder *recorder,
                    const struct trace_request *request, struct trace *trace);
void recorder_name_backend(struct recorder *recorder, enum backend backend);

/* A recorder starts with one workload. With containers there are more, and the
 * other functions act on the one in use. */
uint32_t recorder_add_workload(struct recorder *recorder);
struct workload *recorder_use_workload(struct recorder *recorder,
                                       uint32_t position);
/* Drops it, or names its container if that is not NULL. Those that end up with
 * one label are merged. */
void recorder_settle_workload(struct recorder *recorder, bool kept,
                              const char *container);
/* Marks every workload as incomplete. */
void recorder_note_loss(struct recorder *recorder, const char *format, ...)
    PRINTF_LIKE(2);

/* Fails if there is nothing to write. */
int recorder_finish(struct recorder *recorder, struct outcome *outcome,
                    struct error *error);
void recorder_done(struct recorder *recorder);

/* The program may be NULL. For a call that is new, returns an empty sample
 * to be filled at once; otherwise NULL. */
struct stack_sample *recorder_note(struct recorder *recorder,
                                   const struct sighting_key *key,
                                   enum moment moment, const char *program);
/* Reads a new program's traits through the handle, which is an O_PATH
 * descriptor or -1. Returns the workload's own copy of the path. */
const char *recorder_add_program(struct recorder *recorder, const char *path,
                                 int handle);
/* Reads a library's imports through such a handle. */
void recorder_add_library(struct recorder *recorder, int handle);
/* The same for those that a process had mapped before snug attached. */
void recorder_add_mapped(struct recorder *recorder, pid_t process);
/* Joins the name given to exec, which for a script is the script's, to the
 * directory that the task was in. Either is NULL if it is unknown. Returns a
 * new string, or NULL. */
char *recorder_exec_path(struct recorder *recorder, const char *directory,
                         const char *name);
/* These two take the program's path, and the one given to exec or NULL. */
bool recorder_selects(const struct recorder *recorder, const char *path,
                      const char *given);
void recorder_note_exec(struct recorder *recorder, const char *path,
                        const char *given);
void recorder_say_once(struct recorder *recorder, const char *format, ...)
    PRINTF_LIKE(2);

/* glibc opens a socket with these arguments, and at once connects it. */
extern const uint64_t nscd_socket[SYSCALL_ARGUMENTS];
/* A call has not failed if it is only slow or interrupted, finds its work done,
 * or learns what kind of file it has. */
bool recorder_is_failure(int code);
