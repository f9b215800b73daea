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
