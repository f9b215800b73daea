/* How much memory a tree holds that the kernel cannot drop, as /proc shows it.
 */
#pragma once

#include "process/proc.h"

/* In bytes, given one task of each address space. Pages that they share count
 * once if the result reaches the limit; below it, the result may be too high.
 */
uint64_t footprint_of_tasks(const pid_list *tasks, uint64_t limit);
/* The bytes in the tmpfs that holds this descriptor. */
uint64_t footprint_of_tmpfs(int descriptor);
