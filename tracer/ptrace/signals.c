/* Where a signal goes, for a check of Landlock's signal scope. */
#include "process/proc.h"
#include "tracer/ptrace/call.h"

#include <string.h>
#include <unistd.h>

static pid_t read_pidfd(pid_t task, int pidfd)
{
    AUTO_FREE char *file = string_format("fdinfo/%d", pidfd);
    AUTO_STRBUF info = {0};

    proc_read(task, file, &info);
    const char *line = strstr(strbuf_string(&info), "\nPid:");
    long pid = line ? strtol(line + strlen("\nPid:"), NULL, 10) : 0;
    return pid > 0 ? (pid_t)pid : 0;
}

/* A negative target is a process group, as for kill. */
static bool reaches_recorded(const struct tree *tree, pid_t target)
{
    if (target > 0) {
        const struct traced_task *task =
            (const struct traced_task *)tree_find(tree, target);

        return task && task->recording;
    }
    array_each(task, &tree->tasks) {
        if (((const struct traced_task *)*task)->recording &&
            (target == -1 || getpgid((*task)->id) == -target)) {
            return true;
        }
    }
    return false;
}

/* In a PID namespace of the tree's own, every id names one of its members. */
static bool shares_pid_namespace(pid_t task)
{
    AUTO_FREE char *own = proc_link(getpid(), "ns/pid");
    AUTO_FREE char *other = proc_link(task, "ns/pid");

    return !own || !other || string_equal(own, other);
}

bool ptrace_signals_outside(const struct tree *tree, const struct task *task,
                            const struct call *call)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);
    pid_t target = (pid_t)call->arguments[0];

    if (!syscall || !syscall->signals) {
        return false;
    }
    if (syscall->signals == SIGNALS_PIDFD) {
        target = read_pidfd(task->id, target);
    } else if (!shares_pid_namespace(task->id)) {
        return false;
    }
    /* A signal that would fail anyway, or find a zombie, loses nothing. */
    return target != 0 && !reaches_recorded(tree, target) &&
           kill(target, 0) == 0 && (target < 0 || proc_is_alive(target));
}
