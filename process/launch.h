/* Forking a child that does nothing until its parent is ready to watch it. */
#pragma once

#include "process/exec.h"

#include <sys/types.h>

struct launch {
    pid_t pid;      /* zero in the child */
    bool sandboxed; /* the child is a PID namespace's init, and forks again */
    int gate;
    struct exec_failure *failure; /* shared with the child */
};

#define AUTO_LAUNCH CLEANUP(launch_done) struct launch

/* Like fork, into any new namespaces, with every signal blocked on both sides.
 * The child returns only once the parent has called launch_release. */
int launch_fork(struct launch *launch, unsigned long namespaces,
                struct error *error);
/* Ends a child that has failed before exec. */
void launch_exit(const struct launch *launch) __attribute__((noreturn));
/* Also closes snug's copies of the descriptors that the command inherits. */
void launch_release(struct launch *launch);
/* After the child has ended: fails if it never reached the command, and then
 * gives the status for that. */
int launch_check(const struct launch *launch, struct outcome *outcome,
                 struct error *error);
void launch_done(struct launch *launch);
