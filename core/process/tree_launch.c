#include "core/process/registers.h"
#include "core/process/tree.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

static void list_processes(void *context, pid_list *processes)
{
    const struct tree *tree = context;

    array_each(task, &tree->tasks) {
        if ((*task)->id == (*task)->process && (*task)->id != tree->reaper) {
            *array_push(processes) = (*task)->id;
        }
    }
}

/* gVisor, and Linux before 5.3, let a task be seized but not examined. The
 * stop is left for the loop to end. */
static int check_kernel(pid_t id, struct error *error)
{
    siginfo_t info;

    if (task_ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0 &&
        waitid(P_PID, (id_t)id, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) ==
            0 &&
        (registers_abi(id) != ABI_COUNT || errno == ESRCH)) {
        return 0;
    }
    error_describe(error, 0, "this kernel's ptrace cannot describe a call");
    error_advise(
        error,
        "snug needs Linux 5.3 or later, and does not work inside gVisor");
    return -ENOSYS;
}

static int start(struct tree *tree, const struct launch_plan *plan,
                 struct launch *launch, struct error *error)
{
    TRY(proc_check(error));
    TRY(launch_start(plan, launch, error));
    int result = tree_seize(tree, launch->pid, launch->pid);
    if (result < 0) {
        tree->forbidden = true;
        error_describe(error, -result, "ptrace is not allowed here");
        return -EPERM;
    }
    TRY(check_kernel(launch->pid, error));
    tree->reaper = plan->namespaces ? launch->pid : 0;
    tree->relay.unborn = tree->reaper != 0;
    TRY(relay_open(&tree->relay, launch->pid, error));
    launch_release(launch);
    return 0;
}

int tree_run(struct tree *tree, const struct launch_plan *plan,
             struct outcome *ret_outcome, struct error *error)
{
    AUTO_LAUNCH launch = {0};

    *ret_outcome = (struct outcome){.status = STATUS_FAILED};
    tree->owned = true;
    tree->relay.list = list_processes;
    tree->relay.context = tree;
    int result = start(tree, plan, &launch, error) ?: tree_follow(tree, error);
    tree_close(tree);
    TRY(result);
    *ret_outcome = tree->relay.outcome;
    return launch_check(&launch, ret_outcome, error);
}
