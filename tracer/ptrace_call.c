#include "tracer/ptrace_call.h"

#include "core/process/proc.h"
#include "core/process/registers.h"

#include <linux/sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/un.h>

static bool connects_to_nscd(pid_t task, const struct call *call)
{
    struct sockaddr_un address = {0};

    return proc_read_memory(task, call->arguments[1], &address,
                            sizeof address - 1) > 0 &&
           recorder_is_nscd_path(address.sun_path);
}

void ptrace_settle_deferred(struct ptracer *ptracer, struct traced_task *task,
                            bool nscd_probe)
{
    if (TAKE(task->deferred, false)) {
        const struct call *call = &task->deferred_call;
        struct sighting_key key = {call->abi, pattern_of_call(call),
                                   nscd_probe};

        struct snapshot *snapshot =
            recorder_note(ptracer->recorder, &key, task->program);

        if (snapshot) {
            *snapshot = TAKE(task->deferred_snapshot, (struct snapshot){0});
        }
        snapshot_done(&task->deferred_snapshot);
    }
}

/* Returns -EPERM if the task has closed its memory to its tracer. */
static int read_pointed_flags(pid_t task, const struct call *call,
                              struct pattern *pattern)
{
    const struct argument *argument =
        pattern->syscall ? &pattern->syscall->filtered[0] : NULL;
    uint64_t flags = 0;

    if (!argument || argument->kind != ARGUMENT_POINTED) {
        return 0;
    }
    ssize_t length = proc_read_memory(task, call->arguments[argument->index],
                                      &flags, sizeof flags);
    if (length == sizeof flags) {
        pattern_set_pointed(pattern, flags);
    }
    return length == -EPERM ? -EPERM : 0;
}

static bool starts_untraced_child(const struct pattern *pattern)
{
    return (syscall_is(pattern->syscall, "clone") ||
            syscall_is(pattern->syscall, "clone3")) &&
           (pattern->conditions[0].value & CLONE_UNTRACED);
}

static void record(struct ptracer *ptracer, struct traced_task *task,
                   const struct call *call)
{
    struct sighting_key key = {call->abi, pattern_of_call(call), false};

    ptracer->recorder->workload->calls++;
    if (task->deferred) {
        key.nscd_probe = syscall_is(key.pattern.syscall, "connect") &&
                         connects_to_nscd(task->task.id, call);
        ptrace_settle_deferred(ptracer, task, key.nscd_probe);
    }
    if (recorder_may_be_nscd_socket(&key.pattern)) {
        task->deferred = true;
        task->deferred_call = *call;
        if (!trace_find(ptracer->recorder->trace, &key)) {
            snapshot_capture(&ptracer->recorder->album, task->task.id,
                             &task->deferred_snapshot);
        }
        return;
    }
    /* The profile will answer ENOSYS, so the trace needs what comes then. */
    if (read_pointed_flags(task->task.id, call, &key.pattern) < 0 ||
        recorder_must_refuse(key.pattern.syscall)) {
        task->refusal = ACTION_ERRNO(ENOSYS);
    }
    if (ptracer->tree.relay.attached && starts_untraced_child(&key.pattern)) {
        words_add(&ptracer->recorder->workload->incomplete,
                  "it started a child with CLONE_UNTRACED, which only the eBPF "
                  "back end follows");
    }
    struct snapshot *snapshot =
        recorder_note(ptracer->recorder, &key, task->program);
    if (snapshot) {
        snapshot_capture(&ptracer->recorder->album, task->task.id, snapshot);
    }
}

static void judge(struct ptracer *ptracer, struct traced_task *task,
                  const struct call *call)
{
    uint32_t verdict = ptracer->check
                           ? check_judge(ptracer->check, &task->task, call)
                           : PTRACE_STOP_ACTION;

    if (verdict == PTRACE_STOP_ACTION) {
        record(ptracer, task, call);
    } else if (action_is_errno(verdict)) {
        task->refusal = verdict;
    }
    if (ptracer->recorder->request->access &&
        access_steps(syscall_by_number(call->abi, call->number))) {
        task->task.leaving = true;
        task->leaving_call = *call;
    }
}

/* Another filter's refusal outranks snug's stop, and would hide the call. */
static void start_stepping(struct ptracer *ptracer, struct traced_task *task,
                           bool whole_process)
{
    ptracer->foreign_filter = true;
    task->task.stepping = true;
    array_each(other, &ptracer->tree.tasks) {
        if (whole_process && !(*other)->stepping &&
            (*other)->process == task->task.process) {
            (*other)->stepping = true;
            tree_interrupt(*other);
        }
    }
}

static void on_seccomp(struct ptracer *ptracer, struct traced_task *task,
                       const struct call *call)
{
    /* Libraries probe for the call with a null program. */
    if ((uint32_t)call->arguments[0] == SECCOMP_SET_MODE_FILTER &&
        call->arguments[2]) {
        start_stepping(ptracer, task,
                       call->arguments[1] & SECCOMP_FILTER_FLAG_TSYNC);
    }
}

static void on_prctl(struct ptracer *ptracer, struct traced_task *task,
                     const struct call *call)
{
    if ((uint32_t)call->arguments[0] == PR_SET_SECCOMP && call->arguments[2]) {
        start_stepping(ptracer, task, false);
    }
}

/* A child without a tracer would get ENOSYS for every call, exit included. */
static void on_clone(struct ptracer *ptracer, struct traced_task *task,
                     const struct call *call)
{
    (void)ptracer;
    if (call->arguments[0] & CLONE_UNTRACED) {
        registers_set_first_argument(task->task.id, call->abi,
                                     call->arguments[0] & ~CLONE_UNTRACED);
    }
}

static void on_clone3(struct ptracer *ptracer, struct traced_task *task,
                      const struct call *call)
{
    uint64_t flags = 0;

    (void)ptracer;
    if (proc_read_memory(task->task.id, call->arguments[0], &flags,
                         sizeof flags) == -EPERM ||
        ((flags & CLONE_UNTRACED) &&
         task_ptrace(PTRACE_POKEDATA, task->task.id, call->arguments[0],
                     flags & ~CLONE_UNTRACED) < 0)) {
        task->refusal = ACTION_ERRNO(ENOSYS);
    }
}

static void on_ptrace(struct ptracer *ptracer, struct traced_task *task,
                      const struct call *call)
{
    AUTO_FREE char *name = proc_name(task->task.id);

    (void)call;
    recorder_say_once(ptracer->recorder,
                      "%s uses ptrace itself, which fails under the ptrace "
                      "back end; trace it with --backend ebpf",
                      name);
}

/* The last chance to change a call before it executes. */
static void intervene(struct ptracer *ptracer, struct traced_task *task,
                      const struct call *call)
{
    static const struct {
        const char *name;
        void (*handle)(struct ptracer *, struct traced_task *,
                       const struct call *);
    } handlers[] = {
        {"seccomp", on_seccomp}, {"prctl", on_prctl},   {"clone", on_clone},
        {"clone3", on_clone3},   {"ptrace", on_ptrace},
    };
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);

    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (syscall_is(syscall, handlers[i].name)) {
            handlers[i].handle(ptracer, task, call);
        }
    }
    if (task->refusal) {
        registers_refuse(task->task.id,
                         (int)(task->refusal & SECCOMP_RET_DATA));
    }
}

static void leave_call(struct ptracer *ptracer, struct traced_task *task,
                       int64_t result)
{
    if (TAKE(task->task.leaving, false) && !task->refusal) {
        ptrace_log_access(&ptracer->recorder->log, task->task.id,
                          &task->leaving_call, result);
    }
    /* A filter around snug may have changed the refused call's errno. */
    if (task->refusal) {
        registers_set_error(task->task.id,
                            (int)(task->refusal & SECCOMP_RET_DATA));
    }
    task->entered = false;
    task->refusal = 0;
}

void ptrace_on_call(struct tree *tree, struct task *stopped)
{
    struct ptracer *ptracer = (struct ptracer *)tree;
    struct traced_task *task = (struct traced_task *)stopped;
    struct __ptrace_syscall_info info = {0};
    long result = task_ptrace(PTRACE_GET_SYSCALL_INFO, stopped->id, sizeof info,
                              (uintptr_t)&info);
    struct call call = {abi_of_call(info.arch, (uint32_t)info.entry.nr),
                        (uint32_t)info.entry.nr,
                        {0}};

    /* A task that was killed in this stop never makes the call. */
    if (result == -ESRCH ||
        (result > 0 && info.op == PTRACE_SYSCALL_INFO_NONE)) {
        return;
    }
    if (result < 0 || call.abi == ABI_COUNT) {
        words_add(&ptracer->recorder->workload->incomplete,
                  "the kernel did not describe a call; that needs Linux 5.3");
        return;
    }
    if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
        leave_call(ptracer, task, info.exit.rval);
        return;
    }
    bool entry = info.op == PTRACE_SYSCALL_INFO_ENTRY;
    memcpy(call.arguments, info.entry.args, sizeof call.arguments);
    if (entry || !task->entered) {
        task->refusal = 0;
        task->entered = entry;
        if (task->recording) {
            judge(ptracer, task, &call);
        }
    }
    /* Untraced, another filter's request for a tracer gives ENOSYS. */
    if (!entry &&
        info.seccomp.ret_data != (PTRACE_STOP_ACTION & SECCOMP_RET_DATA)) {
        task->refusal = ACTION_ERRNO(ENOSYS);
    }
    if (ptracer->tree.relay.attached) {
        task->refusal = 0;
    } else if (!entry || !ptracer->filtering) {
        intervene(ptracer, task, &call);
    }
}
