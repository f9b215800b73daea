/* Care for the file that -o or --report replaces. */
#pragma once

#include "core/base/output.h"
#include "core/profile/profile.h"

/* Writes a trace, and keeps anything but a trace. Gives how many workloads were
 * lost. */
int replaced_by_trace(const struct output *output, const struct text *content,
                      size_t *ret_workloads, struct error *error);
/* Writes a profile. Keeps anything but a profile, and one with rules of the
 * user's own that the new one lacks. Names the file rules that are lost. The
 * profile is NULL if the file was an input. */
int replaced_by_profile(const struct output *output, const struct text *content,
                        const struct profile *profile, struct error *error);
/* Writes a profile in a form that snug cannot read back. Keeps a trace or a
 * profile, even a broken one. */
int replaced_by_other(const struct output *output, const struct text *content,
                      struct error *error);
/* Keeps the same, before the tool starts, and writes nothing. */
int replaced_by_report_later(const struct output *output, struct error *error);
/* After a trace or report is written. */
void replaced_warn_if_strayed(const struct output *output);
