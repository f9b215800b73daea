/* The rules that no workload asked for: the margin, and a runtime's start-up.
 */
#pragma once

#include "gen/gen.h"
#include "lib/profile/stanza.h"

/* What the files in rules/ are applied with. */
struct margin {
    const struct gen_request *request;
    strv facts;
    pattern_list imports;
    stanza_list runtimes;
    stanza_list libc;
    stanza_list portable;
    stanza_list engines;
    stanza_list kept; /* by the serving stage */
    /* While a stage is fitted: the whole life, whose rules trigger too. */
    const struct profile *whole;
    strv start_up_facts; /* the facts, and one that says so */
};

#define AUTO_MARGIN CLEANUP(margin_done) struct margin

/* Fills an empty one, which the caller releases even after a failure. */
int margin_prepare(const struct gen_request *request, unsigned abi_set,
                   struct margin *margin, struct error *error);
void margin_done(struct margin *margin);

/* Adds what the request's fit does, but for portable. */
void margin_add(const struct margin *margin, struct profile *profile);
void margin_add_portable(const struct margin *margin, struct profile *profile);
void margin_add_runtime(const struct margin *margin, struct profile *profile);
/* Adds the other spellings of a pattern, which the margin may grant for it. */
void margin_list_spellings(const struct margin *margin,
                           const struct pattern *pattern,
                           pattern_list *spellings);
