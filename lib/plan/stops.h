/* Where the filters stop the tool, so that the supervisor can report a denial
 * which the tool survives.
 *
 * A stop is SECCOMP_RET_TRACE. The supervisor then gives the call the plan's
 * verdict, and without a tracer the kernel gives it ENOSYS. But another tracer,
 * or another filter's listener, could let the call through. Wherever one may
 * appear, an errno stays with the kernel. */
#pragma once

#include "lib/plan/plan.h"

/* The low bits tell these stops from those that another filter asks for. */
#define STOP_ACTION (SECCOMP_RET_TRACE | 0x5e9eU)

/* Sets the plan's reporting to as much of what is wanted as is safe. */
int stops_choose(struct plan *plan, struct reporting wanted,
                 struct error *error);
/* The policy that the kernel gets: that filter's, with the plan's action for a
 * violation, and with its stops. The caller releases it. */
struct policy stops_derive_policy(const struct plan *plan,
                                  enum filter_role role);
/* Whether Landlock may deny the syscall for its path or address. */
bool stops_watch_result(const struct syscall *syscall);
