/* A profile as snug run would enforce it on this machine. */
#pragma once

#include "core/filter/filter.h"
#include "core/profile/policy.h"

/* Fills an empty policy and filter, which the caller releases even after a
 * failure. An error starts with the profile's name. */
int filter_build_native(const struct profile *profile, const char *name,
                        struct policy *policy, struct filter *filter,
                        struct error *error);
