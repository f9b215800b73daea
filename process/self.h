/* How snug's own helpers confine themselves. Each acts on the calling thread,
 * and on what that starts. */
#pragma once

#include "lib/util/error.h"

int self_drop_capabilities(struct error *error);
/* The calls are written as for --allow. Any other fails with EPERM, but clone3
 * with ENOSYS. */
int self_allow_only(const char *calls, struct error *error);
