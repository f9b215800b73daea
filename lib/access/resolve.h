/* What a rule grants here and now. snug run and snug check both ask this. */
#pragma once

#include "lib/access/set.h"
#include "lib/util/error.h"

/* Fails if $PWD or $TMPDIR would here grant all of the home directory. */
int access_check_base_dirs(const struct access_set *rules,
                           const struct base_dirs *dirs, struct error *error);

/* Returns an O_PATH descriptor for a rule's path, or a negative errno. Gives
 * -EXDEV for a link that leads from $PWD to outside it. */
int access_open(const struct access_rule *rule, const struct base_dirs *dirs);

/* Returns a new string, or NULL if the rule has no path, or has such a link. */
char *access_real_path(const struct access_rule *rule,
                       const struct base_dirs *dirs);

/* The rules and the inherited streams, by their real paths. A path that is
 * missing grants nothing, unless something may yet make it. */
struct access_set access_resolve(const struct access_set *rules,
                                 const struct base_dirs *dirs,
                                 bool may_be_made);

#define QUEUE_ADVICE                                                         \
    "a rule reaches those only with --ephemeral, or after: mount -t mqueue " \
    "none " QUEUE_DIRECTORY

/* Whether the queues' file system is mounted where a rule can bind to it. */
bool access_reaches_queues(void);
