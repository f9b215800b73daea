/* Recognising a program's libc and runtime from its ELF file, for the tracer
 * and for the scan. */
#pragma once

#include "lib/util/strv.h"

/* Adds names from trait_names. Adds nothing for a file that is not ELF. The
 * caller must have loaded LIBRARY_ELF. */
void traits_read(int fd, strv *traits);
