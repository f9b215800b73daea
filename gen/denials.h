/* What --deny keeps out of the file and network rules, in this run of gen and
 * in later ones. */
#pragma once

#include "gen/gen.h"

/* Takes the denials and exceptions of the inputs, less what --allow lifts, and
 * adds those of --deny. */
void denials_gather(const struct gen_request *request,
                    struct profile_access *access);

/* A denial holds however a rule spells its path: with a variable or without,
 * and through a link or not. This appends each spelling. */
void denials_spell(const struct access_set *denied,
                   const struct base_dirs *dirs, struct access_set *spellings);
/* The same for the directories of every input, and it sorts. */
void denials_spell_for(const struct gen_request *request,
                       const struct access_set *denied,
                       struct access_set *spellings);
void denials_warn_of_allowed(const struct gen_request *request,
                             const struct access_set *spellings);

/* The denial of a host or of a port that covers a host rule, or NULL. */
const struct access_rule *denials_find_host(const struct access_set *denied,
                                            const struct access_rule *rule);
/* A denial within the rule for which there can be no exception, or NULL. */
const struct access_rule *denials_find_firm(const struct access_set *denied,
                                            const struct access_rule *rule);
int denials_fail_within(const struct access_rule *denial,
                        const struct access_rule *rule, struct error *error);

/* Drops each rule that is denied. */
int denials_apply(const struct access_set *denied, struct access_set *rules,
                  struct error *error);
/* Makes an exception of each denial that the finished rules do not keep. */
void denials_add_exceptions(const struct gen_request *request,
                            struct profile_access *access);
