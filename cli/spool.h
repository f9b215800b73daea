/* Writing lines without being held up by their reader. The tool may have filled
 * a pipe that it shares with snug, and the supervisor must still serve it. */
#pragma once

#include "lib/util/strbuf.h"

struct spool;

/* Call it with all signals blocked. The spool and its thread are never
 * released, since a write may be stuck for good. */
struct spool *spool_create(int fd);
/* Waits a moment for the line to be written, unless earlier ones are stuck. */
void spool_add(struct spool *spool, const struct strbuf *line);
/* Waits for as long as lines are being taken. Returns a negative errno if any
 * was lost. It accepts NULL. */
int spool_drain(struct spool *spool);
