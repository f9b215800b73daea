#include "lib/syscall/pattern.h"

const char *const operator_names[OPERATOR_COUNT] = {
    [COMPARE_BITS] = "SCMP_CMP_MASKED_EQ", [COMPARE_NE] = "SCMP_CMP_NE",
    [COMPARE_LT] = "SCMP_CMP_LT",          [COMPARE_LE] = "SCMP_CMP_LE",
    [COMPARE_GE] = "SCMP_CMP_GE",          [COMPARE_GT] = "SCMP_CMP_GT",
    [OPERATOR_EQ] = "SCMP_CMP_EQ",
};

const char *condition_operator(const struct condition *condition)
{
    return operator_names[condition->mask == UINT64_MAX
                              ? OPERATOR_EQ
                              : (size_t)condition->comparison];
}

bool condition_is_masked(const struct condition *condition)
{
    return condition->comparison == COMPARE_BITS &&
           condition->mask != UINT64_MAX;
}

bool condition_is_set(const struct condition *condition)
{
    return condition->comparison != COMPARE_BITS || condition->mask != 0;
}

bool condition_holds(const struct condition *condition, uint64_t value)
{
    switch (condition->comparison) {
    case COMPARE_NE:
        return value != condition->value;
    case COMPARE_LT:
        return value < condition->value;
    case COMPARE_LE:
        return value <= condition->value;
    case COMPARE_GE:
        return value >= condition->value;
    case COMPARE_GT:
        return value > condition->value;
    default:
        return (value & condition->mask) == condition->value;
    }
}

uint64_t condition_example(const struct condition *condition)
{
    if (condition_holds(condition, condition->value)) {
        return condition->value;
    }
    return condition->value + (condition->comparison == COMPARE_LT ? -1 : 1);
}

static void add_alternative(struct alternatives *alternatives, uint64_t mask,
                            uint64_t value)
{
    alternatives->items[alternatives->count++] =
        (struct condition){COMPARE_BITS, mask, value & mask};
}

void condition_expand(const struct condition *condition, uint64_t width,
                      struct alternatives *ret_alternatives)
{
    uint64_t value = condition->value;

    ret_alternatives->count = 0;
    if (condition->comparison == COMPARE_BITS) {
        add_alternative(ret_alternatives, condition->mask & width, value);
        return;
    }
    if (condition_holds(condition, value)) {
        add_alternative(ret_alternatives, width, value);
    }
    /* Any other number has a highest bit in which it differs from the value,
     * and that bit alone decides the comparison. */
    for (uint64_t bit = 1; bit & width; bit <<= 1) {
        uint64_t mask = condition->comparison == COMPARE_NE ? bit : -bit;

        if (condition_holds(condition, value ^ bit)) {
            add_alternative(ret_alternatives, mask & width, value ^ bit);
        }
    }
}

static void expand_opposite(const struct condition *condition,
                            struct alternatives *ret_alternatives)
{
    static const enum comparison opposites[] = {
        [COMPARE_NE] = COMPARE_BITS, [COMPARE_LT] = COMPARE_GE,
        [COMPARE_LE] = COMPARE_GT,   [COMPARE_GE] = COMPARE_LT,
        [COMPARE_GT] = COMPARE_LE,
    };

    if (condition->comparison != COMPARE_BITS) {
        struct condition opposite = {opposites[condition->comparison],
                                     UINT64_MAX, condition->value};

        condition_expand(&opposite, UINT64_MAX, ret_alternatives);
        return;
    }
    ret_alternatives->count = 0;
    for (uint64_t rest = condition->mask; rest; rest &= rest - 1) {
        add_alternative(ret_alternatives, rest & -rest, ~condition->value);
    }
}

static bool masks_agree(const struct condition *a, const struct condition *b)
{
    return ((a->value ^ b->value) & a->mask & b->mask) == 0;
}

static bool meets(const struct alternatives *first,
                  const struct condition *condition, uint64_t width)
{
    struct alternatives second;

    condition_expand(condition, width, &second);
    for (size_t i = 0; i < first->count; i++) {
        for (size_t k = 0; k < second.count; k++) {
            if (masks_agree(&first->items[i], &second.items[k])) {
                return true;
            }
        }
    }
    return false;
}

struct pattern pattern_of_call(const struct call *call)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);
    struct pattern pattern = {.syscall = syscall};

    if (!syscall) {
        pattern.abi = call->abi;
        pattern.number = call->number;
        return pattern;
    }
    for (size_t i = 0; i < syscall_filtered_count(syscall); i++) {
        const struct argument *argument = &syscall->filtered[i];
        uint64_t value = call->arguments[argument->index] & argument->mask;

        if (argument->kind == ARGUMENT_BITS ||
            (argument->kind == ARGUMENT_PRESENCE && value == 0)) {
            pattern.conditions[argument->index] =
                (struct condition){COMPARE_BITS, argument->mask, value};
        }
    }
    return pattern;
}

void pattern_set_pointed(struct pattern *pattern, uint64_t flags)
{
    const struct argument *argument = &pattern->syscall->filtered[0];

    pattern->conditions[argument->index] = (struct condition){
        COMPARE_BITS, argument->mask, flags & argument->mask};
}

bool pattern_is_conditional(const struct pattern *pattern)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (condition_is_set(&pattern->conditions[i])) {
            return true;
        }
    }
    return false;
}

bool pattern_same_syscall(const struct pattern *a, const struct pattern *b)
{
    return a->syscall == b->syscall && a->abi == b->abi &&
           a->number == b->number;
}

bool pattern_admits(const struct pattern *pattern, const uint64_t *arguments)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &pattern->conditions[i];

        /* Verifying a filter spends its time here, and nearly all are masks. */
        if (condition->comparison == COMPARE_BITS
                ? (arguments[i] & condition->mask) != condition->value
                : !condition_holds(condition, arguments[i])) {
            return false;
        }
    }
    return true;
}

static bool are_masks(const struct condition *a, const struct condition *b)
{
    return a->comparison == COMPARE_BITS && b->comparison == COMPARE_BITS;
}

static bool conditions_overlap(const struct condition *a,
                               const struct condition *b, uint64_t width)
{
    struct alternatives inside;

    if (are_masks(a, b)) {
        return masks_agree(a, b);
    }
    condition_expand(a, width, &inside);
    return meets(&inside, b, width);
}

/* For conditions that overlap. */
static bool condition_covers(const struct condition *wide,
                             const struct condition *narrow)
{
    struct alternatives outside;

    if (are_masks(wide, narrow)) {
        return !(wide->mask & ~narrow->mask);
    }
    expand_opposite(wide, &outside);
    return !meets(&outside, narrow, UINT64_MAX);
}

bool pattern_overlaps_within(const struct pattern *a, const struct pattern *b,
                             uint64_t width)
{
    bool overlaps = pattern_same_syscall(a, b);

    for (size_t i = 0; overlaps && i < SYSCALL_ARGUMENTS; i++) {
        overlaps =
            conditions_overlap(&a->conditions[i], &b->conditions[i], width);
    }
    return overlaps;
}

bool pattern_overlaps(const struct pattern *a, const struct pattern *b)
{
    return pattern_overlaps_within(a, b, UINT64_MAX);
}

bool pattern_covers(const struct pattern *wide, const struct pattern *narrow)
{
    bool covers = pattern_overlaps(wide, narrow);

    for (size_t i = 0; covers && i < SYSCALL_ARGUMENTS; i++) {
        covers = condition_covers(&wide->conditions[i], &narrow->conditions[i]);
    }
    return covers;
}

static int compare_conditions(const struct pattern *a, const struct pattern *b)
{
    int order = 0;

    for (size_t i = 0; !order && i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *first = &a->conditions[i];
        const struct condition *second = &b->conditions[i];

        order = ORDER(first->comparison, second->comparison)
                    ?: ORDER(first->mask, second->mask)
                    ?: ORDER(first->value, second->value);
    }
    return order;
}

static size_t table_position(const struct pattern *pattern)
{
    return pattern->syscall ? (size_t)(pattern->syscall - syscalls)
                            : syscall_count;
}

int pattern_compare(const struct pattern *a, const struct pattern *b)
{
    return ORDER(table_position(a), table_position(b))
               ?: ORDER(a->abi, b->abi)
               ?: ORDER(a->number, b->number)
               ?: compare_conditions(a, b);
}
