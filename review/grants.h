/* The calls that a plan lets execute, as regions. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/syscall/region.h"

/* A filter sees 64 bits of an argument of which the kernel reads 32. */
enum upper_bits {
    UPPER_BITS_CLEAR, /* as a program normally passes it */
    UPPER_BITS_FREE,  /* as it may, to slip past a rule */
    UPPER_BITS_COUNT,
};

/* Lists the calls of one number that the first plan lets execute and the second
 * does not, and says whether the second lets any. Only the number counts. */
int grants_list_gained(const struct plan *more, const struct plan *less,
                       const struct call *call, pattern_list *gained,
                       bool *ret_had_some, struct error *error);
/* Whether the plan lets any call of the pattern execute. Whatever is too
 * intricate to settle counts as granted. */
bool grants_include(const struct plan *plan, const struct pattern *pattern,
                    enum upper_bits upper);
