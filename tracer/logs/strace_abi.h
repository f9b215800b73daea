/* Which ABI each call in an strace log used. */
#pragma once

#include "tracer/logs/strace_calls.h"

/* Gives an ABI to each call that has none. */
void strace_settle_abis(struct strace_calls *calls);
