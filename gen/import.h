/* The rules that come from profiles among the inputs, and from the user. */
#pragma once

#include "gen/gen.h"

/* Makes a flat profile into an allowlist, and says what that changes. */
int import_prepare(struct profile *flat, const char *path, notify_fn *warn,
                   struct error *error);
/* The action for a call outside the new profile. */
uint32_t import_default_action(const struct gen_request *request);

/* Adds what the inputs allow: either their margins, or all the rest. */
void import_grants(const struct gen_request *request, bool margin,
                   struct profile *profile);
void import_refusals(const struct gen_request *request,
                     struct profile *profile);
/* Takes out of the margin what the user refused, however it is spelt. */
int import_trim_margin(const struct gen_request *request,
                       struct profile *profile, struct error *error);
/* Takes out what is denied. The last time, it warns and records the denials. */
int import_denials(const struct gen_request *request, bool last,
                   struct profile *profile, struct error *error);
