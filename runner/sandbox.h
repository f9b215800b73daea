/* The tool's own view of the system, in namespaces that need no privilege. It
 * always has its own processes. The plan says what else. */
#pragma once

#include "lib/access/names.h"
#include "lib/plan/plan.h"

#include <limits.h>
#include <sys/types.h>

/* What must be found out before the namespaces exist. */
struct sandbox {
    const struct plan *plan;
    notify_fn *notify;
    unsigned long namespaces; /* clone flags */
    uid_t user;
    gid_t group;
    struct port_range ports; /* from which the host picks */
    char kept[PATH_MAX];     /* the real path of --keep when it was checked */
    struct covers covers;    /* from plan_find_paths */
    host_entries known;      /* these two if hosts are limited */
    struct names *names;
};

#define AUTO_SANDBOX CLEANUP(sandbox_done) struct sandbox

int sandbox_prepare(const struct plan *plan, notify_fn *notify,
                    struct sandbox *sandbox, struct error *error);
/* Runs in the namespaces' first process, which stays behind as their init. It
 * returns in a child that has no capabilities. */
int sandbox_enter(const struct sandbox *sandbox, struct error *error);
void sandbox_done(struct sandbox *sandbox);

/* The steps of sandbox_enter that have files of their own. */
int private_dirs_mount(const struct sandbox *sandbox, struct error *error);
int private_network_raise(const struct sandbox *sandbox, struct error *error);
int private_network_mount(const struct sandbox *sandbox, struct error *error);
int covers_mount(const struct sandbox *sandbox, struct error *error);

int private_network_raise_loopback(struct error *error);
int sandbox_write_setting(const char *path, const char *value,
                          struct error *error);
