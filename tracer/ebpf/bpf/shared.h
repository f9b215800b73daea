/* The types that the BPF program shares with user space. */
#pragma once

#include "lib/syscall/readiness.h"

#include <linux/types.h>

enum {
    EBPF_CACHE_SLOTS = 4096,
    EBPF_DESCRIPTOR_SLOTS = 256,
    EBPF_PATH_BYTES = 2048,
    EBPF_NAME_BYTES = 256,
    EBPF_EXEC_NAME_BYTES = 4096, /* PATH_MAX */
    EBPF_OPERATIONS = 24,
    EBPF_MAPPINGS = 12,
    EBPF_PAGE_BYTES = 4096,
    EBPF_STACK_PAGES = 6,
    EBPF_STACK_WORDS = EBPF_STACK_PAGES * EBPF_PAGE_BYTES / 8,
#if defined(SNUG_FOR_x86_64) || defined(__x86_64__)
    EBPF_REGISTERS = 21,
#else
    EBPF_REGISTERS = 34,
#endif
};

enum ebpf_personality {
    EBPF_NATIVE,
    EBPF_COMPAT,
    EBPF_X32,
    EBPF_PERSONALITIES,
};

enum ebpf_target {
    EBPF_COMMAND,
    EBPF_PROCESS,
    EBPF_CGROUP,
    EBPF_CONTAINER,
};

/* A row of the syscall table. */
struct ebpf_syscall {
    __u32 masks[SYSCALL_ARGUMENTS];
    __u8 role;
    __u8 reads_arguments; /* it has a role, or a filtered argument */
    __u8 low_presence;    /* a bit for each argument that is tested for zero */
    __u8 full_presence;   /* the same, where all 64 bits count */
    __u8 pointed;         /* the index of the argument that points to flags */
    __u32 pointed_mask;   /* zero if there is no such argument */
    struct operand operands[SYSCALL_OPERAND_LIMIT];
};

struct ebpf_settings {
    __u64 seed;
    /* A call is a repeat only among contexts that agree in these bits. */
    __u64 scope_mask;
    __u64 cgroup_id; /* of the target, or zero */
    __u64 began_ns;
    __u32 target;
    /* Set if user space records only some contexts. */
    __u32 selective;
    __u32 pid_namespace;
    __u32 own_pid;
    __u32 access;
    __u32 padding;
    /* The compat call that each operation of socketcall stands for, or one with
     * no operands. */
    __u32 packed_numbers[EBPF_OPERATIONS];
    struct ebpf_syscall syscalls[EBPF_PERSONALITIES][SYSCALL_NUMBER_LIMIT];
};

struct ebpf_shared {
    __u64 cache[EBPF_CACHE_SLOTS];
    __u64 lost_events;
    __u64 lost_tasks;
    __u32 watch_exits;
    __u32 early_stacks;
    __u64 listened; /* some tree has, so that the map is worth a look */
    /* Set for each descriptor that asked DNS, by its low bits. This spares most
     * reads a closer look. */
    __u8 asking_descriptors[EBPF_DESCRIPTOR_SLOTS];
};

struct ebpf_call {
    __u64 arguments[SYSCALL_ARGUMENTS];
    __u32 number;
    __u32 personality;
};

/* Whether the entry hook has seen the call that a task is in. */
enum ebpf_entry {
    EBPF_NOT_ENTERED,
    EBPF_ENTERED,
    /* It entered a call while the exit hook was off, and may have left it
     * since. */
    EBPF_ENTERED_UNWATCHED,
};

/* How a task came to be in its cgroup. Its descendants inherit this. */
enum ebpf_standing {
    EBPF_RESIDENT,  /* it was there before the trace */
    EBPF_NEWCOMER,  /* from outside, as a container's runtime does */
    EBPF_CONTAINED, /* by the exec that starts a container's command */
    EBPF_STANDINGS,
};

/* What is kept for each task. A context is a hash that identifies the program
 * which the task runs. When settings.selective is set, it also covers the name
 * given to exec, the previous context and the cgroup. With EBPF_CGROUP, its
 * upper half is the cgroup and the standing. */
struct ebpf_task {
    __u64 context; /* zero before the first exec */
    __u64 calls;
    enum ebpf_entry entered;
    __u8 outsider; /* it was examined, and is not part of the target */
    __u8 deferred; /* held is a socket call that may be for nscd */
    __u8 unread;   /* held points to memory that was not yet paged in */
    __u8 standing;
    __u32 tree; /* each container's command has its own */
    struct readiness readiness;
    __u8 held_moment; /* as flags */
    struct ebpf_call held;
};

struct ebpf_tally_key {
    __u64 context;
    __u64 processor;
};

struct ebpf_process {
    __u64 context;
    __u64 pid; /* in snug's PID namespace; zero if it has none there */
};

enum ebpf_event_kind {
    EBPF_EVENT_CALL,
    EBPF_EVENT_CONTEXT,
    EBPF_EVENT_NEW_ROOT,
    EBPF_EVENT_FILE,
    EBPF_EVENT_STACK,
    EBPF_EVENT_ACCESS,
    EBPF_EVENT_LIBRARY,
    EBPF_EVENT_ANSWER,
    EBPF_EVENT_SIGNAL, /* an ebpf_call_event, with the signal as its number */
};

enum {
    EBPF_NSCD_PROBE = 1,
    EBPF_POINTED_KNOWN = 2,
    EBPF_MOMENT_UNIT = 4, /* two bits hold an enum moment */
    EBPF_MOMENT = 3 * EBPF_MOMENT_UNIT,
    EBPF_LISTENED = 16, /* it is a listen that counts towards being ready */
    EBPF_READY = 32,    /* it is a wait after one */
    EBPF_SIGNAL = 64,   /* keeps a signal apart from the call of that number */
};

struct ebpf_call_event {
    __u32 kind;
    __u32 flags;
    __u64 context;
    __u64 pointed;
    struct ebpf_call call;
    __u64 thread;
};

struct ebpf_mapping {
    __u64 start;
    __u64 end;
    __u64 page; /* of the file */
    __u64 dev_name_hash;
    __u64 inode;
};

/* Sent just before the ebpf_call_event that it belongs to, which has the same
 * thread. */
struct ebpf_stack_event {
    __u32 kind;
    __u32 thread;
    __u64 mapping_count;
    struct ebpf_mapping mappings[EBPF_MAPPINGS];
    /* The stack starts at the page that holds the stack pointer. */
    __u64 words[EBPF_REGISTERS + EBPF_STACK_WORDS];
};

/* A path's components from the last to the first, each ended by a NUL. */
struct ebpf_path {
    __u32 length; /* zero for the root; too large if it did not fit */
    char names[EBPF_PATH_BYTES + EBPF_NAME_BYTES];
};

/* For EBPF_EVENT_CONTEXT, _NEW_ROOT, _FILE and _LIBRARY. */
struct ebpf_context_event {
    __u32 kind;
    __u32 pid;
    __u64 context;
    __u64 parent;
    __u64 dev_name_hash;
    __u64 inode;
    __u32 standing;
    __u32 elder; /* its oldest ancestor in the cgroup, likelier to be alive */
    __u32 entering; /* this exec starts a container's command */
    char exec_name[EBPF_EXEC_NAME_BYTES];
    struct ebpf_path cgroup; /* from the target's own name down, if it is one */
    struct ebpf_path executable;
    struct ebpf_path directory;
};

/* Only the bytes in use are sent: the base's names, and straight after them
 * the name or address that the call was given. */
struct ebpf_access_event {
    __u32 kind;
    __u32 number;
    __u64 context;
    __s64 result;
    __u64 flags;
    __u16 mode;
    __u8 personality;
    __u8 operand;
    __u32 given_size; /* zero if it could not be read whole */
    struct ebpf_path base;
    char room[EBPF_PATH_BYTES]; /* for that name, after a long base */
};

/* As a struct answer_part. Only the bytes in use are sent. */
struct ebpf_answer_event {
    __u32 kind;
    __u16 stream;
    __u16 last;
    __u64 context;
    __u64 socket;
    char bytes[4 * EBPF_PAGE_BYTES];
};
