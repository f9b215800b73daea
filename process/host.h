/* Asking the running system for the facts that a plan needs. */
#pragma once

#include "lib/plan/host.h"

struct host host_find(void);
/* For has_listener, which costs a fork if snug is under a filter. */
bool host_may_have_listener(void);
/* For a profile that will run elsewhere: this kernel's release, on that
 * machine, with all of Landlock. With less of it snug run refuses more, or does
 * not start. */
struct host host_assume(enum abi machine);
