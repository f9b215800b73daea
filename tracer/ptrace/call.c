#include "tracer/ptrace/call.h"

#include "lib/profile/reach.h"
#include "process/operands.h"
#include "process/proc.h"
#include "process/registers.h"
#include "tracer/ptrace/probes.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

void ptrace_settle_deferred(struct ptracer *ptracer, struct traced_task *task,
                            bool nscd_probe)
{
    /* A check records only what is outside the profile. */
    if (ptracer->check &&
        check_settle(ptracer->check, &task->task, &task->suspect, nscd_probe)) {
        task->deferred = false;
        stack_sample_done(&task->deferred_sample);
    }
    if (TAKE(task->deferred, false)) {
        const struct call *call = &task->deferred_call;
        struct sighting_key key = {call->abi, pattern_of_call(call),
                                   nscd_probe};
        struct stack_sample *sample =
            recorder_note(ptracer->recorder, &key,
                          readiness_moment(&task->readiness), task->program);

        if (sample) {
            *sample = TAKE(task->deferred_sample, (struct stack_sample){0});
        }
        stack_sample_done(&task->deferred_sample);
    }
}

/* Returns -EPERM if the task has closed its memory to its tracer. */
static int read_pointed_flags(pid_t task, const struct call *call,
                              struct pattern *pattern)
{
    uint64_t flags = 0;
    int result = operand_pointed_flags(task, call, &flags);

    if (result > 0) {
        pattern_set_pointed(pattern, flags);
    }
    return result == -EPERM ? -EPERM : 0;
}

/* Stopping as a call returns is costly. So that is done only for a capability,
 * and only until one such call has succeeded. */
static void note_call(struct ptracer *ptracer, struct traced_task *task,
                      const struct sighting_key *key)
{
    struct recorder *recorder = ptracer->recorder;
    const struct sighting *known = trace_find(recorder->trace, key);
    const bool is_new = !known;
    const size_t servers = known ? known->serving.count : 0;
    struct stack_sample *sample = recorder_note(
        recorder, key, readiness_moment(&task->readiness), task->program);
    struct sighting *sighting = trace_find(recorder->trace, key);

    if (sample) {
        stack_sample_capture(&recorder->samples, task->task.id, sample);
    }
    seal_note_call(ptracer, task,
                   sighting && (is_new || sighting->serving.count > servers));
    if (is_new && sighting && !key->nscd_probe &&
        reach_of(&key->pattern) < REACH_OPTIONAL) {
        sighting->failure = -1;
    }
    if (sighting && sighting->failure) {
        task->task.leaving = true;
        task->awaited = true;
        task->awaited_key = *key;
    }
}

static void note_result(struct ptracer *ptracer, struct traced_task *task,
                        bool is_error, int64_t result)
{
    struct sighting *sighting =
        trace_find(ptracer->recorder->trace, &task->awaited_key);
    bool failed = is_error && recorder_is_failure((int)-result);

    if (sighting->failure && !failed) {
        seal_note_call(ptracer, task, true);
    }
    sighting->failure = sighting->failure && failed ? (int)-result : 0;
}

static void record(struct ptracer *ptracer, struct traced_task *task,
                   const struct call *call, bool nscd_probe)
{
    struct sighting_key key = {call->abi, pattern_of_call(call), nscd_probe};
    enum syscall_role role = syscall_role(key.pattern.syscall);

    ptracer->recorder->workload->calls++;
    if (role == ROLE_SOCKET && pattern_admits(&key.pattern, nscd_socket)) {
        task->deferred = true;
        task->task.leaving = true;
        task->deferred_call = *call;
        if (!trace_find(ptracer->recorder->trace, &key)) {
            stack_sample_capture(&ptracer->recorder->samples, task->task.id,
                                 &task->deferred_sample);
        }
        return;
    }
    /* The profile will answer ENOSYS, and the fall-back cannot be derived, so
     * the trace must see it. */
    if (read_pointed_flags(task->task.id, call, &key.pattern) < 0 ||
        role == ROLE_IO_URING) {
        task->refusal = ACTION_ERRNO(ENOSYS);
    }
    if (!ptracer->tree.owned && (role == ROLE_CLONE || role == ROLE_CLONE3) &&
        (key.pattern.conditions[0].value & CLONE_UNTRACED)) {
        strv_add(&ptracer->recorder->workload->incomplete,
                 "it started a child with CLONE_UNTRACED, which only the eBPF "
                 "back end follows");
    }
    note_call(ptracer, task, &key);
}

static void note_library(struct recorder *recorder, pid_t task,
                         const struct call *call)
{
    if ((call->arguments[2] & PROT_EXEC) &&
        !(call->arguments[3] & MAP_ANONYMOUS)) {
        AUTO_FREE char *link =
            string_format("/proc/%d/fd/%d", task, (int)call->arguments[4]);
        AUTO_CLOSE int handle = open(link, O_PATH | O_CLOEXEC);

        recorder_add_library(recorder, handle);
    }
}

static void judge(struct ptracer *ptracer, struct traced_task *task,
                  const struct call *call)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);
    bool suspected = task->suspect.violation.known;
    bool nscd_probe = (task->deferred || suspected) &&
                      probe_connects_to_nscd(task->task.id, call);
    uint32_t verdict = PTRACE_STOP_ACTION;

    ptrace_settle_deferred(ptracer, task, nscd_probe);
    ready_enter_call(ptracer, task, call);
    if (suspected && nscd_probe) {
        /* Under snug run it would have had no socket to connect. */
        verdict = ACTION_ERRNO(ENOENT);
    } else if (ptracer->check) {
        verdict = check_judge(ptracer->check, &ptracer->tree, &task->task, call,
                              &task->suspect);
    }
    if (verdict == PTRACE_STOP_ACTION) {
        record(ptracer, task, call, nscd_probe);
    } else if (action_is_errno(verdict)) {
        task->refusal = verdict;
    }
    ready_pass_call(ptracer, task, call);
    if (syscall_role(syscall) == ROLE_MMAP) {
        note_library(ptracer->recorder, task->task.id, call);
    }
    if (ptracer->recorder->request->access &&
        (syscall_has_operands(syscall) ||
         ptrace_find_answering(&ptracer->recorder->log, task->task.id, call))) {
        task->task.leaving = true;
        task->logging = true;
        task->leaving_call = *call;
    }
}

static void note_foreign_filter(struct ptracer *ptracer,
                                struct traced_task *task,
                                const struct call *call, bool whole_process)
{
    ptracer->foreign_filter = true;
    task->process->foreign_filter = true;
    task->task.stepping = true;
    if (whole_process) {
        seal_step_process(ptracer, task->process, task);
    }
    /* The filter might kill another thread for the calls that snug injects. */
    if (whole_process && task->process->sealing == SEALING_BEGUN &&
        call->abi == ABI_NATIVE) {
        task->refusal = ACTION_ERRNO(ENOSYS);
        task->postponed = true;
        task->leaving_call = *call;
    }
}

/* A child without a tracer would get ENOSYS for every call, exit included. */
static void clear_clone_untraced(struct traced_task *task,
                                 const struct call *call,
                                 enum syscall_role role)
{
    pid_t id = task->task.id;
    uint64_t first = call->arguments[0];
    uint64_t flags = 0;

    if (role == ROLE_CLONE) {
        if (first & CLONE_UNTRACED) {
            registers_set_first_argument(id, call->abi,
                                         first & ~CLONE_UNTRACED);
        }
    } else if (proc_read_memory(id, first, &flags, sizeof flags) == -EPERM ||
               ((flags & CLONE_UNTRACED) &&
                task_ptrace(PTRACE_POKEDATA, id, first,
                            flags & ~CLONE_UNTRACED) < 0)) {
        task->refusal = ACTION_ERRNO(ENOSYS);
    }
}

/* The last chance to change a call before it executes. */
static void intervene(struct ptracer *ptracer, struct traced_task *task,
                      const struct call *call)
{
    enum syscall_role role =
        syscall_role(syscall_by_number(call->abi, call->number));
    uint32_t operation = (uint32_t)call->arguments[0];
    /* Libraries probe for seccomp with a null program. */
    bool has_program = call->arguments[2] != 0;

    if (role == ROLE_SECCOMP && operation == SECCOMP_SET_MODE_FILTER &&
        has_program) {
        note_foreign_filter(ptracer, task, call,
                            call->arguments[1] & SECCOMP_FILTER_FLAG_TSYNC);
    } else if (role == ROLE_PRCTL && operation == PR_SET_SECCOMP &&
               has_program) {
        note_foreign_filter(ptracer, task, call, false);
    } else if (role == ROLE_CLONE || role == ROLE_CLONE3) {
        clear_clone_untraced(task, call, role);
    } else if (role == ROLE_PTRACE) {
        AUTO_FREE char *name = proc_name(task->task.id);

        recorder_say_once(ptracer->recorder,
                          "%s uses ptrace itself, which fails under the ptrace "
                          "back end; trace it with --backend ebpf",
                          name);
    }
    if (task->refusal) {
        registers_refuse(task->task.id,
                         (int)(task->refusal & SECCOMP_RET_DATA));
    }
}

static void leave_call(struct ptracer *ptracer, struct traced_task *task,
                       bool is_error, int64_t result)
{
    task->task.leaving = false;
    if (TAKE(task->awaited, false)) {
        note_result(ptracer, task, is_error, result);
    }
    if (TAKE(task->logging, false) && !task->refusal) {
        ptrace_log_uses(&ptracer->recorder->log, task->task.id,
                        &task->leaving_call, result);
        ptrace_judge_uses(ptracer, &task->task, &task->leaving_call);
    }
    /* A filter around snug may have changed the refused call's errno. */
    if (task->refusal) {
        registers_set_error(task->task.id,
                            (int)(task->refusal & SECCOMP_RET_DATA));
    }
    if (TAKE(task->postponed, false)) {
        registers_queue_call(task->task.id, &task->leaving_call);
    }
    task->entered = false;
    task->refusal = 0;
    task->sealed = task->process->sealing == SEALING_DONE;
    seal_choose_steps(ptracer, task);
}

/* At the stop on entering a call, or at the one that a filter asked for. */
static void enter_call(struct ptracer *ptracer, struct traced_task *task,
                       const struct call *call,
                       const struct __ptrace_syscall_info *info)
{
    bool entry = info->op == PTRACE_SYSCALL_INFO_ENTRY;

    if (entry && seal_begin(ptracer, task, call)) {
        return;
    }
    if (entry || !task->entered) {
        task->refusal = 0;
        task->entered = entry;
        if (task->recording) {
            judge(ptracer, task, call);
        }
    }
    /* Untraced, another filter's request for a tracer gives ENOSYS. */
    if (!entry &&
        info->seccomp.ret_data != (PTRACE_STOP_ACTION & SECCOMP_RET_DATA)) {
        task->refusal = ACTION_ERRNO(ENOSYS);
    }
    if (!ptracer->tree.owned) {
        task->refusal = 0;
    } else if (!entry || !ptracer->filtering) {
        intervene(ptracer, task, call);
    }
}

void ptrace_on_call(struct tree *tree, struct task *stopped)
{
    struct ptracer *ptracer = (struct ptracer *)tree;
    struct traced_task *task = (struct traced_task *)stopped;
    struct __ptrace_syscall_info info = {0};
    long result = task_ptrace(PTRACE_GET_SYSCALL_INFO, stopped->id, sizeof info,
                              (uintptr_t)&info);
    const struct call call = registers_entered_call(&info);

    /* A task that was killed in this stop never makes the call. */
    if (result == -ESRCH ||
        (result > 0 && info.op == PTRACE_SYSCALL_INFO_NONE)) {
        return;
    }
    if (result < 0 || call.abi == ABI_COUNT) {
        strv_add(&ptracer->recorder->workload->incomplete,
                 "the kernel did not describe a call; that needs Linux 5.3");
        return;
    }
    bool leaving = info.op == PTRACE_SYSCALL_INFO_EXIT;
    if (task->injection.step != INJECTION_IDLE) {
        if (leaving) {
            seal_advance(ptracer, task, info.exit.rval);
        }
    } else if (leaving) {
        leave_call(ptracer, task, info.exit.is_error, info.exit.rval);
    } else {
        enter_call(ptracer, task, &call, &info);
    }
}
