/* The back end that needs no privilege. */
#pragma once

#include "tracer/recorder.h"

int ptrace_trace(struct recorder *recorder, struct outcome *ret_outcome,
                 struct error *error);
