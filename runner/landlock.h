/* File, port and signal limits, with the kernel's Landlock. */
#pragma once

#include "lib/plan/plan.h"

/* Each adds one ruleset to the calling thread, which must have no_new_privs. */
int landlock_limit_access(const struct plan *plan, notify_fn *notify,
                          struct error *error);
int landlock_hide_sockets(const struct plan *plan, struct error *error);
/* It must come after the other two. */
int landlock_scope_signals(const struct plan *plan, struct error *error);
