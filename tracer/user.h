/* Running the workload as someone other than root. */
#pragma once

#include "core/process/launch.h"

/* The name may be a number. */
int user_check(const char *name, struct error *error);
const char *user_home(const char *name);
/* Its context is the name. */
launch_prepare_fn user_become;
