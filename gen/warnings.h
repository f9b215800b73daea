/* What a reviewer should know about the profile that gen made. */
#pragma once

#include "gen/gen.h"

int warnings_give(const struct gen_request *request, const struct plan *plan,
                  struct error *error);
