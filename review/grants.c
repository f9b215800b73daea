#include "review/grants.h"

#include <string.h>

static int report_too_large(struct error *error)
{
    error_describe(
        error, 0, "the conditions on one syscall are too intricate to compare");
    error_advise(error, "give it fewer or simpler conditions");
    return -E2BIG;
}

static bool is_int(const struct syscall *syscall, size_t index)
{
    const struct argument *argument =
        syscall_argument(syscall, (unsigned)index);

    return syscall && index < strlen(syscall->signature) &&
           (strchr("ido", syscall->signature[index]) ||
            (argument && argument->kind == ARGUMENT_BITS));
}

static void add_projected(struct pattern piece, enum upper_bits upper,
                          pattern_list *region)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        struct condition *condition = &piece.conditions[i];
        /* A negative int may arrive sign-extended. */
        bool ordinary =
            condition->value <= UINT32_MAX ||
            (condition->mask == UINT64_MAX &&
             (int64_t)condition->value == (int32_t)condition->value);

        if (!is_int(piece.syscall, i)) {
            continue;
        }
        if (upper == UPPER_BITS_CLEAR && !ordinary) {
            return;
        }
        condition->mask &= UINT32_MAX;
        condition->value &= UINT32_MAX;
    }
    *array_push(region) = piece;
}

/* The calls of the pattern that no refusal among the earlier clauses takes. */
static int add_grant(const struct pattern *pattern, struct clause_span earlier,
                     uint64_t width, enum upper_bits upper,
                     pattern_list *region)
{
    AUTO_ARRAY pattern_list pieces = {0};

    TRY(region_expand(pattern, width, &pieces));
    array_each(clause, &earlier) {
        if (!action_permits(clause->action)) {
            TRY(region_subtract(&pieces, &clause->pattern, width));
        }
    }
    array_each(piece, &pieces) {
        add_projected(*piece, upper, region);
    }
    return region->count > REGION_LIMIT ? -E2BIG : 0;
}

/* What the profile's filter lets through, in the bits that the kernel reads. */
static int list_own_grants(const struct plan *plan, const struct call *call,
                           enum upper_bits upper, pattern_list *region)
{
    const struct policy *policy = plan_policy(plan);
    struct clause_span span = policy_clauses(policy, call->abi, call->number);
    uint64_t width = abis[call->abi].compat ? UINT32_MAX : UINT64_MAX;
    struct pattern whole = pattern_of_call(call);

    memset(whole.conditions, 0, sizeof whole.conditions);
    for (size_t i = 0; (policy->abis & ABI_BIT(call->abi)) && i <= span.count;
         i++) {
        const struct clause *clause = i < span.count ? &span.items[i] : NULL;

        if (action_permits(
                clause ? clause->action
                       : policy_fallback(policy, call->abi, call->number))) {
            TRY(add_grant(clause ? &clause->pattern : &whole,
                          (struct clause_span){span.items, i}, width, upper,
                          region));
        }
    }
    return 0;
}

/* A stage that was written by hand may allow what the whole life does not. */
static int list_grants(const struct plan *plan, const struct call *call,
                       enum upper_bits upper, pattern_list *region)
{
    AUTO_ARRAY pattern_list own = {0};
    AUTO_ARRAY pattern_list below = {0};

    if (!plan->whole) {
        return list_own_grants(plan, call, upper, region);
    }
    TRY(list_own_grants(plan, call, upper, &own));
    TRY(list_own_grants(plan->whole, call, upper, &below));
    region_intersect(&own, &below, region);
    return region->count > REGION_LIMIT ? -E2BIG : 0;
}

/* What the bypass filter refuses. It tests only int arguments. */
static int list_bypasses(const struct plan *plan, const struct call *call,
                         pattern_list *region)
{
    struct clause_span span = policy_clauses(
        &plan->filters[FILTER_BYPASS].policy, call->abi, call->number);

    array_each(clause, &span) {
        TRY(region_expand(&clause->pattern, UINT32_MAX, region));
    }
    return 0;
}

/* Subtracting the bypasses would cut a grant into too many pieces. So a piece
 * stays whole unless all of it is refused. */
static void drop_covered(pattern_list *region, const pattern_list *bypasses)
{
    size_t kept = 0;

    array_each(piece, region) {
        if (!region_covers(bypasses, piece)) {
            region->items[kept++] = *piece;
        }
    }
    region->count = kept;
}

static int subtract(pattern_list *region, const pattern_list *other)
{
    size_t kept = 0;

    /* Most pieces go whole, which spares cutting them up first. */
    array_each(piece, region) {
        if (!region_has_cover(other, piece)) {
            region->items[kept++] = *piece;
        }
    }
    region->count = kept;
    array_each(pattern, other) {
        TRY(region->count ? region_subtract(region, pattern, UINT64_MAX) : 0);
    }
    return 0;
}

static int list_gained(const struct plan *more, const struct plan *less,
                       const struct call *call, enum upper_bits upper,
                       pattern_list *gained, bool *ret_had_some,
                       struct error *error)
{
    AUTO_ARRAY pattern_list had = {0};
    AUTO_ARRAY pattern_list refused_before = {0};
    AUTO_ARRAY pattern_list refused_now = {0};
    AUTO_ARRAY pattern_list released = {0};

    if (list_grants(more, call, upper, gained) < 0 ||
        list_grants(less, call, upper, &had) < 0 ||
        list_bypasses(more, call, &refused_now) < 0 ||
        list_bypasses(less, call, &refused_before) < 0) {
        return report_too_large(error);
    }
    drop_covered(&refused_before, &refused_now);
    region_intersect(gained, &refused_before, &released);
    if (subtract(gained, &had) < 0) {
        return report_too_large(error);
    }
    array_each(piece, &released) {
        *array_push(gained) = *piece;
    }
    drop_covered(gained, &refused_now);
    drop_covered(&had, &refused_before);
    *ret_had_some = had.count > 0;
    return 0;
}

int grants_list_gained(const struct plan *more, const struct plan *less,
                       const struct call *call, pattern_list *gained,
                       bool *ret_had_some, struct error *error)
{
    for (enum upper_bits upper = 0; upper < UPPER_BITS_COUNT && !gained->count;
         upper++) {
        TRY(list_gained(more, less, call, upper, gained, ret_had_some, error));
    }
    return 0;
}

bool grants_include(const struct plan *plan, const struct pattern *pattern,
                    enum upper_bits upper)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        const struct call call = {
            abi, syscall_number(pattern->syscall, abi), {0}};
        AUTO_ARRAY pattern_list granted = {0};
        AUTO_ARRAY pattern_list refused = {0};
        AUTO_ARRAY pattern_list asked = {0};
        AUTO_ARRAY pattern_list open = {0};

        if (call.number == SYSCALL_ABSENT) {
            continue;
        }
        if (list_grants(plan, &call, upper, &granted) < 0 ||
            list_bypasses(plan, &call, &refused) < 0 ||
            region_expand(pattern, UINT64_MAX, &asked) < 0) {
            return true;
        }
        region_intersect(&granted, &asked, &open);
        drop_covered(&open, &refused);
        if (open.count) {
            return true;
        }
    }
    return false;
}
