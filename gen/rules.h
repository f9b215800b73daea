/* Changing a profile's rules so that every engine reads them alike: for one
 * syscall, either one entry without conditions or entries that cannot clash. */
#pragma once

#include "core/profile/profile.h"

/* Whether a rule for the tool, not the runtime, allows any call of it. */
bool rules_allow_some(const struct profile *profile,
                      const struct pattern *pattern);

/* Does nothing if an earlier rule says as much. A grant displaces a refusal;
 * one for the runtime leaves the refusal in force for snug run. */
void rules_add(struct profile *profile, const struct pattern *pattern,
               uint32_t action, enum origin origin, const char *comment);
