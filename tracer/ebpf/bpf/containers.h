/* Telling a container's processes from those of its runtime, which works in the
 * same cgroup. */
#pragma once

#include "tracer/ebpf/bpf/paths.h"

enum {
    CGROUP_DEPTH = 16,
    LINEAGE_DEPTH = 64,
    EXITING = 0x4,              /* PF_EXITING */
    FORKED_WITHOUT_EXEC = 0x40, /* PF_FORKNOEXEC */
};

INLINE const struct cgroup *cgroup_of(const struct task_struct *task)
{
    return BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

/* A mount namespace alone makes no container: a service with PrivateTmp has
 * one. */
INLINE bool is_isolated(const struct task_struct *task,
                        const struct task_struct *from)
{
    const void *mounts = BPF_CORE_READ(task, nsproxy, mnt_ns);

    return mounts && mounts != BPF_CORE_READ(from, nsproxy, mnt_ns) &&
           (BPF_CORE_READ(task, fs, root.dentry) !=
                BPF_CORE_READ(from, fs, root.dentry) ||
            BPF_CORE_READ(task, thread_pid, level) !=
                BPF_CORE_READ(from, thread_pid, level));
}

/* A runtime's last act is an exec in this state. A sandbox that a tool builds
 * for itself stays in the tool's cgroup. */
INLINE bool stands_apart(const struct task_struct *task)
{
    const struct task_struct *parent = BPF_CORE_READ(task, real_parent);

    /* A detached runtime exits at this moment, and so has no namespaces. */
    return cgroup_of(task) != cgroup_of(parent) &&
           is_isolated(task, BPF_CORE_READ(parent, flags) & EXITING
                                 ? BPF_CORE_READ(parent, real_parent)
                                 : parent);
}

/* A runtime that has yet to exec runs a program from outside the container. */
INLINE bool awaits_exec(const struct task_struct *task)
{
    const struct mount *mount =
        real_mount(BPF_CORE_READ(task, mm, exe_file, f_path.mnt));

    return (BPF_CORE_READ(task, group_leader, flags) & FORKED_WITHOUT_EXEC) &&
           BPF_CORE_READ(mount, mnt_ns) != BPF_CORE_READ(task, nsproxy, mnt_ns);
}

/* Returns the current task's oldest ancestor in its cgroup, which may be the
 * task itself. */
__attribute__((noinline)) __u64 find_elder(void)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();

    for (int depth = 0; depth < LINEAGE_DEPTH; depth++) {
        const struct task_struct *parent = BPF_CORE_READ(task, real_parent);

        if (cgroup_of(parent) != cgroup_of(task)) {
            break;
        }
        task = parent;
    }
    return (__u64)task;
}

/* For the current task, whose birth snug did not see. */
__attribute__((noinline)) __u32 find_standing(void)
{
    const struct task_struct *task = (const void *)find_elder();

    if (stands_apart(task)) {
        return awaits_exec(task) ? EBPF_NEWCOMER : EBPF_CONTAINED;
    }
    return BPF_CORE_READ(task, group_leader, start_time) < settings.began_ns
               ? EBPF_RESIDENT
               : EBPF_NEWCOMER;
}

/* A path that is too deep loses its upper names. */
INLINE void write_cgroup(struct ebpf_path *out, const struct task_struct *task)
{
    const struct cgroup *group = cgroup_of(task);
    volatile __u32 *length = &out->length;

    *length = 0;
    for (int depth = 0; depth < CGROUP_DEPTH && group; depth++) {
        *length += bpf_probe_read_kernel_str(
            &out->names[*length & (EBPF_PATH_BYTES - 1)], EBPF_NAME_BYTES,
            BPF_CORE_READ(group, kn, name));
        if (BPF_CORE_READ(group, kn, id) == settings.cgroup_id) {
            return;
        }
        group = BPF_CORE_READ(group, self.parent, cgroup);
    }
}
