#include "tracer/ptrace/ptrace.h"

#include "process/proc.h"
#include "process/registers.h"
#include "tracer/ptrace/call.h"
#include "tracer/workload.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_exec_path(struct recorder *recorder, pid_t task)
{
    enum abi abi = registers_abi(task);
    /* Read the directory first. If the task dies in between, the name is then
     * missing too, and is never resolved without its directory. */
    AUTO_FREE char *directory = proc_link(task, "cwd");
    AUTO_FREE char *name =
        proc_exec_name(task, abi < ABI_COUNT && abis[abi].compat);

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
        AUTO_CLOSE int path_fd = open(link, O_PATH | O_CLOEXEC);

        ready_note_exec(ptracer, task);
        task->recording = true;
        task->program = recorder_add_program(recorder, path, path_fd);
        recorder_note_exec(recorder, path, given);
        ptrace_judge_uses(ptracer, executed, NULL);
        seal_note_exec(ptracer, task);
    }
    if (request->only) {
        strset_add(task->recording ? &ptracer->selected : &ptracer->passed_over,
                   path);
    }
}

/* Decides --only for a child whose parent was killed as it forked, and so is
 * unknown. The child has not run yet, so it has the parent's executable, and
 * earlier decisions about that file apply. */
static bool is_orphan_selected(struct ptracer *ptracer, pid_t orphan)
{
    AUTO_FREE char *path = proc_link(orphan, "exe") ?: proc_name(orphan);
    bool selected = strset_has(&ptracer->selected, path);

    if (selected != strset_has(&ptracer->passed_over, path)) {
        return selected;
    }
    recorder_say_once(ptracer->recorder,
                      "%s was killed as it forked, and its child counts as "
                      "part of %s though it may not be",
                      path, ptracer->recorder->request->only);
    return true;
}

static void on_new_task(struct tree *tree, struct task *born,
                        struct task *known_parent)
{
    struct ptracer *ptracer = (struct ptracer *)tree;
    const struct recorder *recorder = ptracer->recorder;
    struct traced_task *parent = (struct traced_task *)known_parent;
    struct traced_task *task = (struct traced_task *)born;

    if (parent) {
        task->recording = parent->recording;
        task->program = parent->program;
    } else {
        task->recording =
            recorder->workload->programs.count > 0 &&
            (!recorder->request->only || is_orphan_selected(ptracer, born->id));
    }
    seal_adopt(ptracer, task, parent);
    ready_adopt(ptracer, task, parent);
    if (!parent && !recorder->request->command) {
        on_exec(tree, born);
        recorder_add_mapped(ptracer->recorder, born->id);
    }
}

static void on_forgotten(struct tree *tree, struct task *task)
{
    ptrace_settle_deferred((struct ptracer *)tree, (struct traced_task *)task,
                           false);
    seal_forget((struct ptracer *)tree, (struct traced_task *)task);
}

static int trace_command(struct ptracer *ptracer, struct outcome *ret_outcome,
                         struct error *error)
{
    const struct trace_request *request = ptracer->recorder->request;
    AUTO_LAUNCH launch = {0};
    AUTO_CHECK check = {.plan = request->plan,
                        .refused = request->refused,
                        .violations = request->violations,
                        .events = request->events};
    AUTO_FILTER filter = {0};

    if (request->plan) {
        TRY(check_compile(request->plan, request->only, &filter, error));
    } else if (ptracer->sealer.after) {
        TRY(filters_compile_first(&filter, error));
    } else {
        filter_emit(&filter, BPF_RET, PTRACE_STOP_ACTION);
    }
    TRY(workload_launch(&launch, request->command, request->user,
                        ptracer->filtering ? &filter : NULL, error));
    ptracer->check = request->plan ? &check : NULL;
    int result = tree_run(&ptracer->tree, &launch, ret_outcome, error);
    sealer_done(&ptracer->sealer);
    strset_done(&ptracer->selected);
    strset_done(&ptracer->passed_over);
    if (TAKE(ptracer->check, NULL)) {
        check_finish(&check);
    }
    if (ptracer->tree.forbidden) {
        error_advise(error,
                     "run snug outside any debugger or tracer, where "
                     "ptrace is permitted%s",
                     request->plan ? "" : ", or use --backend ebpf");
    }
    return result;
}

int ptrace_trace(struct recorder *recorder, struct outcome *ret_outcome,
                 struct error *error)
{
    static const struct tree_hooks hooks = {
        .task_size = sizeof(struct traced_task),
        .born = on_new_task,
        .executed = on_exec,
        .called = ptrace_on_call,
        .signalled = ready_note_signal,
        .forgotten = on_forgotten,
    };
    /* Two cases rule out snug's own filters, and need PTRACE_SYSCALL
     * throughout. Another filter, such as a container's, can refuse a call
     * before snug sees it. And a process that snug attaches to could never be
     * rid of a filter. */
    const struct trace_request *request = recorder->request;
    bool filtering = request->command && prctl(PR_GET_SECCOMP) == 0;
    struct ptracer ptracer = {
        .tree = {.hooks = &hooks, .options = request->job, .spinning = true},
        .recorder = recorder,
        .sealer = {.after = filtering ? request->seal_after : 0},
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
