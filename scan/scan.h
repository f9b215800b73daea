/* The syscalls that a program can reach, found without running it. */
#pragma once

#include "lib/syscall/table.h"
#include "lib/util/error.h"

struct reachable {
    uint32_t number;
    strv route; /* a call chain, outermost function first */
};

struct scan {
    enum abi abi;
    strv files;
    ARRAY(struct reachable) calls; /* by number */
    strv unresolved;               /* the reasons why calls may be missing */
};

#define AUTO_SCAN CLEANUP(scan_done) struct scan

/* Fills an empty scan, which the caller releases even after a failure. */
int scan_program(const char *path, notify_fn *progress, struct scan *scan,
                 struct error *error);
/* Adds the names of the syscalls in the program itself, without its libraries.
 */
int scan_name_calls(const char *path, struct strset *names,
                    struct error *error);
void scan_done(struct scan *scan);
