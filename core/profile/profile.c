#include "core/profile/profile.h"

#include <string.h>

const char *const origin_names[ORIGIN_COUNT] = {
    [ORIGIN_OBSERVED] = "observed",
    [ORIGIN_USER] = "user",
    [ORIGIN_MARGIN] = "margin",
    [ORIGIN_RUNTIME] = "runtime",
};

void profile_done(struct profile *profile)
{
    array_each(rule, &profile->rules) {
        free(rule->comment);
    }
    free(profile->rules.items);
    syscall_index_done(&profile->index);
    words_done(&profile->access.rules);
    words_done(&profile->access.denied);
    *profile = (struct profile){0};
}

struct rule *profile_add(struct profile *profile, const struct pattern *pattern,
                         uint32_t action, enum origin origin,
                         const char *comment)
{
    /* The pattern may lie in the array that is about to move. */
    struct rule rule = {.pattern = *pattern,
                        .action = action,
                        .origin = origin,
                        .comment = comment ? string_copy(comment) : NULL,
                        .snug_only = !pattern->syscall};
    struct rule *added = array_push(&profile->rules);

    *added = rule;
    syscall_index_add(&profile->index, &rule.pattern, profile->rules.count - 1);
    return added;
}

void profile_remove(struct profile *profile, size_t position)
{
    struct rule *rule = &profile->rules.items[position];
    size_t last = --profile->rules.count;

    free(rule->comment);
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
               ?: ORDER(b->action, a->action)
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
