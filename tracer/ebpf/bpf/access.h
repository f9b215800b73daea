/* For --access: what a call that has just returned did to files and sockets. */
#pragma once

#include "tracer/ebpf/bpf/stacks.h"

enum {
    CURRENT_DIRECTORY = -100,
    UNIX_FAMILY = 1,
    INET6_FAMILY = 10,
    ADDRESS_BYTES = 110,
    DNS_PORT_SWAPPED = 53 << 8,
};

struct finished_call {
    __u64 context;
    __s64 result;
    __u64 operand;
    struct ebpf_call call;
};

/* An operand of such a call. Addresses are numbers, to suit the verifier. */
struct use {
    __u64 kind;
    __u64 pointer; /* to the name or address */
    __u64 size;    /* of the address */
    __u64 flags;   /* as in struct operand_value */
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
} access_scratch SEC(".maps");

/* The inodes of the sockets that were aimed at a DNS server. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1 << 14);
    __type(key, __u64);
    __type(value, __u8);
} asking SEC(".maps");

INLINE __u8 *asking_slot(__u64 descriptor)
{
    return &shared.asking_descriptors[descriptor & (EBPF_DESCRIPTOR_SLOTS - 1)];
}

INLINE __u64 pick(const struct ebpf_call *call, __u64 index)
{
    barrier_var(index);
    return index < SYSCALL_ARGUMENTS ? call->arguments[index]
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

INLINE bool is_open(__u8 kind)
{
    return kind == OPERAND_OPEN || kind == OPERAND_OPEN_HOW;
}

/* Returns how many bytes it copied, or zero if that was not all of them. */
INLINE __u32 copy_given(char *out, const struct use *use)
{
    const void *given = (const void *)use->pointer;
    __u64 size = use->size;

    if (use->kind == OPERAND_PATH || is_open(use->kind)) {
        size = bpf_probe_read_user_str(out, EBPF_PATH_BYTES, given);
        return size < EBPF_PATH_BYTES ? size : 0;
    }
    barrier_var(size);
    size = size < ADDRESS_BYTES ? size : ADDRESS_BYTES;
    return bpf_probe_read_user(out, size, given) ? 0 : size;
}

/* Returns whether the event was sent. */
__attribute__((noinline)) int send_use(const struct finished_call *finished,
                                       const struct use *use)
{
    struct ebpf_access_event *event =
        bpf_map_lookup_elem(&access_scratch, &(__u32){0});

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
    event->personality = finished->call.personality;
    event->operand = finished->operand;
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

INLINE const volatile struct ebpf_syscall *find_row(__u32 personality,
                                                    __u32 number);

INLINE __u8 effect_of(const struct finished_call *finished)
{
    return find_row(finished->call.personality, finished->call.number)
        ->operands[0]
        .effect;
}

INLINE bool is_reported(const struct finished_call *finished)
{
    return effect_of(finished) == EFFECT_REPORT;
}

/* Of a sockaddr_in or sockaddr_in6. */
INLINE __u64 mix_address(__u64 hash, __u64 pointer, __u16 family)
{
    __u64 address[2] = {0};

    if (family == INET6_FAMILY) {
        bpf_probe_read_user(address, sizeof address, (const void *)pointer + 8);
    } else {
        bpf_probe_read_user(address, sizeof(__u32), (const void *)pointer + 4);
    }
    return mix(mix(hash, address[0]), address[1]);
}

/* Returns a hash by which to spot a repeat. A use of a path given as a string
 * gets zero, and is sent every time. */
INLINE __u64 identify(const struct finished_call *finished,
                      const struct use *use, __u32 family_and_port)
{
    const struct file *file = (const void *)use->file;
    __u64 hash = mix(finished->context, finished->call.number);

    if (is_open(use->kind)) {
        /* Enough of the name to tell /dev/stderr from the file's own. */
        __u64 name[2] = {0};

        bpf_probe_read_user_str(name, sizeof name, (const void *)use->pointer);
        hash = mix(mix(hash, name[0]), name[1]);
        hash = mix(hash, BPF_CORE_READ(file, f_inode, i_ino));
        return mix_path(mix(hash, (__u32)use->flags), use->base);
    }
    if (use->kind == OPERAND_PATH || (__u16)family_and_port == UNIX_FAMILY) {
        return 0;
    }
    if (!is_reported(finished)) {
        hash = mix_address(hash, use->pointer, (__u16)family_and_port);
    }
    /* A socket is named after its protocol, and that name has no hash. */
    return mix_string(mix(hash, family_and_port),
                      (__u64)BPF_CORE_READ(file, f_path.dentry, d_name.name));
}

/* Follows the arguments as far as the name or address. */
INLINE void read_operand(const struct finished_call *finished, __u64 index,
                         struct use *use)
{
    const struct ebpf_call *call = &finished->call;
    const void *given = (const void *)pick(call, index);
    __u64 next = pick(call, index + 1);

    use->pointer = (__u64)given;
    if (is_open(use->kind)) {
        use->flags = (__u64)given;
        use->pointer = pick(call, index == NO_ARGUMENT ? 0 : index - 1);
        if (use->kind == OPERAND_OPEN_HOW) {
            bpf_probe_read_user(&use->flags, sizeof use->flags, given);
        }
    } else if (use->kind == OPERAND_PATH) {
        use->flags = bpf_get_current_pid_tgid() << 32 | (__u32)next;
    } else if (use->kind == OPERAND_MESSAGE || use->kind == OPERAND_MESSAGES) {
        __u64 word = call->personality == EBPF_NATIVE ? 8 : 4;

        use->pointer = 0;
        bpf_probe_read_user(&use->pointer, word, given);
        bpf_probe_read_user(&use->size, sizeof(__u32), given + word);
    } else if (given && is_reported(finished)) {
        bpf_probe_read_user(&use->size, sizeof(__u32), (const void *)next);
    } else {
        use->size = (__u32)next;
    }
}

/* Tells user space of an operand, unless the cache knows it for a repeat. */
__attribute__((noinline)) int offer_use(const struct finished_call *finished,
                                        __u64 kind, __u64 index,
                                        __u64 descriptor_index)
{
    if (!finished) {
        return 0;
    }
    const struct task_struct *task = bpf_get_current_task_btf();
    bool socket = kind >= OPERAND_ADDRESS && kind <= OPERAND_MESSAGES;
    struct use use = {.kind = kind};
    int descriptor = is_open(kind)
                         ? (int)finished->result
                         : (int)pick(&finished->call, descriptor_index);
    __u32 family_and_port = 0;

    read_operand(finished, index, &use);
    if (socket ? !use.pointer : finished->result < 0) {
        return 0;
    }
    if (socket) {
        bpf_probe_read_user(&family_and_port, sizeof family_and_port,
                            (const void *)use.pointer);
    }
    /* A busy receiver would flood the ring with these, which tell nothing. */
    if (is_reported(finished) && (finished->result < 0 || !use.size ||
                                  (__u16)family_and_port == UNIX_FAMILY)) {
        return 0;
    }
    use.file = (__u64)find_file(task, (__u32)descriptor);
    use.base = (__u64)((__u16)family_and_port == UNIX_FAMILY ||
                               descriptor == CURRENT_DIRECTORY
                           ? working_directory(task)
                           : path_of((const void *)use.file));
    if (family_and_port >> 16 == DNS_PORT_SWAPPED &&
        (__u16)family_and_port != UNIX_FAMILY &&
        effect_of(finished) == EFFECT_CONNECT) {
        const struct file *file = (const void *)use.file;
        __u64 inode = BPF_CORE_READ(file, f_inode, i_ino);

        *asking_slot(descriptor) = 1;
        if (bpf_map_update_elem(&asking, &inode, &(__u8){1}, BPF_ANY)) {
            __sync_fetch_and_add(&shared.lost_events, 1);
        }
    }
    __u64 hash = identify(finished, &use, family_and_port);
    if (hash && *cache_slot(hash) == hash) {
        return 0;
    }
    if (send_use(finished, &use) && hash && finished->result >= 0) {
        *cache_slot(hash) = hash;
    }
    return 0;
}
