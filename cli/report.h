/* The result of a run, for people and for programs. */
#pragma once

#include "cli/output.h"
#include "process/event_log.h"
#include "process/outcome.h"

/* "VERB socket(...) in mytool (pid 4242)", then why and where. */
void report_say(const char *verb, const struct violation *violation);
void report_say_why(const char *reason, const frame_list *frames);
/* The event that ended the run, or NULL. */
const struct event *report_find_fatal(const event_list *events);
/* The failure is NULL if the command started. */
int report_write(struct output *output, struct outcome outcome,
                 const struct limits_outcome *account,
                 const struct event_log *log, const struct error *failure,
                 struct error *error);
