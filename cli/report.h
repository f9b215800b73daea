/* The result of a run, for people and for programs. */
#pragma once

#include "cli/output.h"
#include "process/outcome.h"
#include "process/violation.h"

/* "VERB socket(...) in mytool (pid 4242)", then why and where. */
void report_say(const char *verb, const struct violation *violation);
/* The failure is NULL if the command started. */
int report_write(struct output *output, struct outcome outcome,
                 const violation_list *violations, const struct error *failure,
                 struct error *error);
