/* How far a profile's signals may reach. A filter cannot know a process id, so
 * the margin's signals are harmless only while they stay inside the tree. */
#pragma once

#include "lib/profile/profile.h"

/* Whether the margin grants signals, and no other rule needs to reach out. */
bool signals_stay_inside(const struct profile *profile);
/* A rule whose signal can reach a process outside the tree, or NULL. */
const struct rule *signals_find_unscoped(const struct profile *profile);
