/* What the supervisor does at the stops of lib/plan/stops.h. */
#pragma once

#include "process/event_log.h"

#include <sys/ptrace.h>

/* Gives a call the plan's verdict, or looks at its result. The watched call is
 * the task's own, and lasts from one stop to the next. After a failure the task
 * must be killed, not resumed. */
int stops_serve(struct event_log *log, struct task *task,
                const struct __ptrace_syscall_info *info, struct call *watched);
