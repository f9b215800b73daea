/* What events add to a profile. A confined tool can provoke any event, so each
 * gives one rule at most, and the user is told of it. */
#pragma once

#include "gen/gen.h"

void events_add(const struct gen_request *request, struct profile *profile);

/* What the finished profile owes to this run's events. */
struct additions {
    strv capabilities; /* each with its caller, if that is known */
    strv harmless;
    strv refused; /* what events asked for, and a rule of the user's refuses */
};

#define AUTO_ADDITIONS CLEANUP(additions_done) struct additions

void additions_find(const struct gen_request *request,
                    const struct profile *profile, struct additions *additions);
void additions_done(struct additions *additions);
