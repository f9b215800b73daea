/* An entry's "includes" and "excludes". */
#pragma once

#include "core/base/json_in.h"
#include "core/syscall/abi.h"

/* Decides as Docker does for a container with its default capabilities, on the
 * running kernel. */
int entry_applies(const struct node *entry, enum abi host, bool *ret_applies,
                  struct error *error);
