/* Calls that are other spellings of one another. */
#pragma once

#include "core/profile/stanza.h"

/* Adds the pattern as each call of its group spells it. */
void twins_list(const stanza_list *stanzas, const struct pattern *pattern,
                pattern_list *twins);
