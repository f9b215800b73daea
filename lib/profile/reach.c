#include "lib/profile/reach.h"

#include "lib/syscall/region.h"
#include "lib/util/embed.h"

EMBED(data_reach, "rules/reach.rules");

const stanza_list *reach_stanzas(void)
{
    static stanza_list stanzas;
    struct error error;

    /* The file is part of the source, and a unit test reads it. */
    if (!stanzas.count &&
        stanzas_parse(data_reach, "reach", &stanzas, &error) < 0) {
        abort();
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
