/* Hosts, exceptions and settings, for show and diff. */
#pragma once

#include "review/review.h"

/* Adds a table of those that snug run applies, if there are any. */
void sandbox_rules_show(const struct plan *plan, struct page *page);
/* Lists what the first allows and the second does not. */
void sandbox_rules_list_excess(const struct plan *more, const struct plan *less,
                               strv *excess);
