/* A set of calls: one syscall, with a condition on each argument. */
#pragma once

#include "lib/syscall/table.h"

enum comparison {
    COMPARE_BITS, /* the bits under the mask equal the value */
    COMPARE_NE,
    COMPARE_LT,
    COMPARE_LE,
    COMPARE_GE,
    COMPARE_GT,
};

/* A zeroed condition holds for every value. Only COMPARE_BITS has a mask. */
struct condition {
    enum comparison comparison;
    uint64_t mask;
    uint64_t value;
};

struct pattern {
    const struct syscall *syscall;
    /* These two are set only for a number that the table does not know. */
    enum abi abi;
    uint32_t number;
    struct condition conditions[SYSCALL_ARGUMENTS];
};

typedef ARRAY(struct pattern) pattern_list;

/* Conditions of the kind COMPARE_BITS, any one of which may hold. */
struct alternatives {
    struct condition items[65];
    size_t count;
};

/* libseccomp's names, by comparison, and then the one for plain equality. */
enum {
    OPERATOR_EQ = COMPARE_GT + 1,
    OPERATOR_COUNT,
};
extern const char *const operator_names[OPERATOR_COUNT];

const char *condition_operator(const struct condition *condition);
/* Whether libseccomp takes it as a mask and a value. */
bool condition_is_masked(const struct condition *condition);
bool condition_is_set(const struct condition *condition);
bool condition_holds(const struct condition *condition, uint64_t value);
/* A value for which it holds, if there is one. */
uint64_t condition_example(const struct condition *condition);
/* Rewrites a condition as masked comparisons. The width is a mask of the bits
 * that a value can have. */
void condition_expand(const struct condition *condition, uint64_t width,
                      struct alternatives *ret_alternatives);

/* What is worth recording of a call. An ARGUMENT_POINTED gets no condition. */
struct pattern pattern_of_call(const struct call *call);
/* Sets the condition on that argument, given the flags that it pointed to. */
void pattern_set_pointed(struct pattern *pattern, uint64_t flags);
bool pattern_is_conditional(const struct pattern *pattern);
bool pattern_same_syscall(const struct pattern *a, const struct pattern *b);
bool pattern_admits(const struct pattern *pattern, const uint64_t *arguments);
/* Whether some call is in both. */
bool pattern_overlaps(const struct pattern *a, const struct pattern *b);
/* The same, where no argument or constant has a bit outside the width. */
bool pattern_overlaps_within(const struct pattern *a, const struct pattern *b,
                             uint64_t width);
/* Whether every call of the narrow pattern is in the wide one. */
bool pattern_covers(const struct pattern *wide, const struct pattern *narrow);
/* Orders by name, then bare numbers, then by conditions. */
int pattern_compare(const struct pattern *a, const struct pattern *b);
