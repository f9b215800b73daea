#include "runner/supervisor.h"

#include "process/proc.h"
#include "process/timing.h"
#include "process/unwind.h"
#include "runner/limits.h"
#include "runner/stages.h"
#include "runner/stops.h"
#include "runner/unready.h"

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
    struct staged_task staged;
};

struct supervisor {
    struct tree tree;
    const struct plan *plan;
    struct limits limits;
    struct stages stages;
    enum evidence evidence;
    struct violation violation;
    struct stack_samples samples;
    struct event_log *log;
    int failure;
    struct error *error;
};

static struct staged_task *staged_part(struct task *task)
{
    return &((struct supervised_task *)task)->staged;
}

static void end_on_failure(struct supervisor *supervisor, int result)
{
    if (result < 0) {
        supervisor->failure = result;
        tree_kill(&supervisor->tree);
    }
}

static bool is_seccomp_dead(const struct task *task)
{
    return proc_status(task->id, "Seccomp", 10, 0) == SECCOMP_MODE_DEAD;
}

/* Ends the tree while the offender's parent cannot yet see the death. */
static void record_violation(struct supervisor *supervisor,
                             const struct task *task, enum evidence evidence,
                             const struct call *call)
{
    /* A call that snug had the task make may be what it died of. */
    if (evidence > supervisor->evidence && !supervisor->failure) {
        supervisor->evidence = evidence;
        violation_done(&supervisor->violation);
        stack_samples_done(&supervisor->samples);
        supervisor->violation = violation_capture(task, call);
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
    stages_refresh(&supervisor->stages, task);
    const struct plan *plan =
        plan_deciding(supervisor->plan, task->stage, &call);
    if (staged_part(task)->errand) {
        ((struct supervised_task *)task)->cleared = true;
        if (is_seccomp_dead(task)) {
            end_on_failure(supervisor,
                           stages_explain_kill(task, supervisor->error));
        }
    } else if (!action_is_fatal(plan_verdict(plan, &call))) {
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

static void on_call(struct tree *tree, struct task *task)
{
    struct supervisor *supervisor = (struct supervisor *)tree;
    struct __ptrace_syscall_info info = {0};
    int result = (int)task_ptrace(PTRACE_GET_SYSCALL_INFO, task->id,
                                  sizeof info, (uintptr_t)&info);

    stages_refresh(&supervisor->stages, task);
    if (result >= 0) {
        result = stops_serve(supervisor->log, task, &info,
                             &((struct supervised_task *)task)->watched);
    }
    /* A task that was killed in this stop never makes the call. */
    if (result < 0 && result != -ESRCH) {
        error_describe(supervisor->error, -result,
                       "cannot deny a call, so the command was killed");
        end_on_failure(supervisor, result);
    } else if (result >= 0 && info.op != PTRACE_SYSCALL_INFO_NONE) {
        end_on_failure(supervisor, stages_serve(&supervisor->stages, task,
                                                &info, supervisor->error));
    }
    /* A new event is slow, and many can come between two pauses. */
    limits_check(&supervisor->limits);
}

static void on_birth(struct tree *tree, struct task *task, struct task *parent)
{
    struct supervisor *supervisor = (struct supervisor *)tree;

    limits_note_birth(&supervisor->limits, task, parent);
    if (supervisor->plan->serving) {
        stages_adopt(&supervisor->stages, task, parent);
    }
}

static void on_exec(struct tree *tree, struct task *task)
{
    struct supervisor *supervisor = (struct supervisor *)tree;

    end_on_failure(supervisor, limits_note_exec(&supervisor->limits, task,
                                                supervisor->error));
    if (supervisor->plan->serving) {
        stages_note_exec(&supervisor->stages, task);
    }
}

static void on_forgotten(struct tree *tree, struct task *task)
{
    stages_forget(&((struct supervisor *)tree)->stages, task);
}

static int64_t on_pause(struct tree *tree)
{
    struct supervisor *supervisor = (struct supervisor *)tree;

    return timeout_sooner(limits_check(&supervisor->limits),
                          unready_check(&supervisor->stages));
}

static void report_violation(struct supervisor *supervisor)
{
    unwind_samples(&supervisor->samples, &supervisor->violation.stack);
    violation_explain(&supervisor->violation, supervisor->plan);
    event_log_violation(supervisor->log, &supervisor->violation,
                        SECCOMP_RET_KILL_PROCESS);
}

int supervisor_run(const struct run_request *request,
                   const struct stage_image *image, struct launch *launch,
                   struct tree_watch watch, struct outcome *outcome,
                   struct error *error)
{
    const struct reporting reporting = request->plan->reporting;
    const bool staged = request->plan->serving;
    const uint64_t linger =
        settings_limit(&request->plan->settings, LIMIT_LINGER);
    const struct tree_hooks hooks = {
        .task_size = sizeof(struct supervised_task),
        .born = on_birth,
        .executed = on_exec,
        .called = reporting.calls || staged ? on_call : NULL,
        .exiting = on_exiting,
        .ended = on_end,
        .forgotten = on_forgotten,
        .pausing = on_pause};
    struct supervisor supervisor = {
        .tree = {.hooks = &hooks,
                 .options = {.notify = request->notify,
                             .linger_ms =
                                 linger == LIMIT_NONE ? -1 : (int64_t)linger},
                 .watch = watch,
                 .spinning = reporting.access || staged},
        .plan = request->plan,
        .stages = {.tree = &supervisor.tree,
                   .image = image,
                   .part_of = staged_part,
                   .remark = request->remark},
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
        report_violation(&supervisor);
        *outcome = (struct outcome){.status = STATUS_VIOLATION};
    }
    stack_samples_done(&supervisor.samples);
    stages_done(&supervisor.stages);
    return ran ?: supervisor.failure;
}
