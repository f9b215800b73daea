/* Drops repeated calls in the kernel, so that only a first sighting reaches
 * user space and a flood cannot crowd out a rare call. */
#include "tracer/ebpf/bpf/finished.h"
#include "tracer/ebpf/bpf/stages.h"

char program_license[] SEC("license") = "Dual MIT/GPL";

enum {
    STREAM_TYPE = 1,
    SOCKET_TYPE_BITS = 0xf,
    SET_SECCOMP_OPTION = 22,
    SECCOMP_DEAD = 3,
    EXECUTABLE_PAGES = 4,
    EARLY_STACK_LIMIT = 64,
    LAST_SIGNAL_NOTED = 15, /* SIGTERM */
};

INLINE __u64 hash_identity(__u64 context, __u32 personality, __u32 number,
                           __u32 flags)
{
    return mix(settings.seed ^ (context & settings.scope_mask),
               (__u64)(personality << 8 | flags) << 32 | number);
}

/* The barrier keeps clang from making a branch of this. Linux 6.1 would verify
 * every combination of such branches, and give up. */
INLINE __u64 is_nonzero(__u64 value)
{
    __u64 negated = -value;

    barrier_var(negated);
    return (value | negated) >> 63;
}

/* Returns whether the call is new. It sends a new call only if send is set, so
 * that the caller can ask first and send the stack ahead of it. Calling
 * send_stack from here would exceed the 512 bytes of BPF stack that Linux 6.1
 * allows. */
__attribute__((noinline)) int report_if_new(struct ebpf_call_event *event,
                                            int send)
{
    if (!event) {
        return false;
    }
    const struct ebpf_call *call = &event->call;
    const volatile struct ebpf_syscall *row =
        find_row(call->personality, call->number);
    struct seen_key key = {event->context & settings.scope_mask, call->number,
                           call->personality << 8 | event->flags};
    __u64 hash = hash_identity(event->context, call->personality, call->number,
                               event->flags);
    __u32 presence = row->low_presence | row->full_presence << 8;

#pragma unroll
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
        key.values[i] = (__u32)call->arguments[i] & row->masks[i];
    }
    /* The last value is free to hold these bits, since no call that has them
     * also filters its last argument. */
    if (presence) {
        __u32 present = 0;
#pragma unroll
        for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
            __u64 full = call->arguments[i];

            present |= (is_nonzero((__u32)full) | is_nonzero(full) << 8) << i;
        }
        key.values[SYSCALL_ARGUMENTS - 1] = present & presence;
    }
    key.values[SYSCALL_ARGUMENTS - 1] |=
        (__u32)event->pointed & row->pointed_mask;
    if (row->reads_arguments) {
#pragma unroll
        for (int i = 0; i < SYSCALL_ARGUMENTS; i += 2) {
            hash = mix(hash, (__u64)key.values[i] << 32 | key.values[i + 1]);
        }
    }
    if (*cache_slot(hash) == hash) {
        return false;
    }
    bool is_new = !bpf_map_lookup_elem(&seen, &key);
    if (is_new) {
        if (!send) {
            return true;
        }
        event->thread = (__u32)bpf_get_current_pid_tgid();
        if (bpf_ringbuf_output(&events, (void *)event, sizeof *event, 0)) {
            __sync_fetch_and_add(&shared.lost_events, 1);
            return true;
        }
        bpf_map_update_elem(&seen, &key, &(__u8){1}, BPF_NOEXIST);
    }
    *cache_slot(hash) = hash;
    return is_new;
}

INLINE bool is_nscd_address(__u64 address)
{
    /* glibc's path, and the same without "/var". */
    static const union {
        char text[24];
        __u64 words[3];
    } paths[] = {{"/var/run/nscd/socket"}, {"/run/nscd/socket"}};
    __u64 given[3] = {0};
    __u64 differences[2] = {0};

    bpf_probe_read_user_str(given, sizeof given, (void *)address + 2);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        differences[0] |= given[i] ^ paths[0].words[i];
        differences[1] |= given[i] ^ paths[1].words[i];
    }
    return !differences[0] || !differences[1];
}

__attribute__((noinline)) int report_held_if_new(const struct ebpf_task *state,
                                                 __u32 flags, int send)
{
    if (!state) {
        return false;
    }
    struct ebpf_call_event event = {EBPF_EVENT_CALL, flags | state->held_moment,
                                    state->context, 0, state->held};
    __u64 index = find_row(event.call.personality, event.call.number)->pointed;

    if (state->unread &&
        !bpf_probe_read_user(&event.pointed, sizeof event.pointed,
                             (void *)(index ? event.call.arguments[2]
                                            : event.call.arguments[0]))) {
        event.flags |= EBPF_POINTED_KNOWN;
    }
    return report_if_new(&event, send);
}

INLINE void hold(struct ebpf_task *state, struct ebpf_call_event *event)
{
    event->flags &= EBPF_MOMENT;
    state->held = event->call;
    state->held_moment = (__u8)event->flags;
    if (target_was_running()) {
        event->thread = (__u32)bpf_get_current_pid_tgid();
        if (bpf_map_update_elem(&held_calls, &event->thread, event, BPF_ANY)) {
            __sync_fetch_and_add(&shared.lost_tasks, 1);
        }
    }
}

INLINE void report_held(struct ebpf_task *state, __u32 flags)
{
    if (state->unread && report_held_if_new(state, flags, false)) {
        send_stack();
    }
    report_held_if_new(state, flags, true);
    if (target_was_running()) {
        bpf_map_delete_elem(&held_calls, &(__u32){bpf_get_current_pid_tgid()});
    }
    state->deferred = 0;
    state->unread = 0;
}

/* Each processor has its own entry, so that they do not contend. */
__attribute__((noinline)) int tally(__u64 context)
{
    const struct ebpf_tally_key key = {context, bpf_get_smp_processor_id()};
    __u64 *count = bpf_map_lookup_elem(&tallies, &key);

    if (count) {
        __sync_fetch_and_add(count, 1);
    } else {
        bpf_map_update_elem(&tallies, &key, &(__u64){1}, BPF_NOEXIST);
    }
    return 0;
}

INLINE void count_call(struct ebpf_task *state)
{
    if (target_was_running()) {
        tally(state->context);
    } else {
        state->calls++;
    }
}

INLINE void record(struct ebpf_task *state, const struct task_struct *task,
                   const struct pt_regs *regs, __u32 number)
{
    __u32 personality = find_personality(task, number);
    const volatile struct ebpf_syscall *row = find_row(personality, number);
    __u8 role = row->role;
    __u32 flags = moment_flags(state);

    count_call(state);
    if (shared.listened | (role == ROLE_LISTEN)) {
        flags = (__u32)follow_stage(
            state, personality == EBPF_NATIVE ? role : ROLE_NONE);
    }
    if (!row->reads_arguments && !state->deferred) {
        __u64 hash = hash_identity(state->context, personality, number, flags);

        if (*cache_slot(hash) == hash) {
            return;
        }
    }
    struct ebpf_call_event event = {
        .context = state->context,
        .call = {.number = number, .personality = personality}};
    const __u64 *arguments = event.call.arguments;
    read_arguments(regs, &event.call);
    if (state->deferred) {
        event.flags = role == ROLE_CONNECT && is_nscd_address(arguments[1])
                          ? EBPF_NSCD_PROBE
                          : 0;
        report_held(state, event.flags);
    }
    event.flags |= flags;
    if (role == ROLE_SECCOMP ||
        (role == ROLE_PRCTL && (__u32)arguments[0] == SET_SECCOMP_OPTION)) {
        shared.watch_exits = 1;
    } else if (role == ROLE_MMAP && (arguments[2] & EXECUTABLE_PAGES)) {
        __u64 library = (__u64)find_file(task, (__u32)arguments[4]);

        if (library) {
            report_file(library, EBPF_EVENT_LIBRARY, state->context);
        }
    } else if (role == ROLE_SOCKET && (__u32)arguments[0] == UNIX_FAMILY &&
               (arguments[1] & SOCKET_TYPE_BITS) == STREAM_TYPE &&
               (__u32)arguments[2] == 0) {
        hold(state, &event);
        state->deferred = 1;
        /* Whether this call is new depends on the next one, and by then its
         * stack is gone. So the stack is sent now, in case. */
        if (shared.early_stacks < EARLY_STACK_LIMIT) {
            shared.early_stacks++;
            send_stack();
        }
        return;
    } else if (row->pointed_mask) {
        event.flags |= EBPF_POINTED_KNOWN;
        if (bpf_probe_read_user(
                &event.pointed, sizeof event.pointed,
                (void *)(row->pointed ? arguments[2] : arguments[0]))) {
            hold(state, &event);
            state->unread = 1;
            shared.watch_exits = 1;
            return;
        }
    }
    if (report_if_new(&event, false)) {
        send_stack();
        report_if_new(&event, true);
    }
}

__attribute__((noinline)) int report_new_root(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct ebpf_context_event *event = start_event(task, EBPF_EVENT_NEW_ROOT);

    if (event) {
        write_cgroup(&event->cgroup, task);
        bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
    }
    return 0;
}

INLINE int enter_call(const __u64 *hook, bool plain)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct ebpf_task *state = find_state(task, plain);

    if (state) {
        if (state->context) {
            record(state, task, (const void *)hook[0], (__u32)hook[1]);
        }
        state->entered =
            shared.watch_exits ? EBPF_ENTERED : EBPF_ENTERED_UNWATCHED;
    }
    return 0;
}

/* A call that another filter refuses skips the entry hook, but not this one. */
INLINE int exit_call(const __u64 *hook, bool plain)
{
    if (!shared.watch_exits) {
        return 0;
    }
    struct task_struct *task = bpf_get_current_task_btf();
    const struct pt_regs *regs = (const void *)hook[0];
    __u32 number = NUMBER_AT_EXIT(regs);
    struct ebpf_task *state = find_state(task, plain);

    if (state && state->context) {
        if (task->seccomp.mode &&
            (state->entered == EBPF_NOT_ENTERED ||
             (state->entered == EBPF_ENTERED_UNWATCHED && number != -1U))) {
            record(state, task, regs, number);
        }
        if (state->unread) {
            report_held(state, 0);
        }
        if (!plain && settings.access) {
            record_access(state, task, regs, number, (__s64)hook[1]);
        }
        state->entered = task->seccomp.mode == SECCOMP_DEAD ? EBPF_ENTERED
                                                            : EBPF_NOT_ENTERED;
    }
    if (!plain && target_has_containers() &&
        (settings.target == EBPF_CONTAINER ||
         (state && state->standing != EBPF_CONTAINED)) &&
        find_row(find_personality(task, number), number)->role ==
            ROLE_PIVOT_ROOT) {
        report_new_root();
    }
    return 0;
}

SEC("tp_btf/sys_enter")
int on_enter(const __u64 *hook)
{
    return enter_call(hook, false);
}

SEC("tp_btf/sys_exit")
int on_exit(const __u64 *hook)
{
    return exit_call(hook, false);
}

/* These two are for a command that snug starts, the second without --access.
 * The verifier spends time even on code that the settings rule out. */
SEC("tp_btf/sys_enter")
int on_enter_plain(const __u64 *hook)
{
    return enter_call(hook, true);
}

SEC("tp_btf/sys_exit")
int on_exit_plain(const __u64 *hook)
{
    return exit_call(hook, true);
}

SEC("tp_btf/sched_process_fork")
int on_fork(const __u64 *hook)
{
    struct task_struct *child = (void *)hook[1];
    struct ebpf_task *parent =
        bpf_task_storage_get(&tasks, (void *)hook[0], 0, 0);

    if (!parent || parent->outsider) {
        return 0;
    }
    struct ebpf_task *state = follow(child);
    if (state) {
        state->context = parent->context;
        state->standing = parent->standing;
        state->tree = parent->tree;
        find_listen(parent);
        readiness_note_birth(&parent->readiness, &state->readiness,
                             child->pid != child->tgid);
        state->entered =
            shared.watch_exits ? EBPF_ENTERED : EBPF_ENTERED_UNWATCHED;
        if (child->pid == child->tgid) {
            list_process(child, state->context);
        }
    }
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(const __u64 *hook)
{
    struct task_struct *task = (void *)hook[0];
    const struct linux_binprm *program = (const void *)hook[2];
    struct ebpf_task *state = bpf_task_storage_get(&tasks, task, 0, 0);

    if (settings.target == EBPF_CGROUP &&
        bpf_current_task_under_cgroup(&cgroup, 0) != 1) {
        return 0;
    }
    /* User space tells whose container it is. */
    bool entering = target_has_containers() && stands_apart(task);
    if (!state && entering && settings.target == EBPF_CONTAINER) {
        state = follow(task);
    }
    if (state && !state->outsider) {
        state->entered = EBPF_ENTERED;
        state->standing = entering ? EBPF_CONTAINED : state->standing;
        if (entering) {
            state->tree = (__u32)task->tgid;
            state->readiness = (struct readiness){0};
        }
        find_listen(state);
        readiness_note_exec(&state->readiness);
        enter_context(task, state, program, true, entering);
    }
    return 0;
}

/* This is as the signal is sent, since a fatal one is never delivered. */
SEC("tp_btf/signal_generate")
int on_signal(const __u64 *hook)
{
    const __u32 signal = (__u32)hook[0];

    if (!shared.listened || signal > LAST_SIGNAL_NOTED) {
        return 0;
    }
    struct ebpf_task *state =
        bpf_task_storage_get(&tasks, (void *)hook[2], 0, 0);
    if (!state || !state->context) {
        return 0;
    }
    find_listen(state);
    if (state->readiness.listened) {
        struct ebpf_call_event event = {.kind = EBPF_EVENT_SIGNAL,
                                        .flags = EBPF_SIGNAL,
                                        .context = state->context,
                                        .call.number = signal};

        report_if_new(&event, true);
    }
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_end(const __u64 *hook)
{
    struct task_struct *task = (void *)hook[0];
    struct ebpf_task *state = bpf_task_storage_get(&tasks, task, 0, 0);
    __u32 process = task->tgid;

    if (state && !state->outsider) {
        /* A thread that a filter kills alone passes neither call hook. */
        if (state->context && state->entered != EBPF_ENTERED &&
            task->seccomp.mode == SECCOMP_DEAD) {
            const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);

            record(state, task, regs, NUMBER_AT_EXIT(regs));
        }
        if (state->deferred) {
            report_held(state, 0);
        }
        flush_call_count(state);
    }
    /* The last thread may be one of io_uring's, which was never followed. */
    if (BPF_CORE_READ(task, signal, live.counter) == 0) {
        bpf_map_delete_elem(&processes, &process);
        if (settings.target == EBPF_PROCESS) {
            bpf_map_delete_elem(&descendants, &(__u32){visible_pid(task)});
        }
    }
    return 0;
}
