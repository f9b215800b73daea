/* Follows each task's stage, by the rule in lib/syscall/readiness.h. */
#pragma once

#include "tracer/ebpf/bpf/maps.h"

/* A task learns of a listen in its tree when it next matters. */
INLINE void find_listen(struct ebpf_task *state)
{
    if (shared.listened && !state->readiness.listened) {
        const __u32 tree = state->tree;

        state->readiness.listened = bpf_map_lookup_elem(&listeners, &tree) != 0;
    }
}

/* Of two threads that listen at once, the second learns of the first here. */
INLINE void note_listen(struct ebpf_task *state)
{
    const __u32 tree = state->tree;

    shared.listened = 1;
    if (bpf_map_update_elem(&listeners, &tree, &(__u8){1}, BPF_NOEXIST)) {
        find_listen(state);
        if (!state->readiness.listened) {
            __sync_fetch_and_add(&shared.lost_tasks, 1);
        }
    }
}

INLINE __u32 moment_flags(const struct ebpf_task *state)
{
    return readiness_moment(&state->readiness) * EBPF_MOMENT_UNIT;
}

/* Returns the flags of the call's event. As a function of its own, it is
 * verified once, and its branches do not multiply those of its caller. */
__attribute__((noinline)) int follow_stage(struct ebpf_task *state, __u32 role)
{
    __u32 flags = 0;

    if (!state) {
        return 0;
    }
    find_listen(state);
    if (role == ROLE_WAIT && state->readiness.listened) {
        flags = EBPF_READY;
    } else if (role == ROLE_LISTEN) {
        flags = EBPF_LISTENED;
        note_listen(state);
    }
    readiness_note_call(&state->readiness, role);
    return (int)(flags | moment_flags(state));
}
