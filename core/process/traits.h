/* A program's libc and runtime, as its ELF file shows them. */
#pragma once

#include "core/base/words.h"

/* Adds nothing for a file that is not ELF. */
void traits_read(int descriptor, word_list *traits);
/* What the kernel runs in a script's or dynamic program's place. Returns a new
 * string, or NULL. */
char *traits_find_interpreter(const char *path);
bool traits_is_known(const char *trait);
