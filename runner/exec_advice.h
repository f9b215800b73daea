/* Why file rules keep a command from starting. */
#pragma once

#include "lib/plan/plan.h"

/* Names the exec: rules that the program and its interpreters lack. Returns a
 * new, printable string, or NULL if there is none to name. */
char *exec_advice_find(const struct plan *plan, const char *command);
