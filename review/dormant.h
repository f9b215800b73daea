/* Entries that are no part of a policy here, but hold in some container: with a
 * capability, on another kernel or machine, or for a name newer than snug. */
#pragma once

#include "review/review.h"

/* Lists what such entries let the first profile do, and not the second. */
void dormant_list_excess(const struct subject *more, const struct subject *less,
                         word_list *excess);
