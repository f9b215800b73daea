#include "runner/supervisor.h"

#include "process/proc.h"
#include "process/unwind.h"
#include "runner/limits.h"
#include "runner/stops.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    /* In /proc/TID/status, for the task that a filter killed. Linux 5.17. */
    SECCOMP_MODE_DEAD = 3,
};

/* What shows that a task broke the profile, from weakest to strongest. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_DEAD, /* SECCOMP_MODE_DEAD, but no exit stop to read the call in */
    EVIDENCE_SIGSYS,       /* it died of SIGSYS in a forbidden call */
    EVIDENCE_DEAD_IN_CALL, /* SECCOMP_MODE_DEAD, in a forbidden call */
};

struct supervised_task {
    struct limited_task limited;
    bool cleared; /* its exit stop showed a call that the plan does not kill for
                   */
    struct call watched;
};

struct supervisor {
    struct tree tree;
    const struct plan *plan;
    struct limits limits;
    enum evidence evidence;
    struct violation violation;
    struct stack_samples samples;
    struct event_log *log;
    int failure;
    struct error *error;
};

static bool is_seccomp_dead(const struct task *task)
{
    return proc_status(task->id, "Seccomp", 10, 0) == SECCOMP_MODE_DEAD;
}

/* Ends the tree while the offender's parent cannot yet see the death. */
static void record_violation(struct supervisor *supervisor,
                             const struct task *task, enum evidence evidence,
                             const struct call *call)
{
    if (evidence > supervisor->evidence) {
        supervisor->evidence = evidence;
        violation_done(&supervisor->violation);
        stack_samples_done(&supervisor->samples);
        supervisor->violation =
            violation_capture(task->process, task->id, call);
        if (call) {
            stack_sample_capture(&supervisor->samples, task->id,
                                 array_push(&supervisor->samples.list));
        }
    }
    tree_kill(&supervisor->tree);
}

static bool is_dying_of_sigsys(const struct task *task)
{
    unsigned long status = 0;

    return task_ptrace(PTRACE_GETEVENTMSG, task->id, 0, (uintptr_t)&status) ==
               0 &&
           WIFSIGNALED((int)status) && WTERMSIG((int)status) == SIGSYS;
}

/* The call comes first, since it is far cheaper to read than /proc, and clears
 * nearly every task. One that a filter killed in such a call had its own. */
static void on_exiting(struct tree *tree, struct task *task)
{
    struct supervisor *supervisor = (struct supervisor *)tree;
    struct call call;

    ((struct limited_task *)task)->exiting = true;
    if (registers_read_call(task->id, &call) < 0) {
        return;
    }
    if (!action_is_fatal(plan_verdict(supervisor->plan, &call))) {
        ((struct supervised_task *)task)->cleared = true;
    } else if (is_seccomp_dead(task)) {
        record_violation(supervisor, task, EVIDENCE_DEAD_IN_CALL, &call);
    } else if (is_dying_of_sigsys(task) && registers_in_call(task->id, &call)) {
        record_violation(supervisor, task, EVIDENCE_SIGSYS, &call);
    }
}

static void on_end(struct tree *tree, struct task *task, const siginfo_t *end)
{
    if (!((struct supervised_task *)task)->cleared && is_seccomp_dead(task)) {
        record_violation((struct supervisor *)tree, task, EVIDENCE_DEAD, NULL);
    }
    limits_note_end(&((struct supervisor *)tree)->limits, task, end);
}

static void end_on_failure(struct supervisor *supervisor, int result)
{
    if (result < 0) {
        supervisor->failure = result;
        tree_kill(&supervisor->tree);
    }
}

static void on_call(struct tree *tree, struct task *task)
{
    struct supervisor *supervisor = (struct supervisor *)tree;

    end_on_failure(supervisor,
                   stops_serve(supervisor->log, task,
                               &((struct supervised_task *)task)->watched,
                               supervisor->error));
    /* A new event is slow, and many can come between two pauses. */
    limits_check(&supervisor->limits);
}

static void on_birth(struct tree *tree, struct task *task,
                     const struct task *parent)
{
    limits_note_birth(&((struct supervisor *)tree)->limits, task, parent);
}

static void on_exec(struct tree *tree, struct task *task)
{
    struct supervisor *supervisor = (struct supervisor *)tree;

    end_on_failure(supervisor, limits_note_exec(&supervisor->limits, task,
                                                supervisor->error));
}

static int64_t on_pause(struct tree *tree)
{
    return limits_check(&((struct supervisor *)tree)->limits);
}

int supervisor_run(const struct run_request *request, struct launch *launch,
                   struct tree_watch watch, struct outcome *outcome,
                   struct error *error)
{
    const struct reporting reporting = request->plan->reporting;
    const uint64_t linger =
        settings_limit(&request->plan->settings, LIMIT_LINGER);
    const struct tree_hooks hooks = {.task_size =
                                         sizeof(struct supervised_task),
                                     .born = on_birth,
                                     .executed = on_exec,
                                     .called = reporting.calls ? on_call : NULL,
                                     .exiting = on_exiting,
                                     .ended = on_end,
                                     .pausing = on_pause};
    struct supervisor supervisor = {
        .tree = {.hooks = &hooks,
                 .options = {.notify = request->notify,
                             .linger_ms =
                                 linger == LIMIT_NONE ? -1 : (int64_t)linger},
                 .watch = watch,
                 .spinning = reporting.access},
        .plan = request->plan,
        .log = request->log,
        .error = error};
    int ran =
        limits_init(&supervisor.limits, &supervisor.tree, request->plan, error)
            ?: tree_run(&supervisor.tree, launch, outcome, error);

    limits_finish(&supervisor.limits,
                  ran || supervisor.failure ||
                      supervisor.evidence != EVIDENCE_NONE,
                  outcome, request->limits);
    if (supervisor.failure) {
        *outcome = (struct outcome){.status = STATUS_FAILED};
    }
    if (supervisor.tree.forbidden) {
        error_advise(error, "--no-supervise confines the command without it, "
                            "but cannot explain a violation");
    }
    if (supervisor.evidence != EVIDENCE_NONE) {
        unwind_samples(&supervisor.samples, &supervisor.violation.stack);
        violation_explain(&supervisor.violation, plan_policy(request->plan));
        event_log_violation(request->log, &supervisor.violation,
                            SECCOMP_RET_KILL_PROCESS);
        *outcome = (struct outcome){.status = STATUS_VIOLATION};
    }
    stack_samples_done(&supervisor.samples);
    return ran ?: supervisor.failure;
}
