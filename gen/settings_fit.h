/* The limits and the environment of a new profile. */
#pragma once

#include "gen/gen.h"

int settings_fit(const struct gen_request *request, struct settings *settings,
                 struct error *error);
