/* A throw-away view of the system, in namespaces that need no privilege. */
#pragma once

#include "core/base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct sandbox {
    bool wanted;
    bool network;
    const char *keep; /* a directory that stays writable; may be NULL */
    bool own_group;   /* it leaves the caller's process group */
    /* Set by sandbox_prepare. */
    uid_t user;
    gid_t group;
    char kept[PATH_MAX]; /* where keep led when it was judged */
};

/* The remedy where namespaces are forbidden. */
extern const char sandbox_advice[];

/* Gives the clone flags for the first process. */
int sandbox_prepare(struct sandbox *sandbox, unsigned long *ret_namespaces,
                    struct error *error);
/* Runs in that process, which stays behind to reap. It returns in a child that
 * has no capabilities. */
int sandbox_enter(const struct sandbox *sandbox, struct error *error);

int sandbox_mount(const struct sandbox *sandbox, struct error *error);
