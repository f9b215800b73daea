/* File, port and signal limits, with the kernel's Landlock. */
#pragma once

#include "core/access/landlock_abi.h"
#include "core/base/error.h"
#include "core/profile/profile.h"

/* The rulesets that a process has entered. */
struct landlock {
    int abi;
    bool files_limited; /* one of them has a file right */
};

/* Each of these confines the calling process as far as the kernel can. */
int landlock_scope_signals(struct landlock *landlock, struct error *error);
int landlock_apply(struct landlock *landlock, const word_list *rules,
                   notify_fn *notify, struct error *error);
/* No Unix socket that was made outside can be reached by its path. */
int landlock_hide_sockets(struct landlock *landlock, struct error *error);
