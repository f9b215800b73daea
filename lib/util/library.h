/* The libraries that only some commands need. Each one would add to the start
 * of every `snug run`, so it is loaded on demand. Their functions are declared
 * by their own headers and called as usual, but only after library_load. */
#pragma once

#include "lib/util/error.h"

enum library {
    LIBRARY_BPF,
    LIBRARY_CAPSTONE,
    LIBRARY_DW,
    LIBRARY_ELF,
    LIBRARY_RESOLV,
    LIBRARY_SECCOMP,
    LIBRARY_SELINUX,
    LIBRARY_SEPOL,
    LIBRARY_YAML,
    LIBRARY_Z,
    LIBRARY_COUNT,
};

/* Only the first call searches, so a file that appears later is not loaded. */
int library_load(enum library library, struct error *error);
