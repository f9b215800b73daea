/* Makes a traced process load a seccomp filter, on all of its threads. */
#pragma once

#include "lib/plan/filter.h"
#include "lib/util/strbuf.h"
#include "process/detour.h"

#include <sys/types.h>

/* The call that the task is making on snug's behalf. */
enum injection_step {
    INJECTION_IDLE,
    INJECTION_MAP,
    INJECTION_LOAD,
    INJECTION_UNMAP,
};

struct injection {
    enum injection_step step;
    struct detour detour;
    uint64_t address;
    struct strbuf image; /* a sock_fprog, and then its instructions */
    bool loaded;
};

/* Starts at the stop on entering a native call, which the task will enter again
 * afterwards. No filter that it carries may kill for mmap, seccomp or munmap.
 * Until the injection is idle, the task must be stepped. */
int injection_start(struct injection *injection, pid_t task,
                    const struct call *entered, const struct filter *filter);
/* Takes the result at each stop on leaving a call. */
void injection_advance(struct injection *injection, pid_t task, int64_t result);
void injection_done(struct injection *injection);
