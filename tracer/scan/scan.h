/* The syscalls that a program can reach, found without running it. */
#pragma once

#include "core/base/error.h"
#include "core/syscall/table.h"

struct reachable {
    uint32_t number;
    word_list route; /* functions, from the program inward */
};

struct scan {
    enum abi abi;
    word_list files;
    ARRAY(struct reachable) calls; /* by number */
    word_list unresolved;          /* each way in which calls may be missing */
};

#define AUTO_SCAN CLEANUP(scan_done) struct scan

/* Fills an empty scan, which the caller releases even after a failure. */
int scan_program(const char *path, struct scan *scan, struct error *error);
void scan_done(struct scan *scan);
