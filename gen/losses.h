/* What is lost when a profile replaces one that was not among its inputs. */
#pragma once

#include "lib/profile/profile.h"

void losses_warn(const char *name, const struct profile *old,
                 const struct profile *new, notify_fn *warn);
