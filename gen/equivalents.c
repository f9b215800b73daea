#include "gen/equivalents.h"

/* Equivalent calls filter at most one argument, whose index may differ. */
static void add_group(const pattern_list *group, const struct pattern *pattern,
                      pattern_list *equivalents)
{
    array_each(member, group) {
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
}

void equivalents_list(const stanza_list *stanzas, const struct pattern *pattern,
                      pattern_list *equivalents)
{
    array_each(stanza, stanzas) {
        array_each(group, &stanza->equivalents) {
            array_each(member, group) {
                if (member->syscall == pattern->syscall) {
                    add_group(group, pattern, equivalents);
                }
            }
        }
    }
}
