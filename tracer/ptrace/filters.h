/* The filters that decide at which calls a traced task stops. */
#pragma once

#include "lib/plan/filter.h"
#include "lib/trace/trace.h"

/* The low bits tell snug's stops from those that another filter asks for. */
#define PTRACE_STOP_ACTION (SECCOMP_RET_TRACE | 0x5e9dU)

enum watcher {
    WATCHER_TRACE = 1 << 0,
    WATCHER_CHECK = 1 << 1,
};

/* What a trace has yet to learn of a process's stage. */
enum phase {
    PHASE_EARLY,    /* whether its tree listens */
    PHASE_STARTING, /* whether it waits */
    PHASE_SERVING,  /* which calls it makes again */
    PHASE_COUNT,
};

/* Adds the calls at which it must stop, however often it has seen them. */
void filters_list_watched(enum watcher watcher, pattern_list *watched);

/* These two fill an empty filter, which the caller releases even after a
 * failure. The first filter stops only at the watched calls. */
int filters_compile_first(struct filter *filter, struct error *error);
/* The late filter stops at every call that could add to the trace. */
int filters_compile_late(const struct trace *trace, bool access,
                         enum phase phase, struct filter *filter,
                         struct error *error);
