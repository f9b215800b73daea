/* What a profile allows on hosts unlike the one that its plan assumes:
 * with other capabilities, on another kernel or machine, or newer than snug. */
#pragma once

#include "review/review.h"

/* Lists what the first profile allows there, and the second does not. */
int elsewhere_list_excess(const struct subject *more,
                          const struct subject *less, enum enforcer enforcer,
                          strv *excess, struct error *error);
