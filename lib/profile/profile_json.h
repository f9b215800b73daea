/* The profile file, as snug-profile(5) describes it. */
#pragma once

#include "lib/profile/document.h"
#include "lib/profile/profile.h"
#include "lib/util/json_in.h"

enum {
    PROFILE_FORMAT_VERSION = 2 /* the newest */
};

#define PROFILE_FROM_READY "ready"

/* Both fill an empty profile, which the caller releases even after a failure.
 * They take whatever profile_recognise does.
 * What they ignore without allowing more, they say through warn. */
int profile_read(json_object *document, const char *path, notify_fn *warn,
                 struct profile *profile, struct error *error);
int profile_load(const char *path, notify_fn *warn, struct profile *profile,
                 struct error *error);

/* The rules must be sorted, and those of a stage all be snug_only. */
void profile_write(const struct profile *profile, struct strbuf *out);
/* The name and the rule's tests: mount, includes {"caps":["CAP_SYS_ADMIN"]} */
void profile_describe_entry(const char *name, const struct rule *rule,
                            struct strbuf *out);
