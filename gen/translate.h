/* What the same program calls when it is built for the other architecture. */
#pragma once

#include "lib/trace/trace.h"

int translate_trace(struct trace *trace, enum abi target, const char *path,
                    notify_fn *warn, struct error *error);
