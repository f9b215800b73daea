/* Names and paths: hashed to spot a repeat, and written out for user space. */
#pragma once

#include "tracer/ebpf/bpf/maps.h"

#define FIELD_ADDRESS(pointer, type, field) \
    ((const void *)(pointer) + bpf_core_field_offset(type, field))

enum {
    PATH_DEPTH = 40,
    PIECE_WORDS = 4,
};

/* The state of a walk from a file up to the task's root, across mounts. */
struct path_walk {
    struct path_end {
        const struct vfsmount *mount;
        const struct dentry *entry;
    } at, root;
    const struct dentry *mount_top;
};

INLINE const struct path *path_of(const struct file *file)
{
    return FIELD_ADDRESS(file, struct file, f_path);
}

INLINE const struct path *working_directory(const struct task_struct *task)
{
    return FIELD_ADDRESS(BPF_CORE_READ(task, fs), struct fs_struct, pwd);
}

INLINE const struct mount *real_mount(const struct vfsmount *mount)
{
    return (const void *)mount - bpf_core_field_offset(struct mount, mnt);
}

INLINE struct path_walk start_walk(const struct path *path,
                                   const struct task_struct *task)
{
    const struct fs_struct *fs = BPF_CORE_READ(task, fs);
    const struct vfsmount *mount = BPF_CORE_READ(path, mnt);

    return (struct path_walk){
        {mount, BPF_CORE_READ(path, dentry)},
        {BPF_CORE_READ(fs, root.mnt), BPF_CORE_READ(fs, root.dentry)},
        BPF_CORE_READ(mount, mnt_root)};
}

/* Moves up one dentry or one mount, and returns whether there is more.
 * ret_named is the dentry that it left, if that is a component of the path, or
 * NULL. */
INLINE bool walk_up(struct path_walk *walk, const struct dentry **ret_named)
{
    const struct dentry *entry = walk->at.entry;

    *ret_named = 0;
    if (entry == walk->root.entry && walk->at.mount == walk->root.mount) {
        return false;
    }
    if (entry != walk->mount_top) {
        *ret_named = entry;
        walk->at.entry = BPF_CORE_READ(entry, d_parent);
        return walk->at.entry != entry;
    }
    const struct mount *whole = real_mount(walk->at.mount);
    const struct mount *above = BPF_CORE_READ(whole, mnt_parent);
    const struct vfsmount *mount = FIELD_ADDRESS(above, struct mount, mnt);

    walk->at = (struct path_end){mount, BPF_CORE_READ(whole, mnt_mountpoint)};
    walk->mount_top = BPF_CORE_READ(mount, mnt_root);
    return above != whole;
}

INLINE void write_path(struct ebpf_path *out, const struct path *path,
                       const struct task_struct *task)
{
    struct path_walk walk = start_walk(path, task);
    /* Kept in memory, where the verifier does not follow each value. */
    volatile __u32 *length = &out->length;

    *length = 0;
    for (int depth = 0; depth < PATH_DEPTH; depth++) {
        const struct dentry *named;
        bool more = walk_up(&walk, &named);

        if (named) {
            *length += bpf_probe_read_kernel_str(
                &out->names[*length & (EBPF_PATH_BYTES - 1)], EBPF_NAME_BYTES,
                BPF_CORE_READ(named, d_name.name));
        }
        if (!more) {
            return;
        }
    }
    *length = sizeof out->names;
}

/* A function that is not static is verified once, however often it is called.
 * It can take only numbers.
 *
 * This one mixes in the kernel's hash of every name in a struct path. An inode
 * would not do: a rename or a mount above it gives it another path. */
__attribute__((noinline)) __u64 mix_path(__u64 hash, __u64 address)
{
    struct path_walk walk =
        start_walk((const void *)address, bpf_get_current_task_btf());

    for (int depth = 0; depth < PATH_DEPTH; depth++) {
        const struct dentry *named;
        bool more = walk_up(&walk, &named);

        if (named) {
            hash = mix(hash, BPF_CORE_READ(named, d_name.hash_len));
        }
        if (!more) {
            break;
        }
    }
    return hash;
}

/* Mixes in the whole of a string in the kernel's memory. */
__attribute__((noinline)) __u64 mix_string(__u64 hash, __u64 address)
{
    for (__u64 at = 0; at < EBPF_EXEC_NAME_BYTES; at += PIECE_WORDS * 8 - 1) {
        __u64 piece[PIECE_WORDS] = {0};
        long size = bpf_probe_read_kernel_str(piece, sizeof piece,
                                              (const void *)(address + at));

#pragma unroll
        for (int i = 0; i < PIECE_WORDS; i++) {
            hash = mix(hash, piece[i]);
        }
        if (size != sizeof piece) {
            break;
        }
    }
    return hash;
}
