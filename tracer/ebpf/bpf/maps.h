/* The program's state. */
#pragma once

#include "tracer/ebpf/bpf/kernel.h"
#include "tracer/ebpf/bpf/shared.h"

#define INLINE static inline __attribute__((always_inline))

const volatile struct ebpf_settings settings SEC(".rodata") = {0};
struct ebpf_shared shared = {0};

enum {
    EVENT_BYTES = 8 << 20,
    X32_BIT = 0x40000000,
};

struct seen_key {
    __u64 context;
    __u32 number;
    __u32 flags;
    __u32 values[SYSCALL_ARGUMENTS];
};

#define HASH_MAP(name, entries, key_type, value_type) \
    struct {                                          \
        __uint(type, BPF_MAP_TYPE_HASH);              \
        __uint(map_flags, BPF_F_NO_PREALLOC);         \
        __uint(max_entries, entries);                 \
        __type(key, key_type);                        \
        __type(value, value_type);                    \
    } name SEC(".maps")

/* The calls that were reported. If it fills up, repeats are reported again, and
 * nothing is lost. */
HASH_MAP(seen, 1 << 16, struct seen_key, __u8);
HASH_MAP(contexts, 1 << 16, __u64, __u64); /* counts the calls of each */
/* The same count for a target that was running, whose tasks may never exit. */
HASH_MAP(tallies, 1 << 16, struct ebpf_tally_key, __u64);
/* With --pid, the processes that were running, by pid in snug's namespace. */
HASH_MAP(descendants, 1 << 15, __u32, __u8);
HASH_MAP(listeners, 1 << 12, __u32, __u8); /* the trees that have listened */
HASH_MAP(processes, 1 << 16, __u32, struct ebpf_process);
/* A copy of each thread's held call, for user space to collect if it detaches
 * before the call is reported. It cannot iterate over task storage. */
HASH_MAP(held_calls, 1 << 16, __u32, struct ebpf_call_event);

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct ebpf_task);
} tasks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} cgroup SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, EVENT_BYTES);
} events SEC(".maps");

INLINE const volatile struct ebpf_syscall *find_row(__u32 personality,
                                                    __u32 number)
{
    __u64 index = personality == EBPF_X32 ? number ^ X32_BIT : number;
    __u64 table = personality;

    /* An unknown call gets the last row, which is blank. The barriers make
     * clang check the same registers that index the table, as the verifier
     * requires. */
    barrier_var(index);
    barrier_var(table);
    if (index >= SYSCALL_NUMBER_LIMIT || table >= EBPF_PERSONALITIES) {
        return &settings.syscalls[0][SYSCALL_NUMBER_LIMIT - 1];
    }
    return &settings.syscalls[table][index];
}

INLINE bool target_was_running(void)
{
    return settings.target == EBPF_PROCESS || settings.target == EBPF_CGROUP;
}

INLINE bool target_has_containers(void)
{
    return settings.target == EBPF_CGROUP || settings.target == EBPF_CONTAINER;
}

/* For a given hash, no two values give the same result. */
INLINE __u64 mix(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 32;
}

INLINE __u64 *cache_slot(__u64 hash)
{
    return &shared.cache[hash & (EBPF_CACHE_SLOTS - 1)];
}
