/* The back end that records in the kernel, and never stops the workload. */
#pragma once

#include "tracer/recorder.h"

/* Sets the flag once the program is in the kernel. A failure before that has
 * started nothing, so another back end may try. */
int ebpf_trace(struct recorder *recorder, bool *ret_loaded,
               struct outcome *ret_outcome, struct error *error);
