/* File, port and signal limits, with the kernel's Landlock. */
#pragma once

#include "core/base/error.h"
#include "core/profile/profile.h"

enum landlock_abi {
    LANDLOCK_FILES = 1,
    LANDLOCK_RENAMES = 2,
    LANDLOCK_TRUNCATION = 3,
    LANDLOCK_TCP = 4,
    LANDLOCK_SCOPES = 6,
    LANDLOCK_UNIX_PATHS = 9,
    LANDLOCK_UDP = 10,
};

/* Zero where there is no Landlock. */
int landlock_abi(void);

/* Each of these confines the calling process as far as the kernel can. */
int landlock_scope_signals(int abi, struct error *error);
int landlock_apply(int abi, const word_list *rules, notify_fn *notify,
                   struct error *error);
/* No Unix socket that was made outside can be reached by its path. */
int landlock_hide_sockets(int abi, struct error *error);
