#include "lib/profile/profile.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

const char *const origin_names[ORIGIN_COUNT] = {
    [ORIGIN_OBSERVED] = "observed", [ORIGIN_EVENT] = "event",
    [ORIGIN_USER] = "user",         [ORIGIN_MARGIN] = "margin",
    [ORIGIN_RUNTIME] = "runtime",
};

struct profile profile_copy_settings(const struct profile *profile)
{
    struct profile copy = {.machine = profile->machine,
                           .abis = profile->abis,
                           .default_action = profile->default_action,
                           .filter_flags = profile->filter_flags,
                           .newest_known = profile->newest_known,
                           .own_ids = profile->own_ids,
                           .options = profile->options,
                           .access.enforced = profile->access.enforced,
                           .access.limits_hosts = profile->access.limits_hosts};

    access_set_append(&copy.access.rules, &profile->access.rules);
    access_set_append(&copy.access.denied, &profile->access.denied);
    access_set_append(&copy.access.from_events, &profile->access.from_events);
    access_set_append(&copy.access.exceptions, &profile->access.exceptions);
    access_set_append(&copy.access.hosts, &profile->access.hosts);
    settings_override(&copy.settings, &profile->settings);
    return copy;
}

struct profile *profile_add_stage(struct profile *profile)
{
    profile->serving = memory_zeroed(1, sizeof *profile->serving);
    *profile->serving = profile_copy_settings(profile);
    return profile->serving;
}

void profile_drop_stage(struct profile *profile)
{
    if (profile->serving) {
        profile_done(profile->serving);
        free(TAKE(profile->serving, NULL));
    }
}

void profile_done(struct profile *profile)
{
    profile_drop_stage(profile);
    array_each(rule, &profile->rules) {
        free((char *)rule->comment);
    }
    array_each(unknown, &profile->unknown) {
        free((char *)unknown->rule.comment);
        free(unknown->name);
        free(unknown->location);
    }
    free(profile->rules.items);
    free(profile->unknown.items);
    free(profile->runtime_grants.items);
    syscall_index_done(&profile->index);
    access_set_done(&profile->access.rules);
    access_set_done(&profile->access.denied);
    access_set_done(&profile->access.from_events);
    access_set_done(&profile->access.exceptions);
    access_set_done(&profile->access.hosts);
    settings_done(&profile->settings);
    *profile = (struct profile){0};
}

static struct rule copy_rule(const struct rule *rule)
{
    struct rule copy = *rule;

    copy.comment = string_copy(rule->comment);
    return copy;
}

struct rule *profile_add_rule(struct profile *profile, const struct rule *rule)
{
    /* The rule may lie in the array that is about to move. */
    struct rule copy = copy_rule(rule);
    struct rule *added = array_push(&profile->rules);

    /* Engines take only names. */
    copy.snug_only |= !copy.pattern.syscall;
    *added = copy;
    syscall_index_add(&profile->index, &copy.pattern, profile->rules.count - 1);
    return added;
}

struct rule *profile_add(struct profile *profile, const struct pattern *pattern,
                         uint32_t action, enum origin origin,
                         const char *comment)
{
    return profile_add_rule(
        profile, &(struct rule){*pattern, action, origin, .comment = comment});
}

void profile_add_unknown(struct profile *profile, const struct rule *rule,
                         const char *name, const char *location)
{
    *array_push(&profile->unknown) = (struct unknown_rule){
        copy_rule(rule), string_copy(name), string_copy(location)};
}

void profile_remove(struct profile *profile, size_t position)
{
    struct rule *rule = &profile->rules.items[position];
    size_t last = --profile->rules.count;

    free((char *)rule->comment);
    syscall_index_remove(&profile->index, &rule->pattern, position);
    if (position != last) {
        *rule = profile->rules.items[last];
        syscall_index_move(&profile->index, &rule->pattern, last, position);
    }
}

bool profile_can_name(const struct profile *profile,
                      const struct syscall *syscall)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if ((profile->abis & ABI_BIT(abi)) &&
            syscall->numbers[abi] != SYSCALL_ABSENT) {
            return true;
        }
    }
    return false;
}

bool profile_allows_some(const struct profile *profile,
                         const struct pattern *pattern)
{
    const position_list *positions =
        syscall_index_find(&profile->index, pattern);

    array_each(position, positions) {
        const struct rule *rule = &profile->rules.items[*position];

        if (rule->origin != ORIGIN_RUNTIME && action_permits(rule->action) &&
            !selector_is_set(&rule->selector) &&
            pattern_overlaps(&rule->pattern, pattern)) {
            return true;
        }
    }
    return false;
}

const char *const own_id_calls[2] = {"setuid", "setgid"};

bool profile_admits_own_id(const struct profile *profile, const char *name)
{
    const struct pattern whole = {.syscall = syscall_by_name(name)};

    array_each(position, syscall_index_find(&profile->index, &whole)) {
        if (profile->rules.items[*position].origin != ORIGIN_RUNTIME) {
            return false;
        }
    }
    return profile->own_ids;
}

void profile_refuse_nscd_connect(struct profile *profile)
{
    const struct pattern probe = pattern_of_call(
        &(struct call){ABI_NATIVE, SYS_socket, {AF_UNIX, SOCK_STREAM}});
    const struct pattern connecting = {.syscall = syscall_by_name("connect")};
    bool granted = false;
    bool decided = false;

    array_each(rule, &profile->rules) {
        granted |= rule->origin == ORIGIN_USER &&
                   action_permits(rule->action) &&
                   pattern_overlaps(&rule->pattern, &probe);
        decided |= rule->pattern.syscall == connecting.syscall &&
                   rule->origin != ORIGIN_RUNTIME &&
                   rule->action != profile->default_action;
    }
    if (granted && !decided && action_is_fatal(profile->default_action) &&
        profile->abis == ABI_BIT(profile->machine)) {
        profile_add(profile, &connecting, ACTION_ERRNO(EACCES), ORIGIN_MARGIN,
                    "libc may look for nscd, and copes without it");
    }
}

struct gen_options profile_find_options(const struct profile *profile)
{
    bool has[ORIGIN_COUNT] = {0};
    AUTO_STRBUF recorded = {0};

    array_each(rule, &profile->rules) {
        has[rule->origin] = true;
    }
    gen_options_format(&profile->options, &recorded);
    if (recorded.length || !has[ORIGIN_OBSERVED]) {
        return profile->options;
    }
    return (struct gen_options){.fit.exact = !has[ORIGIN_MARGIN],
                                .runtime = has[ORIGIN_RUNTIME] ? RUNTIME_ANY
                                                               : RUNTIME_NONE};
}

bool rules_overlap(const struct rule *a, const struct rule *b)
{
    return selector_overlaps(&a->selector, &b->selector) &&
           pattern_overlaps(&a->pattern, &b->pattern);
}

static bool stands_alone(const struct rule *rule)
{
    return !rule->pattern.syscall || pattern_is_conditional(&rule->pattern);
}

static int compare_comments(const struct rule *a, const struct rule *b)
{
    return strcmp(a->comment ?: "", b->comment ?: "");
}

static int compare_entries(const struct rule *a, const struct rule *b)
{
    return ORDER(a->snug_only, b->snug_only)
               ?: ORDER(a->origin, b->origin)
               ?: selector_compare(&a->selector, &b->selector) ?: ORDER(b->action, a->action)
               ?: ORDER(stands_alone(a), stands_alone(b))
               ?: (stands_alone(a) ? 0 : compare_comments(a, b));
}

static int compare_rules(const void *first, const void *second)
{
    const struct rule *a = first;
    const struct rule *b = second;

    return compare_entries(a, b)
               ?: pattern_compare(&a->pattern, &b->pattern)
               ?: compare_comments(a, b);
}

void profile_sort(struct profile *profile)
{
    array_sort(&profile->rules, compare_rules);
    syscall_index_done(&profile->index);
    for (size_t i = 0; i < profile->rules.count; i++) {
        syscall_index_add(&profile->index, &profile->rules.items[i].pattern, i);
    }
}

bool rules_share_entry(const struct rule *a, const struct rule *b)
{
    return !stands_alone(a) && compare_entries(a, b) == 0;
}
