#include "lib/plan/signals.h"

static bool grants_signal(const struct rule *rule)
{
    return rule->pattern.syscall && rule->pattern.syscall->signals &&
           action_permits(rule->action);
}

/* A tool that was seen to signal a process may need to reach outside. One
 * that only signals threads, or only may because of the margin or an event,
 * does not. */
static const struct rule *find_outward(const struct profile *profile)
{
    array_each(rule, &profile->rules) {
        if (grants_signal(rule) &&
            (rule->origin == ORIGIN_USER ||
             (rule->origin == ORIGIN_OBSERVED &&
              rule->pattern.syscall->signals != SIGNALS_THREAD))) {
            return rule;
        }
    }
    return NULL;
}

bool signals_stay_inside(const struct profile *profile)
{
    array_each(rule, &profile->rules) {
        if ((rule->origin == ORIGIN_MARGIN || rule->origin == ORIGIN_EVENT) &&
            grants_signal(rule)) {
            return !find_outward(profile);
        }
    }
    return false;
}

const struct rule *signals_find_unscoped(const struct profile *profile)
{
    array_each(rule, &profile->rules) {
        if (rule->origin != ORIGIN_RUNTIME && grants_signal(rule)) {
            return signals_stay_inside(profile) ? NULL : find_outward(profile) ?: rule;
        }
    }
    return NULL;
}
