/* Turning the eBPF program's events into a workload. */
#pragma once

#include "tracer/bpf/shared.h"
#include "tracer/container.h"
#include "tracer/ebpf_scripts.h"
#include "tracer/recorder.h"

enum standing {
    STANDING_FOREIGN,  /* in another container */
    STANDING_FOLLOWED, /* in the tree, but not selected by --only */
    STANDING_RECORDED,
};

struct context {
    uint64_t id;
    enum standing standing;
    const char *program;
};

enum {
    WAITING_STACKS = 16
};

struct waiting_stack {
    uint32_t thread;
    struct snapshot snapshot;
};

struct listener {
    struct recorder *recorder;
    struct container container;
    struct waiting_stack stacks[WAITING_STACKS]; /* each for a call to come */
    size_t stacks_seen;
    struct lookup contexts;
    struct script_watch scripts;
};

/* A ring_buffer_sample_fn, whose context is a listener. */
int listener_on_event(void *context, void *event, size_t size);
enum standing listener_standing(const struct listener *listener,
                                uint64_t context);
void listener_done(struct listener *listener);
