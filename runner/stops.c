#include "runner/stops.h"

#include "lib/plan/stops.h"
#include "process/registers.h"
#include "runner/denied_uses.h"

#include <string.h>
#include <sys/ptrace.h>

/* The verdict is worked out anew, since a filter of the tool's own can ask for
 * a stop with any data. Without a tracer, such a call would get ENOSYS. */
static int judge(struct event_log *log, struct task *task,
                 const struct call *call, uint32_t data)
{
    const struct plan *plan = log->plan;
    uint32_t verdict = plan_verdict(plan, call);

    if (data != (STOP_ACTION & SECCOMP_RET_DATA) && action_permits(verdict)) {
        verdict = ACTION_ERRNO(ENOSYS);
    }
    if (!action_permits(verdict)) {
        TRY(registers_refuse(task->id, (int)(verdict & SECCOMP_RET_DATA)));
    }
    if (policy_is_violation(plan_policy(plan), call)) {
        event_log_call(log, task, call, verdict, NULL);
    }
    task->leaving =
        action_permits(verdict) && plan->reporting.access &&
        stops_watch_result(syscall_by_number(call->abi, call->number));
    return 0;
}

static void note_failure(struct event_log *log, const struct task *task,
                         const struct call *call, int code)
{
    AUTO_ACCESS_SET uses = {0};

    log->unreadable |= !denied_uses_find(task->id, call, code, &uses);
    event_log_uses(log, task, call, &uses, ACTION_ERRNO(code));
}

int stops_serve(struct event_log *log, struct task *task, struct call *watched,
                struct error *error)
{
    struct __ptrace_syscall_info info = {0};
    int result = (int)task_ptrace(PTRACE_GET_SYSCALL_INFO, task->id,
                                  sizeof info, (uintptr_t)&info);

    if (TAKE(task->leaving, false) && info.op == PTRACE_SYSCALL_INFO_EXIT &&
        info.exit.is_error) {
        note_failure(log, task, watched, (int)-info.exit.rval);
    } else if (info.op == PTRACE_SYSCALL_INFO_SECCOMP) {
        const uint32_t number = (uint32_t)info.seccomp.nr;

        *watched = (struct call){abi_of_call(info.arch, number), number, {0}};
        memcpy(watched->arguments, info.seccomp.args,
               sizeof watched->arguments);
        result = watched->abi == ABI_COUNT
                     ? -EINVAL
                     : judge(log, task, watched, info.seccomp.ret_data);
    }
    /* A task that was killed in this stop never makes the call. */
    if (result >= 0 || result == -ESRCH) {
        return 0;
    }
    error_describe(error, -result,
                   "cannot deny a call, so the command was killed");
    return result;
}
