/* Turning the eBPF program's events into workloads. */
#pragma once

#include "tracer/ebpf/containers.h"

/* Whether a context's calls count. struct ebpf_task says what a context is. */
enum context_state {
    CONTEXT_FOREIGN,  /* in another container */
    CONTEXT_RUNTIME,  /* in a container's cgroup, on behalf of its engine */
    CONTEXT_FOLLOWED, /* in the tree, but not selected by --only */
    CONTEXT_RECORDED,
};

struct context {
    uint64_t id;
    enum context_state state;
    const char *program;
    struct container *container; /* may be NULL */
    uint32_t workload;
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
    struct containers containers;
    struct waiting_stack stacks[WAITING_STACKS];
    size_t stacks_seen;
    struct lookup contexts;
};

/* A ring_buffer_sample_fn, whose context is an event_reader. */
int event_reader_handle(void *context, void *event, size_t size);
/* Whether the tasks of a context are the target's. It is unknown until the
 * context's event is read. */
enum ownership event_reader_judge(struct event_reader *reader, uint64_t id);
void event_reader_count_calls(struct event_reader *reader, uint64_t id,
                              uint64_t calls);
bool event_reader_has_seen(const struct event_reader *reader, uint64_t id);
void event_reader_done(struct event_reader *reader);
