/* The rules that gen is given, sorted into the sets that the fit ranks. */
#pragma once

#include "gen/gen.h"

/* Each profile is flat, and used as a list. */
struct rule_sets {
    struct profile denied;    /* --deny, and the inputs' denials */
    struct profile refused;   /* errno rules written by hand */
    struct profile granted;   /* the inputs' grants, then --allow */
    struct profile events;    /* the grants that events added to the inputs */
    struct profile margin;    /* the grants of the inputs' margins */
    struct profile fallbacks; /* errno rules that an earlier gen wrote */
};

#define AUTO_RULE_SETS CLEANUP(rule_sets_done) struct rule_sets

/* --allow lifts its part of the inputs' denials and refusals. */
int rule_sets_build(const struct gen_request *request, unsigned abi_set,
                    struct rule_sets *sets, struct error *error);
void rule_sets_done(struct rule_sets *sets);
