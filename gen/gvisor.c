#include "gen/gvisor.h"

static bool allows(const struct profile *profile, const char *name)
{
    return profile_allows_some(
        profile, &(struct pattern){.syscall = syscall_by_name(name)});
}

/* Older versions refuse to start with KILL_PROCESS, and their KILL leaves the
 * other threads running. TRAP ends the whole process. */
static uint32_t adapt_action(uint32_t action)
{
    return action_is_fatal(action) ? SECCOMP_RET_TRAP : action;
}

int gvisor_adapt(struct profile *profile, notify_fn *warn, struct error *error)
{
    if (profile->default_action == SECCOMP_RET_LOG) {
        error_describe(error, 0, "gVisor cannot log a call");
        error_advise(error, "use --on-violation kill or errno");
        return -EINVAL;
    }
    if (action_is_fatal(profile->default_action)) {
        warn("for gVisor a violation raises SIGSYS; the call never executes, "
             "but a tool that handles that signal lives on");
    }
    profile->default_action = adapt_action(profile->default_action);
    array_each(rule, &profile->rules) {
        rule->action = adapt_action(rule->action);
    }
    warn("gVisor ignores the profile without runsc --oci-seccomp, and refuses "
         "every call with EPERM, whatever its errno");
    if (allows(profile, "clone")) {
        warn("threads need clone3 under gVisor, so there the rules on clone's "
             "flags do not hold");
    }
    if (allows(profile, "pselect6")) {
        warn("older gVisor names pselect6 \"pselect\"; for it, add that name");
    }
    return 0;
}
