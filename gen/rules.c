#include "gen/rules.h"

bool rules_allow_some(const struct profile *profile,
                      const struct pattern *pattern)
{
    array_each(rule, &profile->rules) {
        if (rule->origin != ORIGIN_RUNTIME && action_permits(rule->action) &&
            pattern_overlaps(&rule->pattern, pattern)) {
            return true;
        }
    }
    return false;
}

static bool is_redundant(const struct profile *profile,
                         const struct pattern *pattern, uint32_t action)
{
    array_each(rule, &profile->rules) {
        if (rule->action == profile->default_action) {
            continue;
        }
        if (action_permits(action)
                ? action_permits(rule->action) &&
                      pattern_covers(&rule->pattern, pattern)
                : pattern_overlaps(&rule->pattern, pattern) &&
                      (rule->action != action ||
                       pattern_covers(&rule->pattern, pattern))) {
            return true;
        }
    }
    return false;
}

static bool gives_way(const struct rule *rule, const struct pattern *pattern,
                      uint32_t action)
{
    return pattern_same_syscall(&rule->pattern, pattern) &&
           (!pattern_is_conditional(pattern) ||
            (rule->action != action &&
             pattern_overlaps(&rule->pattern, pattern)));
}

void rules_add(struct profile *profile, const struct pattern *pattern,
               uint32_t action, enum origin origin, const char *comment)
{
    if (action == profile->default_action ||
        (pattern->syscall && !profile_can_name(profile, pattern->syscall)) ||
        is_redundant(profile, pattern, action)) {
        return;
    }
    for (size_t i = profile->rules.count; i-- > 0;) {
        struct rule *rule = &profile->rules.items[i];

        if (rule->action == profile->default_action ||
            !gives_way(rule, pattern, action)) {
            continue;
        }
        if (origin == ORIGIN_RUNTIME && rule->origin != ORIGIN_RUNTIME) {
            rule->snug_only = true;
        } else {
            profile_remove(profile, i);
        }
    }
    profile_add(profile, pattern, action, origin, comment);
}
