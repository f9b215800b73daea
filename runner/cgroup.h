/* A cgroup for the tree. It lies below snug's own, whose limits so still hold.
 */
#pragma once

#include "process/proc.h"

struct cgroup {
    char *parent; /* snug's own; NULL if it cannot be found */
    char *path;   /* NULL unless it holds the tree */
    bool unified; /* version 2 */
};

/* In version 2, both are the same directory. */
struct cgroups {
    struct cgroup memory;
    struct cgroup tasks;
    char *aside; /* where snug itself has moved to, or NULL */
};

/* Moves snug's child, which must not have forked, under each limit that is not
 * LIMIT_NONE. Where snug cannot have a cgroup, that path stays NULL. */
void cgroups_enter(struct cgroups *cgroups, pid_t child, uint64_t bytes,
                   uint64_t tasks);
/* Whether the kernel has killed a process in it for want of memory. */
bool cgroups_ran_out(const struct cgroups *cgroups);
/* Once the tree has ended, undoes it all. */
void cgroups_done(struct cgroups *cgroups);
