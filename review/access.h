/* File and network rules, for each of the review commands. */
#pragma once

#include "review/review.h"

/* Adds a table of a profile's rules, or of what a trace's workloads used. */
void access_show(const struct subject *subject, struct page *page);

/* Lists what the first allows and the second does not. */
void access_list_excess(const struct access_rules *more,
                        const struct access_rules *less, word_list *excess);

/* Adds facts for profiles/audit.rules, and for each the rules behind it. */
void access_gather_facts(const struct access_rules *access, word_list *facts);
void access_add_evidence(const struct access_rules *access, const char *fact,
                         word_list *evidence);
