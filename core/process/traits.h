/* A program's libc and runtime, as its ELF file shows them. */
#pragma once

#include "core/base/text.h"

/* Adds nothing for a file that is not ELF. */
void traits_read(int descriptor, word_list *traits);
bool traits_is_known(const char *trait);
