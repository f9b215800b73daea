/* A throw-away view of the system, in namespaces that need no privilege. */
#pragma once

#include "lib/plan/plan.h"

#include <limits.h>
#include <sys/types.h>

/* What must be found out before the namespaces exist. */
struct sandbox {
    const struct plan *plan;
    unsigned long namespaces; /* clone flags */
    uid_t user;
    gid_t group;
    struct port_range ports; /* from which the host picks */
    char kept[PATH_MAX];     /* the real path of --keep when it was checked */
};

/* The remedy where namespaces are forbidden. */
extern const char sandbox_advice[];

int sandbox_prepare(const struct plan *plan, struct sandbox *sandbox,
                    struct error *error);
/* Runs in the namespaces' first process, which stays behind as their init. It
 * returns in a child that has no capabilities. */
int sandbox_enter(const struct sandbox *sandbox, struct error *error);

int sandbox_mount(const struct sandbox *sandbox, struct error *error);
