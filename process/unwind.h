/* Unwinding stack samples into frames with names. */
#pragma once

#include "lib/trace/stack.h"
#include "process/stack_samples.h"

/* Fills stacks[i] from the i-th sample. The tool's files are untrusted, so
 * libdw reads them in a confined helper with a time limit. A stack that the
 * helper does not finish stays empty. */
void unwind_samples(const struct stack_samples *samples, frame_list *stacks);

/* The helper loads libdw for itself, after the tool has run. Call this first if
 * the tool could put a library where the loader looks. */
void unwind_load_now(void);

/* The helper's work: writes a line of JSON for each sample. */
void unwind_write(const struct stack_samples *samples, int output);
