/* Turning the eBPF program's events into a workload. */
#pragma once

#include "tracer/container.h"
#include "tracer/ebpf/bpf/shared.h"
#include "tracer/recorder.h"

/* Whether a context's calls count. struct ebpf_task says what a context is. */
enum context_state {
    CONTEXT_FOREIGN,  /* in another container */
    CONTEXT_FOLLOWED, /* in the tree, but not selected by --only */
    CONTEXT_RECORDED,
};

struct context {
    uint64_t id;
    enum context_state state;
    const char *program;
};

enum {
    WAITING_STACKS = 16
};

/* A stack that has come ahead of its call's event. */
struct waiting_stack {
    uint32_t thread;
    struct stack_sample sample;
};

struct event_reader {
    struct recorder *recorder;
    struct container container;
    struct waiting_stack stacks[WAITING_STACKS];
    size_t stacks_seen;
    struct lookup contexts;
};

/* A ring_buffer_sample_fn, whose context is an event_reader. */
int event_reader_handle(void *context, void *event, size_t size);
enum context_state event_reader_state(const struct event_reader *reader,
                                      uint64_t context);
void event_reader_done(struct event_reader *reader);
