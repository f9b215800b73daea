/* The events that snug run and snug check write, as snug-events(5) describes
 * them. */
#pragma once

#include "tracer/logs/logs.h"

bool events_recognise(const struct strbuf *text);
int events_read(const struct log_request *request, struct trace *trace,
                struct error *error);
