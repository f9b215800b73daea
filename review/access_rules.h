/* File and network rules, for each of the review commands. */
#pragma once

#include "review/review.h"

/* Adds a table of a profile's rules, or of what a trace's workloads used. */
void access_rules_show(const struct subject *subject, struct page *page);

/* Lists what the first allows and the second does not. */
void access_rules_list_excess(const struct plan *more, const struct plan *less,
                              strv *excess);

/* For rules/audit.rules. */
struct access_fact {
    const char *name;
    const struct access_rule *rule; /* that makes it true; may be NULL */
};

typedef ARRAY(struct access_fact) access_fact_list;

void access_rules_gather_facts(const struct plan *plan,
                               access_fact_list *facts);
