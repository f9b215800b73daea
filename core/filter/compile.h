/* From a policy to a program that is known to agree with it. */
#pragma once

#include "core/filter/filter.h"
#include "core/profile/policy.h"

/* Fills an empty filter, which the caller releases even after a failure. */
int filter_compile(const struct policy *policy, struct filter *filter,
                   struct error *error);

/* Runs the program on every call number, and on each side of each condition. */
int filter_verify(const struct filter *filter, const struct policy *policy,
                  struct error *error);

/* libseccomp's program for the clauses of one ABI. It starts with the number
 * in the accumulator, less bit 30 for x32, and leaves out the numbers that
 * filter_body_holds does not accept. */
int filter_compile_body(const struct policy *policy, enum abi abi,
                        struct filter *body, struct error *error);
bool filter_body_holds(enum abi abi, uint32_t number);
