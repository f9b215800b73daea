/* Starting the command that is to be traced. */
#pragma once

#include "process/launch.h"

/* Forks a child which, once released, becomes the user, loads the filter and
 * executes the command. The user and the filter may be NULL. */
int workload_launch(struct launch *launch, char *const *argv, const char *user,
                    const struct filter *filter, struct error *error);

/* For --user, whose value may be a name or a number. */
int user_check(const char *name, struct error *error);
const char *user_home(const char *name);
