/* Holding the calls of a trace against a plan, as check holds a command's. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/trace/trace.h"

/* A call that snug run would stop. It points into the trace. */
struct misfit {
    const struct sighting *sighting;
    char *call;
    char *reason;
};

struct replay {
    ARRAY(struct misfit) misfits;
    struct strset warnings;
};

#define AUTO_REPLAY CLEANUP(replay_done) struct replay

void replay_trace(const struct plan *plan, const struct trace *trace,
                  struct replay *replay);
void replay_done(struct replay *replay);
