/* Care for the file that -o or --report replaces. */
#pragma once

#include "core/base/output.h"
#include "core/profile/profile.h"

/* Before a trace is written: keeps anything but a trace. Gives how
 * many workloads are about to be lost. */
int replaced_by_trace(const struct output *output, size_t *ret_workloads,
                      struct error *error);
/* Before gen writes: keeps anything but a profile, and one with rules of the
 * user's own that the new one lacks, and names the file rules that are lost.
 * The profile is NULL if the file was an input. */
int replaced_by_profile(const struct output *output,
                        const struct profile *profile, struct error *error);
/* Before a report, or a profile in a form that snug cannot read back, is
 * written: keeps a trace or a profile, even a broken one. */
int replaced_by_other(const struct output *output, struct error *error);
/* After any of them is written. */
void replaced_warn_if_strayed(const struct output *output);
