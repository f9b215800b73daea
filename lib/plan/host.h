/* What a plan depends on in the machine that will enforce it. */
#pragma once

#include "lib/syscall/abi.h"

/* The first version of Landlock that limits each thing. */
enum landlock_abi {
    LANDLOCK_FILES = 1,
    LANDLOCK_RENAMES = 2,
    LANDLOCK_TRUNCATION = 3,
    LANDLOCK_TCP = 4,
    LANDLOCK_SCOPES = 6,
    LANDLOCK_UNIX_PATHS = 9,
    LANDLOCK_UDP = 10,
    LANDLOCK_NEWEST = LANDLOCK_UDP,
};

struct host {
    enum abi machine;
    uint16_t kernel;  /* a KERNEL_RELEASE, or zero if it is unknown */
    int landlock_abi; /* zero where there is no Landlock */
    bool has_terminal;
    bool has_listener; /* a seccomp filter around snug may have one */
    /* Those that the tool will have, if its real and effective ones agree. */
    bool knows_ids;
    uint32_t uid;
    uint32_t gid;
};
