/* Makes a traced task run other calls before the one that it is entering. */
#pragma once

#include "lib/syscall/table.h"

#include <sys/types.h>

/* Its user advances it from stop to stop, and never waits. So the tree handles
 * a SIGSTOP, an exec or a kill that comes meanwhile like any other. */
struct detour {
    struct call displaced;
    uint64_t blocked; /* the task's own signal mask */
};

/* At a stop on entering a native call. Until the detour ends, the task must be
 * stepped. At each stop on leaving, registers_queue_call gives it another. */
int detour_begin(struct detour *detour, pid_t task, const struct call *entered,
                 const struct call *first);
/* At a stop on leaving. The task then enters its own call again. */
void detour_end(struct detour *detour, pid_t task);
