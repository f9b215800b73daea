#include "lib/profile/reach.h"

#include "lib/syscall/region.h"
#include "lib/util/embed.h"

EMBED(data_reach, "rules/reach.rules");

const stanza_list *reach_stanzas(void)
{
    static stanza_list stanzas;
    struct error error;

    /* A unit test reads the file. Without it, every call is a capability. */
    if (!stanzas.count &&
        stanzas_parse(data_reach, "reach", &stanzas, &error) < 0) {
        stanzas_done(&stanzas);
        stanzas = (stanza_list){0};
    }
    return &stanzas;
}

enum reach reach_of(const struct pattern *pattern)
{
    array_each(stanza, reach_stanzas()) {
        if (region_has_cover(&stanza->subjects, pattern)) {
            return stanza->reach;
        }
    }
    return REACH_CAPABILITY;
}

/* ENOSYS for a call's newer twin goes unsaid, since libc then falls back. */
bool refusal_is_worth_noting(const struct rule *rule)
{
    return rule->origin != ORIGIN_USER && action_is_errno(rule->action) &&
           (rule->action != ACTION_ERRNO(ENOSYS) ||
            reach_of(&rule->pattern) == REACH_OPTIONAL);
}
