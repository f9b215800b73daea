/* Which calls a workload's programs can make: those behind the functions that
 * they and their libraries import, or those that the scan finds in a program
 * that has no libc to import from. */
#pragma once

#include "lib/util/strv.h"
#include "tracer/tracer.h"

struct import_log {
    struct strset calls;
    struct lookup functions; /* the rows of imports.def, by name */
    struct lookup files;     /* those that were read */
    /* Programs that wait for the scan, which is too slow to run meanwhile. */
    ARRAY(int) unscanned;
    bool partial; /* some program could not be read */
};

/* Both take a file that is open for reading. */
void import_log_program(struct import_log *log, int fd, const strv *traits);
void import_log_library(struct import_log *log, int fd);
/* Runs the scans, and gives the imports. Returns whether they are whole. */
bool import_log_take(struct import_log *log,
                     const struct trace_request *request, strv *ret_imports);
void import_log_done(struct import_log *log);
