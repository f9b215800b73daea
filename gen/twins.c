#include "gen/twins.h"

/* Twins filter at most one argument, though not at the same place. */
static void add_group(const pattern_list *group, const struct pattern *pattern,
                      pattern_list *twins)
{
    array_each(member, group) {
        struct pattern rest = *pattern;
        struct pattern twin = *member;

        if (syscall_filtered_count(member->syscall)) {
            twin.conditions[member->syscall->filtered[0].index] =
                TAKE(rest.conditions[pattern->syscall->filtered[0].index],
                     (struct condition){0});
        }
        if (!pattern_is_conditional(&rest)) {
            *array_push(twins) = twin;
        }
    }
}

void twins_list(const stanza_list *stanzas, const struct pattern *pattern,
                pattern_list *twins)
{
    array_each(stanza, stanzas) {
        array_each(group, &stanza->twins) {
            array_each(member, group) {
                if (member->syscall == pattern->syscall) {
                    add_group(group, pattern, twins);
                }
            }
        }
    }
}
