/* Care for the file that -o replaces. */
#pragma once

#include "core/base/output.h"
#include "core/profile/profile.h"

/* Before a trace is written: keeps anything but a trace. Gives how
 * many workloads are about to be lost. */
int replaced_by_trace(const struct output *output, size_t *ret_workloads,
                      struct error *error);
/* Before gen writes: keeps a trace, and warns of the user's own rules
 * that the new profile lacks. The profile is NULL if the file was an input. */
int replaced_by_profile(const struct output *output,
                        const struct profile *profile, struct error *error);
