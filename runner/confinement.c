#include "runner/confinement.h"

#include "core/filter/compile.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Linux 6.12, and so in few distributions' headers. */
enum {
    LANDLOCK_SCOPING_ABI = 6,
    LANDLOCK_ASK_VERSION = 1,
    LANDLOCK_SIGNAL_SCOPE = 2,
};

struct landlock_ruleset {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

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

static int scope_signals(struct error *error)
{
    const struct landlock_ruleset scope = {.scopes = LANDLOCK_SIGNAL_SCOPE};

    if (syscall(SYS_landlock_create_ruleset, NULL, 0L, LANDLOCK_ASK_VERSION) <
        LANDLOCK_SCOPING_ABI) {
        return 0;
    }
    AUTO_CLOSE int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &scope, sizeof scope, 0L);
    if (ruleset < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
        syscall(SYS_landlock_restrict_self, ruleset, 0L) < 0) {
        return error_system(error, "cannot keep signals inside the tree");
    }
    return 0;
}

static int prepare(void *context, struct error *error)
{
    const struct confinement *confinement = context;

    if (confinement->supervised) {
        TRY(drop_ptrace_capability(error));
    }
    return confinement->scope_signals ? scope_signals(error) : 0;
}

static bool sends_signal(const struct syscall *syscall)
{
    return syscall_filtered_count(syscall) &&
           syscall->filtered[0].names == &signals;
}

/* A tool that was seen to signal a process may need to reach outside. One
 * that only signals threads, or only may because of the margin, does not. */
static bool should_scope_signals(const struct profile *profile)
{
    bool margin = false;

    array_each(rule, &profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;
        bool to_thread =
            syscall_is(syscall, "tgkill") || syscall_is(syscall, "tkill");

        if (!sends_signal(syscall) || !action_permits(rule->action)) {
            continue;
        }
        if (rule->origin == ORIGIN_USER ||
            (rule->origin == ORIGIN_OBSERVED && !to_thread)) {
            return false;
        }
        margin |= rule->origin == ORIGIN_MARGIN;
    }
    return margin;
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

int confinement_plan(const struct run_request *request,
                     struct confinement *confinement,
                     struct launch_plan *ret_plan, struct error *error)
{
    int result =
        policy_build_native(request->profile, &confinement->policy, error);

    if (result == 0) {
        result =
            filter_compile(&confinement->policy, &confinement->filter, error);
    }
    if (result < 0) {
        error_prefix(error, "%s", request->profile_name);
        return result;
    }
    TRY(check_kernel(error));
    confinement->filter.flags = request->profile->filter_flags;
    confinement->scope_signals = should_scope_signals(request->profile);
    *ret_plan = (struct launch_plan){.command = request->command,
                                     .filter = &confinement->filter,
                                     .prepare = prepare,
                                     .context = confinement};
    return 0;
}

void confinement_done(struct confinement *confinement)
{
    policy_done(&confinement->policy);
    filter_done(&confinement->filter);
}
