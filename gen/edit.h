/* Changing a profile's rules so that every engine reads them alike: for one
 * syscall, either one entry without conditions or entries that cannot clash.
 *
 * A rule with a selector acts on others only where the selector holds. So an
 * edit means on every host what it would if it had been made there. */
#pragma once

#include "lib/profile/profile.h"

enum rule_kinds {
    RULES_MARGIN_GRANTS = 1,
    RULES_OTHER_GRANTS = 2,
    /* The margin's EACCES for a probe, which a real use gets too. */
    RULES_PROBE_REFUSALS = 4,
    RULES_OTHER_REFUSALS = 8,
    RULES_REFUSALS = RULES_PROBE_REFUSALS | RULES_OTHER_REFUSALS,
    RULES_GRANTS = RULES_MARGIN_GRANTS | RULES_OTHER_GRANTS,
    RULES_ALL = RULES_GRANTS | RULES_REFUSALS,
};

/* Adds a rule, unless the profile says as much already. A grant displaces the
 * refusals that it overlaps, and a refusal that overlaps another action is left
 * out. What a runtime's rule displaces stays in force for snug run. */
void profile_merge(struct profile *profile, const struct rule *rule);
/* The same for a grant that has no selector. */
void profile_grant(struct profile *profile, const struct pattern *pattern,
                   enum origin origin, const char *comment);
/* Takes the hole's calls out of the rules of those kinds, whose conditions must
 * be masks alone. */
int profile_subtract(struct profile *profile, const struct rule *hole,
                     enum rule_kinds kinds, struct error *error);
/* Subtracts from every grant, and from i386's multiplexers as well. */
int profile_withdraw(struct profile *profile, const struct rule *hole,
                     struct error *error);
/* Fills an empty profile that means the same to snug run. Its conditions are
 * masks alone, and no grant overlaps a refusal. */
int profile_flatten(const struct profile *profile, struct profile *flat,
                    struct error *error);
/* Whether one rule, with no selector, allows every call of the pattern. */
bool profile_has_grant(const struct profile *profile,
                       const struct pattern *pattern);
/* A stanza_test_fn: whether the profile allows the tool any of the pattern. */
bool profile_meets_trigger(const struct pattern *pattern, const void *profile);
