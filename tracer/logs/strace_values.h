/* From the arguments that strace printed to the values that a filter sees. */
#pragma once

#include "lib/syscall/pattern.h"
#include "tracer/logs/strace_calls.h"
#include "tracer/logs/strace_syntax.h"

enum strace_doubt {
    DOUBT_NONE,
    DOUBT_FLAGLESS, /* strace never showed its flags, which are taken as none */
    DOUBT_OVERRUN,  /* the tool's output runs on from a value */
    DOUBT_COUNT,
};

/* The pattern that a tracer would record. The call's ABI must be settled.
 * Returns a doubt, or a negative errno. */
int strace_call_pattern(const struct strace_call *call,
                        struct pattern *ret_pattern, struct error *error);
/* The errno with which it failed, or zero. */
int strace_call_errno(const struct strace_call *call);
/* Returns a new string, or NULL if that argument holds none. */
char *strace_call_string(const struct strace_call *call, size_t index);
/* Returns -1 if that argument is no number. */
long strace_call_number(const struct strace_call *call, size_t index);
