/* What a call that has failed was trying to use. */
#pragma once

#include "lib/access/set.h"
#include "lib/syscall/table.h"

#include <sys/types.h>

/* Fills an empty set, if Landlock may be the cause of that errno. Returns false
 * if the task's memory cannot be read. */
bool denied_uses_find(pid_t task, const struct call *call, int code,
                      struct access_set *uses);
