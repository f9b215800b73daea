/* How far a profile's signals may reach. A filter cannot know a process id, so
 * the margin's signals are harmless only while they stay inside the tree. */
#pragma once

#include "core/base/error.h"
#include "core/profile/profile.h"

/* Whether snug run keeps signals inside the tree, where the kernel can. */
bool profile_scopes_signals(const struct profile *profile);
/* Speaks if the margin grants signals that snug run does not keep inside. */
void profile_warn_of_signals(const struct profile *profile, notify_fn *warn);
