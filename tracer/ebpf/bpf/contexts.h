/* Which tasks are followed, and which program each one runs. */
#pragma once

#include "tracer/ebpf/bpf/containers.h"

enum {
    NAMESPACE_DEPTH = 8,
    ANCESTOR_DEPTH = 16,
};

__attribute__((noinline)) __u32 pid_in_namespace(__u64 address)
{
    const struct pid *pid = (const void *)address;
    const void *numbers = FIELD_ADDRESS(pid, struct pid, numbers);
    unsigned deepest = BPF_CORE_READ(pid, level);

    for (unsigned level = 0; level < NAMESPACE_DEPTH && level <= deepest;
         level++) {
        const struct upid *number =
            numbers + level * bpf_core_type_size(struct upid);

        if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace) {
            return BPF_CORE_READ(number, nr);
        }
    }
    return 0;
}

INLINE __u32 visible_pid(const struct task_struct *task)
{
    return pid_in_namespace(
        (__u64)BPF_CORE_READ(task, group_leader, thread_pid));
}

INLINE struct ebpf_task *follow(struct task_struct *task)
{
    struct ebpf_task *state =
        bpf_task_storage_get(&tasks, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);

    if (!state) {
        __sync_fetch_and_add(&shared.lost_tasks, 1);
    }
    return state;
}

INLINE void list_process(struct task_struct *task, __u64 context)
{
    const struct ebpf_process process = {context, visible_pid(task)};
    __u32 key = task->tgid;

    if (bpf_map_update_elem(&processes, &key, &process, BPF_ANY)) {
        __sync_fetch_and_add(&shared.lost_tasks, 1);
    }
}

INLINE void flush_call_count(struct ebpf_task *state)
{
    __u64 context = state->context;
    __u64 *total = bpf_map_lookup_elem(&contexts, &context);

    if (total) {
        __sync_fetch_and_add(total, state->calls);
    }
    state->calls = 0;
}

INLINE struct ebpf_context_event *start_event(struct task_struct *task,
                                              __u32 kind)
{
    struct ebpf_context_event *event =
        bpf_ringbuf_reserve(&events, sizeof *event, 0);

    if (!event) {
        /* These two serve only stacks and the margin, and hold no call. */
        if (kind != EBPF_EVENT_FILE && kind != EBPF_EVENT_LIBRARY) {
            __sync_fetch_and_add(&shared.lost_events, 1);
        }
        return 0;
    }
    event->kind = kind;
    event->pid = visible_pid(task);
    event->exec_name[0] = '\0';
    event->executable.length = sizeof event->executable.names;
    event->directory.length = sizeof event->directory.names;
    return event;
}

/* Whether a program is recorded can depend on the name given to exec, on its
 * parent and on its container, so each of them makes a new context. */
INLINE __u64 mix_exec_origin(__u64 hash, struct task_struct *task, __u64 parent,
                             const char *exec_name)
{
    char first = 0;

    bpf_probe_read_kernel(&first, sizeof first, exec_name);
    hash = mix_string(hash, (__u64)exec_name);
    if (first != '/') {
        hash = mix_path(hash, (__u64)working_directory(task));
    }
    return mix(mix(hash, parent), bpf_get_current_cgroup_id());
}

/* The program is NULL for a task that was already running. */
INLINE void enter_context(struct task_struct *task, struct ebpf_task *state,
                          const struct linux_binprm *program, bool executed,
                          bool entering)
{
    const char *exec_name = executed ? BPF_CORE_READ(program, filename) : 0;
    const struct file *file = BPF_CORE_READ(task, mm, exe_file);
    __u64 inode = BPF_CORE_READ(file, f_inode, i_ino);
    __u64 parent = state->context;
    __u64 context = mix(mix(settings.seed, inode),
                        (__u64)BPF_CORE_READ(file, f_inode, i_sb, s_dev) << 32 |
                            BPF_CORE_READ(file, f_inode, i_generation));

    context = mix_path(context, (__u64)path_of(file));
    if (settings.selective && executed) {
        context = mix_exec_origin(context, task, parent, exec_name);
    }
    context = mix(context, entering) | 1;
    if (settings.target == EBPF_CGROUP) {
        __u64 scope = bpf_get_current_cgroup_id() * 4 + state->standing;

        context = scope << 32 | (__u32)context;
    }
    flush_call_count(state);
    state->context = context;
    list_process(task, context);
    if (bpf_map_lookup_elem(&contexts, &context)) {
        return;
    }
    struct ebpf_context_event *event = start_event(task, EBPF_EVENT_CONTEXT);
    if (!event) {
        return;
    }
    event->context = context;
    event->parent = parent;
    event->inode = inode;
    event->standing = state->standing;
    event->entering = entering;
    if (target_has_containers()) {
        event->elder = visible_pid((const void *)find_elder());
        write_cgroup(&event->cgroup, task);
    }
    write_path(&event->executable, path_of(file), task);
    if (executed && settings.selective) {
        bpf_probe_read_kernel_str(event->exec_name, sizeof event->exec_name,
                                  exec_name);
        write_path(&event->directory, working_directory(task), task);
    }
    /* Wake user space now, so that it can open the program before the file is
     * deleted. The map is updated afterwards, so that no other task can skip
     * this event and report a call ahead of it. */
    bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
    bpf_map_update_elem(&contexts, &context, &(__u64){0}, BPF_NOEXIST);
}

/* Walks up the parents, since the task may have been forked after user space
 * listed the descendants. */
INLINE bool descends_from_target(const struct task_struct *task)
{
    for (int depth = 0; depth < ANCESTOR_DEPTH; depth++) {
        __u32 pid = visible_pid(task);

        if (!pid || pid == settings.own_pid) {
            return false;
        }
        if (bpf_map_lookup_elem(&descendants, &pid)) {
            return true;
        }
        task = BPF_CORE_READ(task, real_parent);
    }
    return false;
}

/* Returns NULL for a task that is not followed. A task that was running
 * before the trace began is examined at its first call. */
INLINE struct ebpf_task *find_state(struct task_struct *task, bool plain)
{
    if (plain) {
        return bpf_task_storage_get(&tasks, task, 0, 0);
    }
    if (settings.target == EBPF_CGROUP &&
        bpf_current_task_under_cgroup(&cgroup, 0) != 1) {
        return 0;
    }
    struct ebpf_task *state = bpf_task_storage_get(&tasks, task, 0, 0);
    if (!target_was_running()) {
        return state;
    }
    if (!state && (state = follow(task))) {
        state->outsider = settings.target == EBPF_PROCESS
                              ? !descends_from_target(task)
                              : visible_pid(task) == settings.own_pid;
        state->entered = EBPF_ENTERED;
        if (settings.target == EBPF_CGROUP) {
            state->standing = find_standing();
        }
        if (!state->outsider) {
            enter_context(task, state, 0, false, false);
        }
    }
    return state && !state->outsider ? state : 0;
}
