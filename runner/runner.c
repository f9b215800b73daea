/* The kernel enforces. The supervisor only explains, and ends the tree. */
#include "runner/runner.h"

#include "core/process/proc.h"
#include "core/process/tree.h"
#include "core/process/unwind.h"
#include "runner/confinement.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    /* In /proc/TID/status, for the task that a filter killed. Linux 5.17. */
    SECCOMP_MODE_DEAD = 3,
};

enum certainty {
    SUSPECT_NONE,
    SUSPECT_UNSEEN,   /* it was marked, but died without an exit stop */
    SUSPECT_UNMARKED, /* it died of SIGSYS in a forbidden call */
    SUSPECT_MARKED,
};

struct supervised_task {
    struct task task;
    bool excused; /* a filter of its own killed it */
};

struct supervisor {
    struct tree tree;
    const struct policy *policy;
    enum certainty certainty;
    struct violation violation;
    struct album album;
};

static bool is_marked(const struct task *task)
{
    return proc_status(task->id, "Seccomp", 10, 0) == SECCOMP_MODE_DEAD;
}

/* Ends the tree while the offender's parent cannot yet see the death. */
static void accuse(struct supervisor *supervisor, const struct task *task,
                   enum certainty certainty, const struct call *call)
{
    if (certainty > supervisor->certainty) {
        supervisor->certainty = certainty;
        violation_done(&supervisor->violation);
        album_done(&supervisor->album);
        supervisor->violation =
            violation_capture(task->process, task->id, call);
        if (call) {
            snapshot_capture(&supervisor->album, task->id,
                             array_push(&supervisor->album.snapshots));
        }
    }
    /* From then on the tree itself kills whatever it meets. */
    if (!supervisor->tree.relay.killing) {
        relay_kill_all(&supervisor->tree.relay);
    }
}

static bool is_dying_of_sigsys(const struct task *task)
{
    unsigned long status = 0;

    return task_ptrace(PTRACE_GETEVENTMSG, task->id, 0, (uintptr_t)&status) ==
               0 &&
           WIFSIGNALED((int)status) && WTERMSIG((int)status) == SIGSYS;
}

static void on_exiting(struct tree *tree, struct task *task)
{
    struct supervisor *supervisor = (struct supervisor *)tree;
    bool marked = is_marked(task);
    struct call call;

    if ((!marked && !is_dying_of_sigsys(task)) ||
        registers_read_call(task->id, &call) < 0) {
        return;
    }
    if (!action_is_fatal(policy_verdict(supervisor->policy, &call))) {
        ((struct supervised_task *)task)->excused = true;
    } else if (marked) {
        accuse(supervisor, task, SUSPECT_MARKED, &call);
    } else if (registers_in_call(task->id, &call)) {
        accuse(supervisor, task, SUSPECT_UNMARKED, &call);
    }
}

static void on_end(struct tree *tree, struct task *task, const siginfo_t *end)
{
    (void)end;
    if (!((struct supervised_task *)task)->excused && is_marked(task)) {
        accuse((struct supervisor *)tree, task, SUSPECT_UNSEEN, NULL);
    }
}

int runner_supervise(const struct run_request *request,
                     struct run_result *result, struct error *error)
{
    static const struct tree_hooks hooks = {.task_size =
                                                sizeof(struct supervised_task),
                                            .exiting = on_exiting,
                                            .ended = on_end};
    AUTO_CONFINEMENT confinement = {.supervised = true};
    struct supervisor supervisor = {
        .tree = {.hooks = &hooks,
                 .relay.options = {.notify = request->notify, .linger_ms = -1}},
        .policy = &confinement.policy};
    struct launch_plan plan;

    result->outcome = (struct outcome){.status = STATUS_FAILED};
    TRY(confinement_plan(request, &confinement, &plan, error));
    int ran = tree_run(&supervisor.tree, &plan, &result->outcome, error);
    if (supervisor.tree.forbidden) {
        error_advise(error, "--no-supervise confines the command without it, "
                            "but cannot explain a violation");
    }
    if (supervisor.certainty != SUSPECT_NONE) {
        unwind_album(&supervisor.album, &supervisor.violation.stack);
        violation_explain(&supervisor.violation, &confinement.policy);
        *array_push(&result->violations) = supervisor.violation;
        result->outcome = (struct outcome){.status = STATUS_VIOLATION};
    }
    album_done(&supervisor.album);
    return ran;
}

int runner_become(const struct run_request *request, struct run_result *result,
                  struct error *error)
{
    AUTO_CONFINEMENT confinement = {0};
    struct launch_plan plan;

    result->outcome = (struct outcome){.status = STATUS_FAILED};
    TRY(confinement_plan(request, &confinement, &plan, error));
    return launch_in_place(&plan, &result->outcome, error);
}
