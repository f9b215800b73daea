/* What a grant by type allows beyond the rule that asked for it. */
#pragma once

#include "gen/formats/format.h"
#include "gen/formats/selinux_grants.h"

struct translation {
    const struct format_job *job;
    struct selinux_types *types;
    const struct access_set *rules; /* by their real paths */
    const grant_list *grants;
};

void excess_warn(const struct translation *translation);
/* Fails if a rule opens the denied port or socket, whatever the types. */
int excess_check_denied(const struct access_set *rules,
                        const struct access_rule *denied, struct error *error);
