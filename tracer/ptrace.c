#include "tracer/ptrace.h"

#include "core/process/proc.h"
#include "core/process/registers.h"
#include "tracer/ptrace_call.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void on_exec(struct tree *tree, struct task *executed);

/* A parent that is killed as it forks never reports its child. But the child
 * has not run yet, so its program is the parent's. */
static bool is_orphan_selected(struct ptracer *ptracer, pid_t orphan)
{
    AUTO_FREE char *path = proc_link(orphan, "exe") ?: proc_name(orphan);
    bool selected = word_set_has(&ptracer->selected, path);

    if (selected != word_set_has(&ptracer->passed_over, path)) {
        return selected;
    }
    recorder_say_once(ptracer->recorder,
                      "%s was killed as it forked, and its child counts as "
                      "part of %s though it may not be",
                      path, ptracer->recorder->request->only);
    return true;
}

static void on_birth(struct tree *tree, struct task *born,
                     const struct task *known_parent)
{
    struct ptracer *ptracer = (struct ptracer *)tree;
    const struct recorder *recorder = ptracer->recorder;
    const struct traced_task *parent = (const struct traced_task *)known_parent;
    struct traced_task *task = (struct traced_task *)born;

    if (parent) {
        task->recording = parent->recording;
        task->program = parent->program;
        born->stepping = known_parent->stepping;
    } else {
        task->recording =
            recorder->workload->programs.count > 0 &&
            (!recorder->request->only || is_orphan_selected(ptracer, born->id));
        born->stepping = ptracer->foreign_filter;
    }
    if (!parent && !recorder->request->command) {
        on_exec(tree, born);
    }
}

static char *read_exec_path(struct recorder *recorder, pid_t task)
{
    enum abi abi = registers_abi(task);
    /* In this order, a task that dies meanwhile loses its name as well. */
    AUTO_FREE char *directory = proc_link(task, "cwd");
    AUTO_FREE char *name =
        proc_exec_name(task, abi < ABI_COUNT && abis[abi].narrow);

    return recorder_exec_path(recorder, directory, name);
}

static void note_lost_privilege(struct recorder *recorder, pid_t task,
                                const char *link, const char *program)
{
    struct stat file;

    if (stat(link, &file) == 0 &&
        (((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
         ((file.st_mode & S_ISGID) && file.st_gid != getegid())) &&
        (geteuid() != 0 || proc_status(task, "NoNewPrivs", 10, 0))) {
        recorder_say_once(recorder,
                          "%s is setuid or setgid, and does not gain its "
                          "privilege here, nor under snug run",
                          program);
    }
}

static void on_exec(struct tree *tree, struct task *executed)
{
    struct ptracer *ptracer = (struct ptracer *)tree;
    struct traced_task *task = (struct traced_task *)executed;
    struct recorder *recorder = ptracer->recorder;
    AUTO_FREE char *link = string_format("/proc/%d/exe", executed->id);
    AUTO_FREE char *path =
        proc_link(executed->id, "exe") ?: proc_name(executed->id);

    const struct trace_request *request = recorder->request;
    AUTO_FREE char *given = request->only || request->access
                                ? read_exec_path(recorder, executed->id)
                                : NULL;

    note_lost_privilege(recorder, executed->id, link, path);
    if (task->recording || recorder_selects(recorder, path, given)) {
        AUTO_CLOSE int handle = open(link, O_PATH | O_CLOEXEC);

        task->recording = true;
        task->program = recorder_add_program(recorder, path, handle);
        recorder_note_exec(recorder, path, given);
    }
    if (request->only) {
        word_set_add(
            task->recording ? &ptracer->selected : &ptracer->passed_over, path);
    }
}

static void on_forgotten(struct tree *tree, struct task *task)
{
    ptrace_settle_deferred((struct ptracer *)tree, (struct traced_task *)task,
                           false);
}

static int trace_command(struct ptracer *ptracer, struct outcome *ret_outcome,
                         struct error *error)
{
    const struct trace_request *request = ptracer->recorder->request;
    struct launch_plan plan = recorder_plan(request);
    AUTO_CHECK check = {.policy = request->policy,
                        .refusals = request->refusals,
                        .refused = request->refused,
                        .violations = request->violations,
                        .access = request->access};
    AUTO_FILTER filter = {0};

    if (request->policy) {
        TRY(check_compile(&check, request->only, &filter, error));
    } else {
        filter_emit(&filter, BPF_RET, PTRACE_STOP_ACTION);
    }
    plan.filter = ptracer->filtering ? &filter : NULL;
    ptracer->check = request->policy ? &check : NULL;
    int result = tree_run(&ptracer->tree, &plan, ret_outcome, error);
    word_set_done(&ptracer->selected);
    word_set_done(&ptracer->passed_over);
    if (TAKE(ptracer->check, NULL)) {
        check_finish(&check);
    }
    if (ptracer->tree.forbidden) {
        error_advise(error,
                     "run snug outside any debugger or tracer, where "
                     "ptrace is permitted%s",
                     request->policy ? "" : ", or use --backend ebpf");
    }
    return result;
}

int ptrace_trace(struct recorder *recorder, struct outcome *ret_outcome,
                 struct error *error)
{
    static const struct tree_hooks hooks = {
        .task_size = sizeof(struct traced_task),
        .born = on_birth,
        .executed = on_exec,
        .called = ptrace_on_call,
        .forgotten = on_forgotten,
    };
    /* Inside another filter, such as a container's, every task must step. So
     * must one that was running already, since a filter cannot be removed. */
    const struct trace_request *request = recorder->request;
    bool filtering = request->command && prctl(PR_GET_SECCOMP) == 0;
    struct ptracer ptracer = {
        .tree = {.hooks = &hooks,
                 .relay.options = recorder->request->relay,
                 .spinning = true},
        .recorder = recorder,
        .filtering = filtering,
        .foreign_filter = !filtering};

    recorder_name_backend(recorder, BACKEND_PTRACE);
    if (request->command) {
        return trace_command(&ptracer, ret_outcome, error);
    }
    TRY(tree_attach(&ptracer.tree, request->pid, error));
    *ret_outcome = (struct outcome){0};
    return 0;
}
