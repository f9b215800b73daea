/* From snapshots to named frames. */
#pragma once

#include "core/process/snapshot.h"
#include "core/trace/stack.h"

/* Fills one empty list for each snapshot. The files are the tool's, so libdw
 * reads them in a confined process with a time limit; what that process does
 * not finish stays empty. */
void unwind_album(const struct album *album, frame_list *stacks);

/* What that process runs. It writes a line of JSON for each snapshot. */
void unwind_write(const struct album *album, int output);
