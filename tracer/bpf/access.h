/* For --access: what a call that has just returned did to files and sockets. */
#pragma once

#include "tracer/bpf/stacks.h"

enum {
    CURRENT_DIRECTORY = -100,
    UNIX_ADDRESS = 1,
    ADDRESS_BYTES = 110,
};

struct finished_call {
    __u64 context;
    __s64 result;
    __u64 step;
    struct ebpf_call call;
};

/* One step of such a call. Addresses are numbers, for the verifier's sake. */
struct use {
    __u64 way;
    __u64 pointer; /* to the name or address */
    __u64 size;    /* of the address */
    __u64 flags;   /* of an open */
    __u64 file;
    __u64 base; /* a struct path */
};

/* An event is built here, since its size is known only afterwards. One hook
 * uses it, and a hook never runs twice at once on a processor. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct ebpf_access_event);
} draft SEC(".maps");

INLINE __u64 pick(const struct ebpf_call *call, __u64 index)
{
    barrier_var(index);
    return index < EBPF_ARGUMENTS ? call->arguments[index]
                                  : (__u64)CURRENT_DIRECTORY;
}

INLINE const struct file *find_file(const struct task_struct *task,
                                    __u32 descriptor)
{
    const struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    const struct file *file = 0;

    if (descriptor < BPF_CORE_READ(table, max_fds)) {
        bpf_probe_read_kernel(&file, sizeof(void *),
                              BPF_CORE_READ(table, fd) + descriptor);
    }
    return file;
}

INLINE bool is_open(__u8 way)
{
    return way == EBPF_WAY_OPEN || way == EBPF_WAY_OPEN_HOW;
}

/* Returns how many bytes it copied, or zero if that was not all of them. */
INLINE __u32 copy_given(char *out, const struct use *use)
{
    const void *given = (const void *)use->pointer;
    __u64 size = use->size;

    if (use->way == EBPF_WAY_NAME) {
        size = bpf_probe_read_user_str(out, EBPF_PATH_BYTES, given);
        return size < EBPF_PATH_BYTES ? size : 0;
    }
    barrier_var(size);
    size = size < ADDRESS_BYTES ? size : ADDRESS_BYTES;
    return is_open(use->way) || bpf_probe_read_user(out, size, given) ? 0
                                                                      : size;
}

/* Returns whether the event was sent. */
__attribute__((noinline)) int send_use(const struct finished_call *finished,
                                       const struct use *use)
{
    struct ebpf_access_event *event = bpf_map_lookup_elem(&draft, &(__u32){0});

    if (!finished || !use || !event) {
        return 0;
    }
    const struct task_struct *task = bpf_get_current_task_btf();
    const struct file *file = (const void *)use->file;
    event->kind = EBPF_EVENT_ACCESS;
    event->number = finished->call.number;
    event->context = finished->context;
    event->result = finished->result;
    event->flags = use->flags;
    event->mode = BPF_CORE_READ(file, f_inode, i_mode);
    event->convention = finished->call.convention;
    event->step = finished->step;
    write_path(&event->base, (const void *)use->base, task);

    __u64 used = *(volatile __u32 *)&event->base.length;
    barrier_var(used);
    used = used <= EBPF_PATH_BYTES ? used : 0;
    char *given = &event->base.names[used];
    barrier_var(given);
    event->given_size = copy_given(given, use);
    __u64 size = __builtin_offsetof(struct ebpf_access_event, base.names) +
                 used + event->given_size;
    barrier_var(size);
    if (size > sizeof *event || bpf_ringbuf_output(&events, event, size, 0)) {
        __sync_fetch_and_add(&shared.lost_events, 1);
        return 0;
    }
    return 1;
}

/* Returns zero for a use that is sent every time: one that goes by a name. */
INLINE __u64 identify(const struct finished_call *finished,
                      const struct use *use, __u32 family_and_port)
{
    const struct file *file = (const void *)use->file;
    __u64 hash = mix(finished->context, finished->call.number);

    if (is_open(use->way)) {
        hash = mix(hash, BPF_CORE_READ(file, f_inode, i_ino));
        return mix_path(mix(hash, (__u32)use->flags), use->base);
    }
    if (use->way == EBPF_WAY_NAME || (__u16)family_and_port == UNIX_ADDRESS) {
        return 0;
    }
    /* A socket is named after its protocol, and that name has no hash. */
    return mix_text(mix(hash, family_and_port),
                    (__u64)BPF_CORE_READ(file, f_path.dentry, d_name.name));
}

/* Tells the loader of one step. A repeat that the cache knows is left out. */
__attribute__((noinline)) int offer_use(const struct finished_call *finished,
                                        __u64 way, __u64 index,
                                        __u64 descriptor_index)
{
    if (!finished) {
        return 0;
    }
    const struct ebpf_call *call = &finished->call;
    const struct task_struct *task = bpf_get_current_task_btf();
    bool socket = way >= EBPF_WAY_ADDRESS && way <= EBPF_WAY_MESSAGES;
    struct use use = {.way = way,
                      .pointer = pick(call, index),
                      .size = (__u32)pick(call, index + 1)};
    const void *given = (const void *)use.pointer;
    int descriptor = is_open(way) ? (int)finished->result
                                  : (int)pick(call, descriptor_index);
    __u32 family_and_port = 0;

    use.flags = use.pointer;
    if (way == EBPF_WAY_OPEN_HOW) {
        bpf_probe_read_user(&use.flags, sizeof use.flags, given);
    } else if (way == EBPF_WAY_MESSAGE || way == EBPF_WAY_MESSAGES) {
        __u64 word = call->convention == EBPF_NATIVE ? 8 : 4;

        use.pointer = use.size = 0;
        bpf_probe_read_user(&use.pointer, word, given);
        bpf_probe_read_user(&use.size, sizeof(__u32), given + word);
    }
    if (socket ? !use.pointer : finished->result < 0) {
        return 0;
    }
    if (socket) {
        bpf_probe_read_user(&family_and_port, sizeof family_and_port,
                            (const void *)use.pointer);
    }
    use.file = (__u64)find_file(task, (__u32)descriptor);
    use.base = (__u64)((__u16)family_and_port == UNIX_ADDRESS ||
                               descriptor == CURRENT_DIRECTORY
                           ? working_directory(task)
                           : path_of((const void *)use.file));
    __u64 hash = identify(finished, &use, family_and_port);
    if (hash && *cache_slot(hash) == hash) {
        return 0;
    }
    if (send_use(finished, &use) && hash && finished->result >= 0) {
        *cache_slot(hash) = hash;
    }
    return 0;
}
