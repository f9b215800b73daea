#include "runner/stops.h"

#include "lib/plan/stops.h"
#include "process/operands.h"
#include "process/registers.h"
#include "runner/denied_uses.h"

#include <sys/un.h>

/* The result would not show it, since a connection may fail after the call. */
static void note_address(struct event_log *log, const struct task *task,
                         const struct call *call)
{
    const struct operand *operand =
        syscall_by_number(call->abi, call->number)->operands;
    struct sockaddr_un bytes = {0};
    struct in6_addr address;
    uint16_t port = 0;

    if (operand->kind < OPERAND_ADDRESS || operand->effect != EFFECT_CONNECT ||
        operand_read_address(task->id, call, operand, &bytes) <= 0 ||
        !address_of_socket(&bytes, sizeof bytes, &address, &port)) {
        return;
    }
    AUTO_FREE char *name = names_find(log->names, &address);
    AUTO_FREE char *host = name ? string_copy(name) : address_format(&address);
    AUTO_FREE char *protocol = operand_protocol(task->id, call, operand);
    const bool udp = string_starts(protocol ?: "", "UDP");
    const bool stays_inside = address_is_loopback(&address) ||
                              IN6_IS_ADDR_UNSPECIFIED(&address) ||
                              string_equal(host, "0.0.0.0");

    /* libc ranks a name's addresses by connecting a UDP socket to each. */
    if (port && (!stays_inside || (name && !udp)) &&
        (udp || !hosts_find(&log->plan->hosts, host, port))) {
        event_log_host(log, task, call, host, port,
                       udp ? "no rule lets UDP reach a host"
                           : "the profile lacks that rule");
    }
}

/* The verdict is worked out anew, since a filter of the tool's own can ask for
 * a stop with any data. Without a tracer, such a call would get ENOSYS. */
static int judge(struct event_log *log, struct task *task,
                 const struct call *call, uint32_t data)
{
    const struct plan *plan = plan_deciding(log->plan, task->stage, call);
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
    if (task->leaving && plan->limits_hosts) {
        note_address(log, task, call);
    }
    return 0;
}

static void note_failure(struct event_log *log, const struct task *task,
                         const struct call *call, int code)
{
    AUTO_ACCESS_SET uses = {0};

    /* That is how a path fails that is denied for writing. */
    const bool covered = log->plan->exceptions.count && code == EROFS;

    log->unreadable |=
        !denied_uses_find(task->id, call, covered ? EACCES : code, &uses);
    event_log_uses(log, task, call, &uses, ACTION_ERRNO(code));
}

int stops_serve(struct event_log *log, struct task *task,
                const struct __ptrace_syscall_info *info, struct call *watched)
{
    if (TAKE(task->leaving, false) && info->op == PTRACE_SYSCALL_INFO_EXIT &&
        info->exit.is_error) {
        note_failure(log, task, watched, (int)-info->exit.rval);
    } else if (info->op == PTRACE_SYSCALL_INFO_SECCOMP) {
        *watched = registers_entered_call(info);
        return watched->abi == ABI_COUNT
                   ? -EINVAL
                   : judge(log, task, watched, info->seccomp.ret_data);
    }
    return 0;
}
