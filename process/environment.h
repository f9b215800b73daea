/* Where a command starts, and with which variables. */
#pragma once

#include "lib/profile/settings.h"

/* Both change this process, for the command to inherit. */
int environment_enter_directory(const struct settings *settings,
                                struct error *error);
void environment_apply(const struct settings *settings);
