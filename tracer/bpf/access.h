/* For --access: what a call that has just returned did to files and sockets. */
#pragma once

#include "tracer/bpf/stacks.h"

enum {
    CURRENT_DIRECTORY = -100,
    UNIX_ADDRESS = 1,
    ADDRESS_BYTES = 110,
};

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

/* Tells the loader of one step. A repeat that the cache knows is left out. */
__attribute__((noinline)) int send_access(const struct ebpf_access_head *given,
                                          __u64 way, __u64 index,
                                          __u64 descriptor_index)
{
    if (!given) {
        return 0;
    }
    struct ebpf_access_head head = *given;
    const struct task_struct *task = bpf_get_current_task_btf();
    bool opens = way == EBPF_WAY_OPEN || way == EBPF_WAY_OPEN_HOW;
    bool socket = way == EBPF_WAY_ADDRESS || way == EBPF_WAY_MESSAGE;
    __u64 word = head.call.convention == EBPF_NATIVE ? 8 : 4;
    __u64 pointer = pick(&head.call, index);
    __u64 size = (__u32)pick(&head.call, index + 1);
    int descriptor =
        opens ? (int)head.result : (int)pick(&head.call, descriptor_index);
    __u64 identity = 0;

    if (way == EBPF_WAY_MESSAGE) {
        const void *message = (const void *)pointer;

        pointer = size = 0;
        bpf_probe_read_user(&pointer, word, message);
        bpf_probe_read_user(&size, sizeof(__u32), message + word);
    }
    if (socket ? !pointer : head.result < 0) {
        return 0;
    }
    if (socket) {
        bpf_probe_read_user(&identity, sizeof(__u32), (const void *)pointer);
    }
    bool local = socket && (__u16)identity == UNIX_ADDRESS;
    const struct file *file = find_file(task, (__u32)descriptor);
    head.flags = pointer;
    if (way == EBPF_WAY_OPEN_HOW) {
        bpf_probe_read_user(&head.flags, sizeof head.flags,
                            (const void *)pointer);
    }
    if (opens) {
        identity =
            mix(mix(BPF_CORE_READ(file, f_inode, i_ino), (__u32)head.flags),
                BPF_CORE_READ(file, f_path.dentry, d_parent, d_inode, i_ino));
    }
    __u64 hash = mix(mix(mix(head.context, identity), device_and_name(file)),
                     head.call.number);
    if ((opens || (socket && !local)) &&
        shared.cache[hash & (EBPF_CACHE_SLOTS - 1)] == hash) {
        return 0;
    }
    struct ebpf_access_event *event =
        bpf_ringbuf_reserve(&events, sizeof *event, 0);
    if (!event) {
        __sync_fetch_and_add(&shared.lost_events, 1);
        return 0;
    }
    head.mode = BPF_CORE_READ(file, f_inode, i_mode);
    event->head = head;
    event->size = 0;
    if (way == EBPF_WAY_NAME) {
        event->size = bpf_probe_read_user_str(event->bytes, sizeof event->bytes,
                                              (const void *)pointer);
    } else if (socket) {
        barrier_var(size);
        size = size < ADDRESS_BYTES ? size : ADDRESS_BYTES;
        event->size =
            bpf_probe_read_user(event->bytes, size, (const void *)pointer)
                ?: size;
    }
    write_path(
        &event->base,
        local || descriptor == CURRENT_DIRECTORY
            ? FIELD_ADDRESS(BPF_CORE_READ(task, fs), struct fs_struct, pwd)
            : FIELD_ADDRESS(file, struct file, f_path),
        task);
    bpf_ringbuf_submit(event, 0);
    if (head.result >= 0) {
        shared.cache[hash & (EBPF_CACHE_SLOTS - 1)] = hash;
    }
    return 0;
}
