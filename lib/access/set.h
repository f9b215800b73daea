/* Many rules, sorted, so that a question about all of them is a search. */
#pragma once

#include "lib/access/rule.h"

/* It is an ARRAY, and owns its rules. */
struct access_set {
    struct access_rule *items;
    size_t count;
};

#define AUTO_ACCESS_SET CLEANUP(access_set_done) struct access_set

void access_set_done(struct access_set *set);
/* These two append copies. Sort the set before asking anything of it. */
void access_set_push(struct access_set *set, const struct access_rule *rule);
void access_set_append(struct access_set *set, const struct access_set *more);
/* Also drops repeats. */
void access_set_sort(struct access_set *set);
/* Sorts, and drops each member that a wider one makes needless. */
void access_set_reduce(struct access_set *set);
/* Takes out each member that access_matches the glob. */
void access_set_drop(struct access_set *set, const char *glob);
/* A new set, with each variable's value in its place. */
struct access_set access_set_expand(const struct access_set *set,
                                    const struct base_dirs *dirs);

bool access_set_has(const struct access_set *set,
                    const struct access_rule *rule);
/* Whether a member covers the need. */
bool access_set_covers(const struct access_set *set,
                       const struct access_rule *need);
/* The same for denials: what may not be read may not be executed, but not the
 * other way round. */
bool access_set_denies(const struct access_set *set,
                       const struct access_rule *rule);
/* A member that the rule covers, or that shares a port with it, or NULL. */
const struct access_rule *
access_set_find_within(const struct access_set *set,
                       const struct access_rule *rule);
