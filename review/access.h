/* File and network rules, for each of the review commands. */
#pragma once

#include "review/review.h"

/* Adds a table of a profile's rules, or of what a trace's workloads used. */
void access_show(const struct subject *subject, struct page *page);

/* Lists what the first allows and the second does not. */
void access_list_excess(const struct access_rules *more,
                        const struct access_rules *less, word_list *excess);

/* For profiles/audit.rules. */
struct access_fact {
    const char *name;
    const char *rule; /* that makes it true; may be NULL */
};

typedef ARRAY(struct access_fact) access_fact_list;

void access_gather_facts(const struct access_rules *access,
                         access_fact_list *facts);
