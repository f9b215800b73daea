/* Putting the eBPF program into the kernel. Nothing is pinned, so all of it
 * goes when snug does. */
#pragma once

#include "lib/syscall/table.h"
#include "lib/util/error.h"
#include "tracer/ebpf/bpf/shared.h"

#include <bpf/libbpf.h>

struct ebpf_program {
    struct bpf_object *object;
    ARRAY(struct bpf_program *)
    hooks; /* those in use, in the order to attach */
    ARRAY(struct bpf_link *) links;
    struct ebpf_shared *shared;
};

/* The caller sets target, selective and access; this fills in the rest. */
int ebpf_load(struct ebpf_program *program, struct ebpf_settings *settings,
              struct error *error);
int ebpf_attach(struct ebpf_program *program, struct error *error);
void ebpf_detach(struct ebpf_program *program);
void ebpf_unload(struct ebpf_program *program);

int ebpf_map(const struct ebpf_program *program, const char *name);
/* How often the kernel skipped a hook because it was already running. */
uint64_t ebpf_count_misses(const struct ebpf_program *program);
enum abi ebpf_abi(uint32_t personality);
