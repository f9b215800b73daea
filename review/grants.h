/* The calls that a policy lets execute, as regions. */
#pragma once

#include "core/profile/policy.h"
#include "core/syscall/region.h"

/* A filter sees 64 bits of an argument of which the kernel reads 32. */
enum upper_bits {
    UPPER_BITS_CLEAR, /* as a program normally passes it */
    UPPER_BITS_FREE,  /* as it may, to slip past a rule */
    UPPER_BITS_COUNT,
};

/* Adds the grants for one number, in terms of the bits that the kernel reads.
 */
int grants_list(const struct policy *policy, enum abi abi, uint32_t number,
                enum upper_bits upper, pattern_list *region,
                struct error *error);
bool grants_meet(const pattern_list *region, const struct pattern *pattern);
/* Leaves in the first region what the second lacks. */
int grants_subtract(pattern_list *region, const pattern_list *other,
                    struct error *error);
