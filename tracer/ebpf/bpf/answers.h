/* For --access: what a call has just received from a DNS server. */
#pragma once

#include "tracer/ebpf/bpf/access.h"

enum {
    PEEK_FLAG = 2,
    FILE_TYPE_BITS = 0170000,
    SOCKET_FILE = 0140000,
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct ebpf_answer_event);
} answer_scratch SEC(".maps");

/* Sends one buffer in parts. The scratch event says whose it is. */
__attribute__((noinline)) int send_answer(__u64 address, __u64 size, __u64 last)
{
    struct ebpf_answer_event *event =
        bpf_map_lookup_elem(&answer_scratch, &(__u32){0});

    if (!event) {
        return 0;
    }
    for (__u64 at = 0; at < RECEIVED_BYTES && at < size;
         at += sizeof event->bytes) {
        __u64 part = size - at;

        event->last = last && part <= sizeof event->bytes;
        part = part < sizeof event->bytes ? part : sizeof event->bytes;
        /* This changes nothing, but an older verifier trusts only a mask. */
        barrier_var(part);
        part = ((part - 1) & (sizeof event->bytes - 1)) + 1;
        if (bpf_probe_read_user(event->bytes, part, (void *)address + at) ||
            bpf_ringbuf_output(&events, event,
                               sizeof *event - sizeof event->bytes + part, 0)) {
            __sync_fetch_and_add(&shared.lost_events, 1);
            break;
        }
    }
    return 0;
}

INLINE __u64 read_word(const struct ebpf_call *call, __u64 array, __u64 index)
{
    __u64 size = call->personality == EBPF_NATIVE ? 8 : 4;
    __u64 word = 0;

    bpf_probe_read_user(&word, size, (void *)array + index * size);
    return word;
}

INLINE __u64 least(__u64 a, __u64 b)
{
    return a < b ? a : b;
}

__attribute__((noinline)) int offer_answer(const struct finished_call *finished,
                                           __u64 role)
{
    struct ebpf_answer_event *event =
        bpf_map_lookup_elem(&answer_scratch, &(__u32){0});

    if (!finished || !event) {
        return 0;
    }
    const struct ebpf_call *call = &finished->call;
    const struct file *file =
        find_file(bpf_get_current_task_btf(), (__u32)call->arguments[0]);
    __u64 socket = BPF_CORE_READ(file, f_inode, i_ino);
    __u64 left = least(finished->result, RECEIVED_BYTES);
    char protocol = 0;

    if (!bpf_map_lookup_elem(&asking, &socket) ||
        (BPF_CORE_READ(file, f_inode, i_mode) & FILE_TYPE_BITS) !=
            SOCKET_FILE ||
        (role != ROLE_READ &&
         (pick(call, role == ROLE_RECEIVE ? 3 : 2) & PEEK_FLAG))) {
        return 0;
    }
    bpf_probe_read_kernel(&protocol, sizeof protocol,
                          BPF_CORE_READ(file, f_path.dentry, d_name.name));
    event->kind = EBPF_EVENT_ANSWER;
    event->context = finished->context;
    event->socket = socket;
    event->stream = protocol != 'U';
    if (role != ROLE_RECEIVE_MESSAGE) {
        return send_answer(call->arguments[1], least(left, call->arguments[2]),
                           true);
    }
    __u64 vector = read_word(call, call->arguments[1], 2);
    for (__u64 i = 0; i < RECEIVED_BUFFERS && left; i++) {
        __u64 size = least(left, read_word(call, vector, 2 * i + 1));

        left -= size;
        send_answer(read_word(call, vector, 2 * i), size,
                    !left || i == RECEIVED_BUFFERS - 1);
    }
    return 0;
}
