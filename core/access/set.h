/* Asks of many rules at once what access_covers asks of one. */
#pragma once

#include "core/access/access.h"

struct access_set {
    word_list sorted;
};

#define AUTO_ACCESS_SET CLEANUP(access_set_done) struct access_set

/* Copies the rules. */
struct access_set access_set_of(const word_list *rules);
void access_set_done(struct access_set *set);

bool access_set_has(const struct access_set *set, const char *rule);
/* Whether a member covers the need. */
bool access_set_covers(const struct access_set *set, const char *need);
/* The same for denials: what may not be read may not be executed, but not the
 * other way round. */
bool access_set_denies(const struct access_set *set, const char *rule);
/* A member that the rule covers, or NULL. */
const char *access_set_find_within(const struct access_set *set,
                                   const char *rule);
/* Drops each member that a rule for a directory above it makes needless. */
void access_set_reduce(struct access_set *set);
