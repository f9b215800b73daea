/* gVisor enforces a profile in its own kernel, with differences. */
#pragma once

#include "lib/profile/profile.h"
#include "lib/util/error.h"

int gvisor_adapt(struct profile *profile, notify_fn *warn, struct error *error);
