/* The result of a run, for people and for programs. */
#pragma once

#include "core/base/output.h"
#include "core/process/launch.h"
#include "core/profile/violation.h"

/* "VERB socket(...) in mytool (pid 4242)", then why and where. */
void report_say(const char *verb, const struct violation *violation);
/* The failure is NULL if the command started. */
int report_write(const struct output *output, struct outcome outcome,
                 const violation_list *violations, const struct error *failure,
                 struct error *error);
