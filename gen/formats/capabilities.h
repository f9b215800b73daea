/* The Linux capabilities that a security module must let a tool use. */
#pragma once

#include "gen/formats/format.h"

/* Adds those that the profile's calls and ports need, in lower case and without
 * CAP_. It tells the user of them, and of those that no trace can decide. */
int capabilities_derive(const struct format_job *job, strv *names,
                        struct error *error);
