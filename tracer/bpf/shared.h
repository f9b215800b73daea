/* What the eBPF program and its loader both lay out. */
#pragma once

#include <linux/types.h>

enum {
    EBPF_ARGUMENTS = 6,
    EBPF_NUMBERS = 576,
    EBPF_CACHE_SLOTS = 4096,
    EBPF_COUNTERS = 64,
    EBPF_PATH_BYTES = 2048,
    EBPF_NAME_BYTES = 256,
    EBPF_EXEC_NAME_BYTES = 4096, /* PATH_MAX */
    EBPF_STEPS = 2,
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

enum ebpf_convention {
    EBPF_NATIVE,
    EBPF_NARROW,
    EBPF_X32,
    EBPF_CONVENTIONS,
};

enum ebpf_target {
    EBPF_COMMAND,
    EBPF_PROCESS,
    EBPF_CGROUP,
    EBPF_CONTAINER,
};

enum ebpf_role {
    EBPF_ROLE_PLAIN, /* no argument matters */
    EBPF_ROLE_FILTERED,
    EBPF_ROLE_POINTED,
    EBPF_ROLE_SOCKET,
    EBPF_ROLE_CONNECT,
    EBPF_ROLE_SECCOMP,
    EBPF_ROLE_PRCTL,
    EBPF_ROLE_PIVOT_ROOT,
};

/* As enum access_way. */
enum ebpf_way {
    EBPF_WAY_NONE,
    EBPF_WAY_OPEN,
    EBPF_WAY_OPEN_HOW,
    EBPF_WAY_NAME,
    EBPF_WAY_ADDRESS,
    EBPF_WAY_MESSAGE,
    EBPF_WAY_MESSAGES,
    EBPF_WAY_PACKED,
};

struct ebpf_step {
    __u8 way;
    __u8 index;
    __u8 descriptor;
    __u8 padding;
};

/* A row of the syscall table. */
struct ebpf_syscall {
    __u32 masks[EBPF_ARGUMENTS];
    __u8 role;
    __u8 low_presence;  /* a bit for each argument whose low half may be zero */
    __u8 full_presence; /* the same for all 64 bits */
    __u8 pointed;       /* the index of the argument that points to flags */
    __u32 pointed_mask;
    struct ebpf_step steps[EBPF_STEPS];
};

struct ebpf_settings {
    __u64 seed;
    __u32 target;
    /* The loader picks which contexts count, so calls fold within each. */
    __u32 selective;
    __u32 pid_namespace;
    __u32 own_pid;
    __u32 access;
    __u32 padding;
    /* The narrow call that each operation of socketcall stands for, or one with
     * no steps. */
    __u32 packed_numbers[EBPF_OPERATIONS];
    struct ebpf_syscall syscalls[EBPF_CONVENTIONS][EBPF_NUMBERS];
};

struct ebpf_shared {
    /* A cache line each, so that processors do not contend. */
    __u64 counters[EBPF_COUNTERS][8];
    __u64 cache[EBPF_CACHE_SLOTS];
    __u64 lost_events;
    __u64 lost_tasks;
    __u32 watch_exits;
    __u32 early_stacks;
};

struct ebpf_call {
    __u64 arguments[EBPF_ARGUMENTS];
    __u32 number;
    __u32 convention;
};

/* Whether the entry hook has seen the call that a task is in. */
enum ebpf_entry {
    EBPF_NOT_ENTERED,
    EBPF_ENTERED,
    /* While exits were not watched, so that call may have ended long ago. */
    EBPF_ENTERED_UNWATCHED,
};

/* A context stands for a program, and when selective, for the way to it. */
struct ebpf_task {
    __u64 context; /* zero before the first exec */
    __u64 calls;
    enum ebpf_entry entered;
    __u8 outsider;
    __u8 deferred; /* held is what may be a probe of nscd */
    __u8 unread;   /* held points to memory that was not yet paged in */
    __u8 padding;
    struct ebpf_call held;
};

struct ebpf_process {
    __u64 context;
    __u64 pid; /* in the loader's namespace; zero if it has none there */
};

enum ebpf_event_kind {
    EBPF_EVENT_CALL,
    EBPF_EVENT_CONTEXT,
    EBPF_EVENT_NEW_ROOT,
    EBPF_EVENT_FILE,
    EBPF_EVENT_STACK,
    EBPF_EVENT_ACCESS,
};

enum {
    EBPF_NSCD_PROBE = 1,
    EBPF_POINTED_KNOWN = 2,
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
    __u64 device;
    __u64 inode;
};

/* It comes before the event of the call that its thread is making. */
struct ebpf_stack_event {
    __u32 kind;
    __u32 thread;
    __u64 mapping_count;
    struct ebpf_mapping mappings[EBPF_MAPPINGS];
    /* The stack starts at the page that holds the stack pointer. */
    __u64 words[EBPF_REGISTERS + EBPF_STACK_WORDS];
};

/* Its names from the last to the first, each ended by a zero. */
struct ebpf_path {
    __u32 length; /* zero for the root; too large if it did not fit */
    char names[EBPF_PATH_BYTES + EBPF_NAME_BYTES];
};

/* Also serves for a new root, and for a file that a stack points into. */
struct ebpf_context_event {
    __u32 kind;
    __u32 pid;
    __u64 context;
    __u64 parent;
    __u64 device;
    __u64 inode;
    __u32 boundary; /* it is not in its parent's mount namespace */
    __u32 script;   /* exec_name is not the executable, but was handed to it */
    char cgroups[2][EBPF_NAME_BYTES]; /* its own, and the one above */
    char exec_name[EBPF_EXEC_NAME_BYTES];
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
    __u8 convention;
    __u8 step;
    __u32 given_size; /* zero if it could not be read whole */
    struct ebpf_path base;
    char room[EBPF_PATH_BYTES];
};
