/* The host rules of a new profile. */
#pragma once

#include "gen/gen.h"

/* Takes the denials from the profile, and fills in its hosts. */
int hosts_fit(const struct gen_request *request, struct profile_access *access,
              struct error *error);
