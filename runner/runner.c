#include "runner/runner.h"

#include "lib/util/library.h"
#include "process/environment.h"
#include "process/job.h"
#include "process/unwind.h"
#include "runner/exec_advice.h"
#include "runner/landlock.h"
#include "runner/mounts.h"
#include "runner/relay/relay.h"
#include "runner/sandbox.h"
#include "runner/supervisor.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With it, a tool that runs as root could write to the memory of its
 * supervisor, or of any other process that is not confined. */
static int drop_ptrace_capability(struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    const uint32_t bit = CAP_TO_MASK(CAP_SYS_PTRACE);

    if (syscall(SYS_capget, &header, sets) < 0) {
        return error_system(error, "cannot read capabilities");
    }
    if (!(sets[0].permitted & bit)) {
        return 0;
    }
    /* no_new_privs keeps exec from giving it back. */
    sets[0].effective &= ~bit;
    sets[0].permitted &= ~bit;
    sets[0].inheritable &= ~bit;
    if (syscall(SYS_capset, &header, sets) < 0) {
        return error_system(error, "cannot drop CAP_SYS_PTRACE");
    }
    return 0;
}

/* Every step from the fork to the exec. It returns only with a failure, and
 * then the command has not started. */
static int LOADS_FILTER confine_and_exec(const struct run_request *request,
                                         const struct sandbox *sandbox,
                                         const struct filter *filter,
                                         struct exec *exec)
{
    const struct plan *plan = request->plan;
    const struct filter *bypass = &plan->filters[FILTER_BYPASS].program;
    struct error *error = &exec->failure->error;

    /* First, since Landlock forbids mounting, and its rules must bind to the
     * sandbox's files. */
    if (plan->sandboxed) {
        TRY(sandbox_enter(sandbox, error));
    }
    TRY(drop_ptrace_capability(error));
    TRY(filter_set_no_new_privs(error));
    /* Without any Landlock, only --best-effort gets this far. */
    if (plan->limits_access && plan->host.landlock_abi) {
        TRY(landlock_limit_access(plan, request->notify, error));
    }
    if (plan->hides_sockets) {
        TRY(landlock_hide_sockets(plan, error));
    }
    if (plan->scopes_signals) {
        TRY(landlock_scope_signals(plan, error));
    }
    if (bypass->code.count) {
        TRY(filter_load(bypass, error));
    }
    /* After Landlock, whose rules take $HOME as the caller has it. */
    environment_apply(&plan->settings);
    /* After the fork, so that the supervisor never holds the key. */
    TRY(exec_prepare(exec, filter));
    if (request->supervised) {
        job_restore_signals();
    }
    /* Last, so that the profile need not allow any of the steps above. */
    TRY(filter_load(&exec->filter, error));
    exec_command(exec);
}

/* Without any host, the relay would serve only to report lookups. */
static int supervise(const struct run_request *request,
                     const struct sandbox *sandbox,
                     const struct stage_image *image, struct launch *launch,
                     struct outcome *outcome, struct error *error)
{
    const struct plan *plan = request->plan;
    CLEANUP(relay_stop)
    struct relay relay = {.log = request->log, .notify = request->remark};
    struct tree_watch watch = {0};

    if (plan->hosts.count || (plan->limits_hosts && plan->reporting.access)) {
        TRY(library_load(LIBRARY_RESOLV, error));
        TRY(relay_start(&relay, sandbox, launch->pid, error));
        watch = (struct tree_watch){relay.channel, relay_read, &relay};
    }
    TRY(supervisor_run(request, image, launch, watch, outcome, error));
    /* Whoever killed the command does not want to wait for it. */
    if (!outcome->signal && !request->limits->cause) {
        relay_drain(&relay);
    }
    return 0;
}

static int run_in_child(const struct run_request *request,
                        const struct sandbox *sandbox, struct outcome *outcome,
                        struct error *error)
{
    const struct plan *plan = request->plan;
    AUTO_STAGE_IMAGE image = {0};
    AUTO_LAUNCH launch = {0};

    TRY(plan->serving ? stage_image_prepare(&image, plan, error) : 0);
    int status = launch_fork(&launch, sandbox->namespaces, error);
    if (status < 0 && launch.pid < 0 && sandbox->namespaces) {
        error_advise(error, "%s", namespace_advice);
    }
    TRY(status);
    if (launch.pid == 0) {
        struct exec exec = {.argv = request->argv, .failure = launch.failure};

        confine_and_exec(request, sandbox,
                         plan->serving ? &image.first
                                       : &plan->filters[FILTER_PROFILE].program,
                         &exec);
        launch_exit(&launch);
    }
    status = supervise(request, sandbox, &image, &launch, outcome, error);
    if (status < 0 && launch.failure->cause == EACCES) {
        AUTO_FREE char *advice =
            exec_advice_find(request->plan, *request->argv);

        error_advise(error, "%s", advice ?: "");
    }
    return status;
}

static int run_in_place(const struct run_request *request,
                        const struct sandbox *sandbox, struct outcome *outcome,
                        struct error *error)
{
    /* Once the filter is loaded it is too late to find out. */
    AUTO_FREE char *advice = exec_advice_find(request->plan, *request->argv);
    struct exec_failure failure = {.status = STATUS_FAILED};
    AUTO_EXEC exec = {.argv = request->argv,
                      .failure = &failure,
                      .prints_failure = true,
                      .advice = advice};
    int status = confine_and_exec(
        request, sandbox, &request->plan->filters[FILTER_PROFILE].program,
        &exec);

    outcome->status = failure.status;
    *error = failure.error;
    return status;
}

/* gVisor takes the filter, but then kills only the offending thread. */
static int check_kernel(struct error *error)
{
    const uint32_t action = SECCOMP_RET_KILL_PROCESS;

    if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0L, &action) == 0) {
        return 0;
    }
    error_describe(error, errno, "seccomp cannot kill a whole process here");
    error_advise(
        error, "snug needs a real Linux kernel that lets it call seccomp; for "
               "gVisor, give runsc a profile from snug gen --runtime gvisor");
    return -ENOSYS;
}

static void warn_of_old_kernel(const struct plan *plan, notify_fn *notify)
{
    array_each(feature, &plan->dropped) {
        notify(
            "warning: this kernel cannot limit %s, so those rules are dropped",
            *feature);
    }
    if (plan->exposes_sockets) {
        notify("warning: this kernel cannot hide Unix sockets outside "
               "/run and /tmp from the sandbox (Linux 7.1)");
    }
}

static void warn_if_unreported(const struct run_request *request)
{
    const struct plan *plan = request->plan;

    if (plan->errnos_unreported &&
        action_is_errno(plan->on_violation
                            ?: plan_policy(plan)->default_action)) {
        request->log->unreported = plan->errnos_unreported;
        request->notify(
            "warning: events are off for denied calls, since %s, which "
            "could let one through; the kernel still denies them",
            plan->errnos_unreported);
    }
}

/* Root may change where the loader looks, as in /etc/ld.so.cache, and the
 * unwinder may read what the tool may not. */
static bool could_plant_library(const struct plan *plan)
{
    return geteuid() == 0 && (plan->limits_access || plan->sandbox.keep ||
                              plan->exceptions.count);
}

int runner_run(const struct run_request *request, struct outcome *outcome,
               struct error *error)
{
    AUTO_SANDBOX sandbox = {0};

    *outcome = (struct outcome){.status = STATUS_FAILED};
    TRY(check_kernel(error));
    TRY(plan_find_paths(request->plan, &sandbox.covers, error));
    warn_of_old_kernel(request->plan, request->notify);
    warn_if_unreported(request);
    if (request->plan->sandboxed) {
        TRY(sandbox_prepare(request->plan, request->notify, &sandbox, error));
    }
    if (request->plan->reporting.calls || request->plan->serving) {
        event_log_start(request->log, request->plan, false);
        request->log->names = sandbox.names;
    }
    /* Each event would otherwise load it anew. */
    if (request->supervised && (request->plan->reporting.calls ||
                                could_plant_library(request->plan))) {
        unwind_load_now();
    }
    return request->supervised
               ? run_in_child(request, &sandbox, outcome, error)
               : run_in_place(request, &sandbox, outcome, error);
}
