#include "core/profile/edit.h"

#include "core/profile/policy.h"
#include "core/syscall/describe.h"
#include "core/syscall/region.h"

#include <sys/socket.h>
#include <sys/syscall.h>

bool profile_allows_some(const struct profile *profile,
                         const struct pattern *pattern)
{
    const position_list *kin = syscall_index_find(&profile->index, pattern);

    array_each(position, kin) {
        const struct rule *rule = &profile->rules.items[*position];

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
    const position_list *kin = syscall_index_find(&profile->index, pattern);

    array_each(position, kin) {
        const struct rule *rule = &profile->rules.items[*position];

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
    return !pattern_is_conditional(pattern) ||
           (rule->action != action &&
            pattern_overlaps(&rule->pattern, pattern));
}

void profile_merge(struct profile *profile, const struct pattern *pattern,
                   uint32_t action, enum origin origin, const char *comment)
{
    const position_list *kin = syscall_index_find(&profile->index, pattern);

    if (action == profile->default_action ||
        (pattern->syscall && !profile_can_name(profile, pattern->syscall)) ||
        is_redundant(profile, pattern, action)) {
        return;
    }
    for (size_t i = kin->count; i-- > 0;) {
        struct rule *rule = &profile->rules.items[kin->items[i]];

        if (rule->action == profile->default_action ||
            !gives_way(rule, pattern, action)) {
            continue;
        }
        if (origin == ORIGIN_RUNTIME && rule->origin != ORIGIN_RUNTIME) {
            rule->snug_only = true;
        } else {
            profile_remove(profile, kin->items[i]);
        }
    }
    profile_add(profile, pattern, action, origin, comment);
}

static int report_too_large(const struct pattern *pattern, struct error *error)
{
    AUTO_TEXT name = {0};

    describe_name(pattern->syscall, pattern->number, &name);
    error_describe(error, 0, "the rules for %s become too many for the kernel",
                   name.data);
    error_advise(error, "give it fewer or simpler conditions");
    return -E2BIG;
}

static int add_pieces(struct profile *profile, const struct rule *rule,
                      const pattern_list *pieces)
{
    array_each(piece, pieces) {
        profile_add(profile, piece, rule->action, rule->origin, rule->comment)
            ->snug_only = rule->snug_only;
    }
    return profile->rules.count > PROFILE_RULE_LIMIT ? -E2BIG : 0;
}

static int flatten_clause(const struct clause *first,
                          const struct clause *clause, struct profile *flat)
{
    AUTO_ARRAY pattern_list pieces = {0};

    TRY(region_expand(&clause->rule->pattern, UINT64_MAX, &pieces));
    for (const struct clause *other = first; other && other < clause; other++) {
        if (other->action != clause->action) {
            TRY(region_subtract(&pieces, &other->rule->pattern, UINT64_MAX));
        }
    }
    return add_pieces(flat, clause->rule, &pieces);
}

int profile_flatten(const struct profile *profile, struct profile *flat,
                    struct error *error)
{
    AUTO_FREE bool *done =
        memory_zeroed(profile->rules.count + 1, sizeof *done);

    *flat = *profile;
    flat->rules.items = NULL;
    flat->rules.count = 0;
    flat->index = (struct syscall_index){0};
    flat->access = (struct access_rules){.enforced = profile->access.enforced};
    words_append(&flat->access.rules, &profile->access.rules);
    words_append(&flat->access.denied, &profile->access.denied);
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        struct profile there = *profile;
        AUTO_POLICY policy = {0};

        there.host = abis[abi].host;
        there.abis &= ABI_BIT(abi);
        TRY(policy_build(&there, VIEW_SNUG, &policy, error));
        array_each(clause, &policy.sections[abi].clauses) {
            const struct rule *rule = clause->rule;

            if (clause->pattern.syscall == rule->pattern.syscall &&
                !TAKE(done[rule - profile->rules.items], true) &&
                flatten_clause(
                    policy_clauses(&policy, abi, clause->number).items, clause,
                    flat) < 0) {
                return report_too_large(&rule->pattern, error);
            }
        }
    }
    /* These change no verdict, but record what the user denied. */
    array_each(rule, &profile->rules) {
        if (rule->snug_only && rule->action == profile->default_action &&
            flatten_clause(NULL, &(struct clause){.rule = rule}, flat) < 0) {
            return report_too_large(&rule->pattern, error);
        }
    }
    return 0;
}

int profile_carve(struct profile *profile, const struct pattern *pattern,
                  bool permitting, struct error *error)
{
    const position_list *kin = syscall_index_find(&profile->index, pattern);

    for (size_t i = kin->count; i-- > 0;) {
        struct rule rule = profile->rules.items[kin->items[i]];
        AUTO_ARRAY pattern_list pieces = {0};

        if (action_permits(rule.action) != permitting ||
            !pattern_overlaps(&rule.pattern, pattern)) {
            continue;
        }
        *array_push(&pieces) = rule.pattern;
        if (region_subtract(&pieces, pattern, UINT64_MAX) < 0 ||
            add_pieces(profile, &rule, &pieces) < 0) {
            return report_too_large(pattern, error);
        }
        profile_remove(profile, kin->items[i]);
    }
    return 0;
}

void profile_excuse_probe(struct profile *profile)
{
    const struct pattern probe = pattern_of_call(
        &(struct call){ABI_NATIVE, SYS_socket, {AF_UNIX, SOCK_STREAM}});
    const struct pattern next = {.syscall = syscall_by_name("connect")};
    bool granted = false;

    array_each(rule, &profile->rules) {
        granted |= rule->origin == ORIGIN_USER &&
                   action_permits(rule->action) &&
                   pattern_overlaps(&rule->pattern, &probe);
    }
    if (granted && action_is_fatal(profile->default_action) &&
        profile->abis == ABI_BIT(profile->host)) {
        profile_merge(profile, &next, ACTION_ERRNO(EACCES), ORIGIN_MARGIN,
                      "libc may look for nscd, and copes without it");
    }
}

static bool rests_on_high_half(const struct pattern *pattern)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &pattern->conditions[i];

        if (condition->mask > UINT32_MAX &&
            (condition->value > UINT32_MAX || !(uint32_t)condition->mask)) {
            return true;
        }
    }
    return false;
}

void profile_drop_wide_masks(struct profile *profile, notify_fn *warn)
{
    AUTO_WORDS names = {0};
    AUTO_TEXT list = {0};

    for (size_t i = profile->rules.count;
         profile->abis != ABI_BIT(profile->host) && i-- > 0;) {
        const struct rule *rule = &profile->rules.items[i];

        if (action_permits(rule->action) &&
            rests_on_high_half(&rule->pattern)) {
            words_add(&names, rule->pattern.syscall->name);
            profile_remove(profile, i);
        }
    }
    if (names.count) {
        words_join(&names, names.count, &list);
        warn("beside a 32-bit ABI, grants that rest on an argument's high half "
             "are lost: %s",
             list.data);
    }
}
