/* gVisor enforces a profile in its own kernel, with differences. */
#pragma once

#include "core/base/error.h"
#include "core/profile/profile.h"

int gvisor_adapt(struct profile *profile, notify_fn *warn, struct error *error);
