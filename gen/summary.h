/* What gen says about the profile that it made. */
#pragma once

#include "gen/gen.h"

/* "41 syscalls: 19 observed, 22 margin" */
void summary_count(const struct profile *profile, struct strbuf *out);
/* What a container allows and snug run does not. Returns how many. */
size_t summary_container(const struct profile *profile, struct strbuf *out);
/* Adds a line each on the hosts, the exceptions and the settings, if any. */
void summary_sandbox(const struct profile *profile, strv *lines);
/* Names what the serving stage takes away, and returns how many there are. */
size_t summary_start_up_only(const struct plan *plan, struct strbuf *out);
