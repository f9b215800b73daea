/* Tells of the processes that keep the start-up filter, once for each name. */
#pragma once

#include "runner/stages.h"

/* As the process starts, or executes a program. */
void unready_start_clock(struct stages *stages, struct staged_process *process);
void unready_note_end(struct stages *stages, const struct task *task,
                      const struct staged_process *process);
/* Tells of those that are overdue. Returns the milliseconds until the next may
 * be, or -1. */
int64_t unready_check(struct stages *stages);
