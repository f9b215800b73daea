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

int grants_list(const struct policy *policy, enum abi abi, uint32_t number,
                enum upper_bits upper, pattern_list *region,
                struct error *error)
{
    struct clause_span span = policy_clauses(policy, abi, number);
    uint64_t width = abis[abi].narrow ? UINT32_MAX : UINT64_MAX;
    struct pattern whole = pattern_of_call(&(struct call){abi, number, {0}});

    memset(whole.conditions, 0, sizeof whole.conditions);
    for (size_t i = 0; (policy->abis & ABI_BIT(abi)) && i <= span.count; i++) {
        const struct clause *clause = i < span.count ? &span.items[i] : NULL;

        if (action_permits(clause ? clause->action
                                  : policy_fallback(policy, abi, number)) &&
            add_grant(clause ? &clause->pattern : &whole,
                      (struct clause_span){span.items, i}, width, upper,
                      region) < 0) {
            return report_too_large(error);
        }
    }
    return 0;
}

bool grants_meet(const pattern_list *region, const struct pattern *pattern)
{
    array_each(grant, region) {
        if (pattern_overlaps(grant, pattern)) {
            return true;
        }
    }
    return false;
}

static bool is_covered(const struct pattern *piece, const pattern_list *region)
{
    array_each(grant, region) {
        if (pattern_covers(grant, piece)) {
            return true;
        }
    }
    return false;
}

int grants_subtract(pattern_list *region, const pattern_list *other,
                    struct error *error)
{
    size_t kept = 0;

    /* Most pieces go whole, which spares cutting them up first. */
    array_each(piece, region) {
        if (!is_covered(piece, other)) {
            region->items[kept++] = *piece;
        }
    }
    region->count = kept;
    array_each(pattern, other) {
        if (region->count && region_subtract(region, pattern, UINT64_MAX) < 0) {
            return report_too_large(error);
        }
    }
    return 0;
}
