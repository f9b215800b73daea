/* How much a call adds to what a tool can do. rules/reach.rules says it for
 * every call. */
#pragma once

#include "lib/profile/stanza.h"

/* They last as long as the process. */
const stanza_list *reach_stanzas(void);
/* A pattern that no one row holds whole is a capability. */
enum reach reach_of(const struct pattern *pattern);
/* Whether it is a refusal of gen's that a tool might not survive. */
bool refusal_is_worth_noting(const struct rule *rule);
