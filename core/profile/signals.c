#include "core/profile/signals.h"

#include "core/syscall/notation.h"

static bool grants_signal(const struct rule *rule)
{
    const struct syscall *syscall = rule->pattern.syscall;

    return syscall_filtered_count(syscall) &&
           syscall->filtered[0].names == &signals &&
           action_permits(rule->action);
}

static bool has_margin_signals(const struct profile *profile)
{
    array_each(rule, &profile->rules) {
        if (rule->origin == ORIGIN_MARGIN && grants_signal(rule)) {
            return true;
        }
    }
    return false;
}

/* A tool that was seen to signal a process may need to reach outside. One
 * that only signals threads, or only may because of the margin, does not. */
static const struct rule *find_outward_rule(const struct profile *profile)
{
    array_each(rule, &profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;
        bool to_thread =
            syscall_is(syscall, "tgkill") || syscall_is(syscall, "tkill");

        if (grants_signal(rule) &&
            (rule->origin == ORIGIN_USER ||
             (rule->origin == ORIGIN_OBSERVED && !to_thread))) {
            return rule;
        }
    }
    return NULL;
}

bool profile_scopes_signals(const struct profile *profile)
{
    return has_margin_signals(profile) && !find_outward_rule(profile);
}

void profile_warn_of_signals(const struct profile *profile, notify_fn *warn)
{
    const struct rule *outward = find_outward_rule(profile);
    AUTO_TEXT call = {0};

    if (outward && has_margin_signals(profile)) {
        notation_format(&outward->pattern, &call);
        warn("the profile allows %s, so its signals, the margin's too, can "
             "reach any process of the user; snug run --ephemeral keeps them "
             "inside",
             call.data);
    }
}
