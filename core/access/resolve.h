/* What a rule grants here and now. snug run and snug check both ask this. */
#pragma once

#include "core/access/set.h"

/* Returns an O_PATH descriptor for a rule's path, or a negative errno. Gives
 * -EXDEV for a link that leads from $PWD to outside it. */
int access_open(const char *rule, const struct places *places);

/* The rules and the standard streams, by their real paths. A path that is
 * missing grants nothing, unless something may yet make it. */
struct access_set access_resolve(const word_list *rules, bool may_be_made);

/* Adds the rule that each use lacks, up to ACCESS_RULE_LIMIT of them. The uses
 * must be sorted. */
void access_find_denied(const struct access_set *granted, const word_list *uses,
                        const struct places *places, struct word_set *denied);
