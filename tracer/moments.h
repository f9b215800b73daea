/* From the moment of a call to whether the trace counts it as serving.
 *
 * A call before the listen counts if it could come after it in another run,
 * which is so for every thread but the one that listens. The calls that open
 * the listener cannot, whichever thread makes them. So those count only if a
 * thread had another use for sockets. */
#pragma once

#include "lib/syscall/readiness.h"
#include "lib/trace/trace.h"

/* What is undecided until a workload ends. Each trace is used as a set. */
struct moments {
    struct trace first_thread;
    struct trace openings;
    bool listened_in_thread;
};

void moments_note(struct moments *moments, struct sighting *sighting,
                  uint32_t workload, enum moment moment);
void moments_settle(struct moments *moments, struct trace *trace,
                    uint32_t workload);
void moments_done(struct moments *moments);
