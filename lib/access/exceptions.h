/* What an exception means here and now. Its path is always resolved as the
 * caller sees it, since a sandbox may hide a link on the way. */
#pragma once

#include "lib/access/set.h"
#include "lib/util/strv.h"

/* The exceptions, by their real paths. */
struct access_set access_resolve_exceptions(const struct access_set *exceptions,
                                            const struct base_dirs *dirs);
/* The one of those that forbids the use, or NULL. A path that is hidden from
 * reading cannot be used in any way. */
const struct access_rule *
access_find_exception(const struct access_set *excepted,
                      const struct access_rule *use);

/* What mounts must hold, by real paths. */
struct covers {
    struct access_set paths;
    strv links; /* that lead to those */
};

#define AUTO_COVERS CLEANUP(covers_done) struct covers

/* Fails if no mount can keep some exception. What is granted comes from
 * access_resolve, and is NULL if that is everything. */
int covers_find(const struct access_set *exceptions,
                const struct access_set *granted, const struct base_dirs *dirs,
                struct covers *covers, struct error *error);
void covers_done(struct covers *covers);

/* Fails if a rule on $PWD or $TMPDIR would here grant a path that gen was told
 * to keep out, and no exception covers it. */
int access_check_denials(const struct access_set *denied,
                         const struct access_set *rules,
                         const struct access_set *exceptions,
                         const struct base_dirs *dirs, struct error *error);
