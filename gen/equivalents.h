/* Calls that are other spellings of one another. */
#pragma once

#include "lib/profile/stanza.h"

/* Adds the pattern as each call of its group spells it. */
void equivalents_list(const struct stanza *stanza,
                      const struct pattern *pattern, pattern_list *equivalents);
