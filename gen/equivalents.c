#include "gen/equivalents.h"

/* Equivalent syscalls filter at most one argument, whose index may differ. */
static void add_respelled(const struct pattern *member,
                          const struct pattern *pattern,
                          pattern_list *equivalents)
{
    struct pattern rest = *pattern;
    struct pattern equivalent = *member;

    if (syscall_filtered_count(member->syscall)) {
        equivalent.conditions[member->syscall->filtered[0].index] =
            TAKE(rest.conditions[pattern->syscall->filtered[0].index],
                 (struct condition){0});
    }
    if (!pattern_is_conditional(&rest)) {
        *array_push(equivalents) = equivalent;
    }
}

static void add_group(const pattern_list *group, const struct pattern *pattern,
                      pattern_list *equivalents)
{
    array_each(member, group) {
        if (pattern_is_conditional(member)) {
            *array_push(equivalents) = *member;
        } else {
            add_respelled(member, pattern, equivalents);
        }
    }
}

void equivalents_list(const struct stanza *stanza,
                      const struct pattern *pattern, pattern_list *equivalents)
{
    array_each(group, &stanza->equivalents) {
        array_each(member, group) {
            if (pattern_is_conditional(member)
                    ? pattern_covers(pattern, member)
                    : pattern->syscall == member->syscall) {
                add_group(group, pattern, equivalents);
            }
        }
    }
}
