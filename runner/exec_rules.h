/* Why file rules keep a command from starting. */
#pragma once

#include "core/access/access.h"

/* Names the exec: rules that the program and its interpreters lack. Returns a
 * new, printable string, or NULL if there is none to name. */
char *exec_rules_advise(const word_list *rules, const char *command);
