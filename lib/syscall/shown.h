/* Names for arguments that messages show, and that no trace or rule holds. */
#pragma once

#include "lib/syscall/table.h"

/* Returns NULL if the argument has none. The syscall may be NULL. */
const struct constant_set *shown_names(const struct syscall *syscall,
                                       unsigned index);
