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

/* Returns the flags of the call's event. As a function of its own, it is
 * verified once, and its branches do not multiply those of its caller. */
__attribute__((noinline)) int follow_stage(struct ebpf_task *state, __u32 role)
{
    __u32 flags = 0;

    if (!state) {
        return 0;
    }
    find_listen(state);
    readiness_note_call(&state->readiness, role);
    if (role == ROLE_WAIT && state->readiness.listened) {
        flags = EBPF_READY;
    } else if (role == ROLE_LISTEN) {
        const __u32 tree = state->tree;

        flags = EBPF_LISTENED;
        shared.listened = 1;
        if (!state->readiness.listened &&
            bpf_map_update_elem(&listeners, &tree, &(__u8){1}, BPF_ANY)) {
            __sync_fetch_and_add(&shared.lost_tasks, 1);
        }
    }
    return (int)(flags | (state->readiness.serving ? EBPF_SERVING : 0));
}
