/* Which directories are too wide: gen withholds them, and audit reports them.
 */
#pragma once

#include "lib/access/rule.h"

/* The first of the globs that the rule's target matches, or NULL. A star is any
 * one name, and the flags are fnmatch's. */
const char *access_find_glob(const struct access_rule *rule,
                             const char *const *globs, int flags);
/* Going by the way in which the rule is written. */
bool access_is_wide(const struct access_rule *rule);
bool access_holds_home(const struct access_rule *rule,
                       const struct base_dirs *dirs);
