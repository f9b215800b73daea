#include "runner/confinement.h"

#include "core/filter/native.h"
#include "core/process/terminal.h"
#include "core/profile/signals.h"
#include "runner/exec_rules.h"
#include "runner/gaps.h"
#include "runner/landlock.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With it, a tool that runs as root could write to its supervisor's memory. */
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

static int prepare(void *context, struct error *error)
{
    const struct confinement *confinement = context;
    const struct run_request *request = confinement->request;
    struct landlock landlock = {.abi = confinement->landlock_abi};

    if (confinement->sandbox.wanted) {
        TRY(sandbox_enter(&confinement->sandbox, error));
    }
    if (confinement->supervised) {
        TRY(drop_ptrace_capability(error));
    }
    if (request->profile->access.enforced && landlock.abi) {
        TRY(landlock_apply(&landlock, &request->profile->access.rules,
                           request->notify, error));
    } else if (confinement->sandbox.wanted) {
        TRY(landlock_hide_sockets(&landlock, error));
    }
    /* Last, since its ruleset depends on whether files are limited. */
    if (confinement->scope_signals || confinement->sandbox.wanted) {
        TRY(landlock_scope_signals(&landlock, error));
    }
    if (confinement->gaps.code.count &&
        (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
         filter_load(&confinement->gaps) < 0)) {
        return error_system(error, "the kernel refused the seccomp filter");
    }
    return 0;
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

static int check_access(const struct run_request *request, struct error *error)
{
    const struct access_rules *access = &request->profile->access;
    AUTO_PLACES places = {0};

    if (!access->rules.count) {
        return 0;
    }
    if (!access->enforced) {
        error_describe(
            error, 0,
            "%s limits no files or ports, so %s would confine nothing",
            request->profile_name, access->rules.items[0]);
        error_advise(error, "trace with --access first");
        return -EINVAL;
    }
    places_find(&places, NULL);
    /* A sandbox has a temporary directory of its own. */
    if (request->sandbox.wanted) {
        free(TAKE(places.paths[VARIABLE_TMPDIR], NULL));
    }
    return access_check_places(&access->rules, &places, error);
}

int confinement_plan(const struct run_request *request,
                     struct confinement *confinement,
                     struct launch_plan *ret_plan, struct error *error)
{
    struct run_request settled = *request;

    TRY(filter_build_native(request->profile, request->profile_name,
                            &confinement->policy, &confinement->filter, error));
    TRY(check_kernel(error));
    TRY(check_access(request, error));
    confinement->request = request;
    confinement->landlock_abi = landlock_abi();
    /* Without scopes, kill(0) would reach the caller's group. A tool that
     * leaves that group loses the terminal, so with one the call is refused
     * instead. */
    settled.sandbox.own_group = request->sandbox.wanted &&
                                confinement->landlock_abi < LANDLOCK_SCOPES &&
                                !terminal_is_present();
    confinement->sandbox = settled.sandbox;
    TRY(gaps_close(&settled, &confinement->policy, confinement->landlock_abi,
                   &confinement->gaps, error));
    confinement->scope_signals = profile_scopes_signals(request->profile);
    if (request->profile->access.enforced && confinement->landlock_abi) {
        confinement->exec_advice = exec_rules_advise(
            &request->profile->access.rules, request->command[0]);
    }
    *ret_plan = (struct launch_plan){.command = request->command,
                                     .filter = &confinement->filter,
                                     .namespace_advice = sandbox_advice,
                                     .exec_advice = confinement->exec_advice,
                                     .prepare = prepare,
                                     .context = confinement};
    return request->sandbox.wanted
               ? sandbox_prepare(&confinement->sandbox, &ret_plan->namespaces,
                                 error)
               : 0;
}

void confinement_done(struct confinement *confinement)
{
    policy_done(&confinement->policy);
    filter_done(&confinement->filter);
    filter_done(&confinement->gaps);
    free(confinement->exec_advice);
}
