/* What the relay's own files share. */
#pragma once

#include "core/process/relay.h"

/* Acts on a signal that snug has received. */
void relay_take_signal(struct relay *relay, const siginfo_t *info);
/* Sets a time for the survivors to die, which a second call brings forward. */
void relay_hurry_survivors(struct relay *relay);
/* Returns the time until the next thing falls due, or -1. */
int64_t relay_do_what_is_due(struct relay *relay);
