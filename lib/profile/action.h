/* What a filter does with a call: the kernel's SECCOMP_RET_ values. */
#pragma once

#include "lib/util/strbuf.h"

#include <linux/seccomp.h>
#include <stdint.h>

#define ACTION_ERRNO(number) (SECCOMP_RET_ERRNO | (uint32_t)(number))

static inline uint32_t action_kind(uint32_t action)
{
    return action & SECCOMP_RET_ACTION_FULL;
}

/* Whether the call executes. */
bool action_permits(uint32_t action);
bool action_is_errno(uint32_t action);
/* Whether it ends the caller, or does unless SIGSYS is handled. */
bool action_is_fatal(uint32_t action);
/* "SCMP_ACT_ALLOW" */
const char *action_name(uint32_t action);
/* "allow", "kill", "ENOSYS" */
void action_describe(uint32_t action, struct strbuf *out);
