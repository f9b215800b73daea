/* The programs and libraries that an strace log names, read from this machine.
 */
#pragma once

#include "tracer/imports.h"
#include "tracer/logs/logs.h"

struct strace_programs {
    struct trace_request request;
    struct workload *workload;
    struct lookup given; /* by the name given to exec */
    struct strset paths; /* those that the workload has */
    struct strset libraries;
    strv unread;
    strv passed_over;
    struct import_log imports;
};

struct strace_program {
    char *given;
    char *path;    /* what the kernel ran: for a script, its interpreter */
    bool selected; /* by --only, if there is one */
};

#define AUTO_STRACE_PROGRAMS \
    CLEANUP(strace_programs_done) struct strace_programs

void strace_programs_done(struct strace_programs *programs);
const struct strace_program *
strace_programs_find(struct strace_programs *programs, const char *given);
/* Makes it one of the workload's programs. */
void strace_programs_add(struct strace_programs *programs,
                         const struct strace_program *program);
/* The path is NULL if the log does not tell it. */
void strace_programs_add_library(struct strace_programs *programs,
                                 const char *path);
