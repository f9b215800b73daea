/* Changing a profile's rules so that every engine reads them alike: for one
 * syscall, either one entry without conditions or entries that cannot clash. */
#pragma once

#include "core/base/error.h"
#include "core/profile/profile.h"

/* Whether a rule for the tool, not the runtime, allows any call of it. */
bool profile_allows_some(const struct profile *profile,
                         const struct pattern *pattern);

/* Does nothing if an earlier rule says as much. A grant displaces a refusal;
 * one for the runtime leaves the refusal in force for snug run. */
void profile_merge(struct profile *profile, const struct pattern *pattern,
                   uint32_t action, enum origin origin, const char *comment);

/* Fills an empty profile that means the same to snug run. Its conditions are
 * masks alone, and rules that differ in action do not overlap. */
int profile_flatten(const struct profile *profile, struct profile *flat,
                    struct error *error);
/* Takes the pattern's calls out of each rule of a flat profile that permits
 * them, or out of each that does not. */
int profile_carve(struct profile *profile, const struct pattern *pattern,
                  bool permitting, struct error *error);
/* With the user's grant of Unix sockets, libc's probe of nscd gets as far as
 * connect. This refuses that, where it would otherwise be a violation. */
void profile_excuse_probe(struct profile *profile);
/* A 32-bit ABI sees only the low half of a mask, so there a grant that rests on
 * the high half would admit too much. This drops such grants. */
void profile_drop_wide_masks(struct profile *profile, notify_fn *warn);
