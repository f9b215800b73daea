/* The part of a plan that speaks of files, ports and hosts. */
#pragma once

#include "lib/plan/plan.h"

int plan_access(const struct plan_options *options, struct plan *plan,
                struct error *error);
