/* Which calls a trace counts as made while serving. Both tracers follow this
 * rule, so it must include nothing that the BPF program cannot.
 *
 * A process is ready at its first wait after any listen in its tree. Among
 * threads that moment differs from run to run. So a call counts as serving
 * wherever another thread could have made the process ready before it. */
#pragma once

#include "lib/syscall/tracing.h"

#include <stdbool.h>

/* What is kept for each task. */
struct readiness {
    bool listened; /* some task of its tree has; the tracer sets this */
    bool threaded; /* its process has had a second thread since its exec */
    bool serving;
};

enum moment {
    MOMENT_START_UP,
    /* These two are before the listen, in a process that has threads. */
    MOMENT_FIRST_THREAD,
    MOMENT_OTHER_THREAD,
    MOMENT_SERVING,
};

static inline enum moment readiness_moment(const struct readiness *state)
{
    if (state->serving) {
        return state->listened ? MOMENT_SERVING : MOMENT_OTHER_THREAD;
    }
    return state->threaded ? MOMENT_FIRST_THREAD : MOMENT_START_UP;
}

/* On entering a call. Between calls, ROLE_NONE takes in a listen. */
static inline void readiness_note_call(struct readiness *state,
                                       enum syscall_role role)
{
    state->serving |= state->listened & (state->threaded | (role == ROLE_WAIT));
}

static inline void readiness_note_birth(struct readiness *parent,
                                        struct readiness *child, bool is_thread)
{
    parent->threaded |= is_thread;
    readiness_note_call(parent, ROLE_NONE);
    child->listened = parent->listened;
    child->threaded = is_thread;
    child->serving = parent->serving | is_thread;
}

/* A launcher may call exec from any of its threads. */
static inline void readiness_note_exec(struct readiness *state)
{
    readiness_note_call(state, ROLE_NONE);
    state->threaded = false;
    state->serving &= state->listened;
}
