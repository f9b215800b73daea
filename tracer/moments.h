/* From the moment of a call to whether the trace counts it as serving.
 *
 * A thread's call before the listen may come after it in another run, and so
 * counts. The calls that open the listener cannot, and in Go or Java any thread
 * may make those. So they count only if a thread had another use for sockets.
 */
#pragma once

#include "lib/syscall/readiness.h"
#include "lib/trace/trace.h"

/* The sightings that may have served only to open the listener. */
struct openings {
    ARRAY(struct sighting_key) keys;
};

void moments_note(struct openings *openings, struct sighting *sighting,
                  uint32_t workload, enum moment moment);
/* Once the workload has ended. */
void moments_settle(const struct openings *openings, struct trace *trace,
                    uint32_t workload);
