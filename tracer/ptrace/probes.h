/* gen refuses some calls for the sake of one probe that libc or a runtime makes
 * and can do without. A filter cannot tell that probe from a real use of the
 * call, but a check can. */
#pragma once

#include "lib/profile/profile.h"

#include <sys/types.h>

enum probe_verdict {
    PROBE_EXPECTED,
    PROBE_REAL,       /* it is not the probe, and so is outside the profile */
    PROBE_UNDECIDED,  /* a Unix socket, whose address the next call gives */
    PROBE_UNKNOWABLE, /* nothing in the call says */
};

/* For a call that a rule of gen's refuses. */
enum probe_verdict probe_judge(const struct rule *rule, pid_t task,
                               const struct call *call);
bool probe_connects_to_nscd(pid_t task, const struct call *call);
