#include "lib/plan/stops.h"

#include "lib/syscall/notation.h"

static const struct {
    const char *calls;
    const char *why;
} ways_through[] = {
    {"ptrace", "the profile allows ptrace"},
    {"seccomp(SECCOMP_SET_MODE_FILTER, +SECCOMP_FILTER_FLAG_NEW_LISTENER)",
     "the profile allows a seccomp listener"},
};

static uint32_t violation_action(const struct plan *plan, uint32_t own)
{
    return plan->on_violation && own != SECCOMP_RET_ALLOW ? plan->on_violation
                                                          : own;
}

static bool may_execute(const struct plan *plan, enum abi abi,
                        const struct pattern *pattern)
{
    const struct policy *policy = plan_policy(plan);
    const uint32_t number = syscall_number(pattern->syscall, abi);
    const struct clause_span span = policy_clauses(policy, abi, number);

    array_each(clause, &span) {
        if (action_permits(clause->action)
                ? pattern_overlaps(&clause->pattern, pattern)
                : pattern_covers(&clause->pattern, pattern)) {
            return action_permits(clause->action);
        }
    }
    return action_permits(violation_action(plan, policy->default_action));
}

int stops_choose(struct plan *plan, struct reporting wanted,
                 struct error *error)
{
    plan->reporting = wanted;
    plan->reporting.access &=
        wanted.calls && ((plan->limits_access && plan->host.landlock_abi) ||
                         plan->limits_hosts || plan->exceptions.count);
    if (!wanted.calls) {
        return 0;
    }
    if (plan->host.has_listener) {
        plan->errnos_unreported = "a filter around snug may have a listener";
    }
    for (size_t i = COUNT_OF(ways_through); i-- > 0;) {
        AUTO_ARRAY pattern_list patterns = {0};

        TRY(notation_parse(ways_through[i].calls, &patterns, error));
        for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
            if ((plan_policy(plan)->abis & ABI_BIT(abi)) &&
                may_execute(plan, abi, patterns.items)) {
                plan->errnos_unreported = ways_through[i].why;
            }
        }
    }
    return 0;
}

bool stops_watch_result(const struct syscall *syscall)
{
    return (syscall_has_operands(syscall) &&
            syscall->operands[0].effect != EFFECT_REPORT &&
            syscall->operands[0].kind != OPERAND_PACKED) ||
           (syscall && syscall->class == CLASS_EXEC);
}

static uint32_t stop_if_reported(const struct plan *plan, uint32_t action)
{
    bool reported = action_is_errno(action) ? !plan->errnos_unreported
                                            : action == SECCOMP_RET_LOG;

    return plan->reporting.calls && reported ? STOP_ACTION : action;
}

static uint32_t derive_violation(const struct plan *plan, uint32_t own)
{
    return stop_if_reported(plan, violation_action(plan, own));
}

/* A send without an address is the common one, and Landlock never denies it. */
static void add_watched(struct section *section, struct clause clause)
{
    const struct operand *operand = clause.pattern.syscall->operands;
    struct clause stop = clause;
    struct condition *address = &stop.pattern.conditions[operand->index];

    stop.action = STOP_ACTION;
    if (operand->kind == OPERAND_ADDRESS && !condition_is_set(address)) {
        *address = (struct condition){COMPARE_NE, 0, 0};
        *array_push(&section->clauses) = stop;
        *array_push(&section->clauses) = clause;
    } else {
        *array_push(&section->clauses) = stop;
    }
}

static void add_derived(const struct plan *plan, struct clause clause,
                        struct section *section)
{
    if (action_is_fatal(clause.action)) {
        clause.action = derive_violation(plan, clause.action);
    }
    if (plan->reporting.access && action_permits(clause.action) &&
        stops_watch_result(clause.pattern.syscall)) {
        add_watched(section, clause);
    } else {
        *array_push(&section->clauses) = clause;
    }
}

/* Under a default that allows, a call needs a clause before it can stop. */
static void add_default(const struct plan *plan, enum abi abi, uint32_t number,
                        struct section *section)
{
    const struct policy *policy = plan_policy(plan);
    const struct clause_span span = policy_clauses(policy, abi, number);
    const struct syscall *syscall = syscall_by_number(abi, number);

    if (plan->reporting.access && stops_watch_result(syscall) &&
        policy_fallback(policy, abi, number) == SECCOMP_RET_ALLOW &&
        (!span.count ||
         pattern_is_conditional(&span.items[span.count - 1].pattern))) {
        add_watched(section, (struct clause){.number = number,
                                             .pattern.syscall = syscall,
                                             .action = SECCOMP_RET_ALLOW});
    }
}

static void derive_section(const struct plan *plan, enum abi abi,
                           struct section *section)
{
    uint32_t number = abi == ABI_X32 ? X32_NUMBER_BIT : 0;
    const uint32_t end = number + SYSCALL_NUMBER_LIMIT;

    array_each(clause, &plan_policy(plan)->sections[abi].clauses) {
        for (; number < clause->number && number < end; number++) {
            add_default(plan, abi, number, section);
        }
        add_derived(plan, *clause, section);
    }
    for (; number < end; number++) {
        add_default(plan, abi, number, section);
    }
}

/* Its errno would outrank the stop for a call that is a violation too. */
static void derive_bypass_section(const struct plan *plan, enum abi abi,
                                  struct section *section)
{
    const struct policy *policy = &plan->filters[FILTER_BYPASS].policy;

    array_each(clause, &policy->sections[abi].clauses) {
        struct clause *copy = array_push(&section->clauses);

        *copy = *clause;
        copy->action = stop_if_reported(plan, clause->action);
    }
}

struct policy stops_derive_policy(const struct plan *plan,
                                  enum filter_role role)
{
    struct policy policy = plan->filters[role].policy;

    policy.default_action = derive_violation(plan, policy.default_action);
    policy.foreign_action = derive_violation(plan, policy.foreign_action);
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        struct section *section = &policy.sections[abi];

        *section = (struct section){.enosys_above = section->enosys_above};
        if (role == FILTER_BYPASS) {
            derive_bypass_section(plan, abi, section);
        } else if (policy.abis & ABI_BIT(abi)) {
            derive_section(plan, abi, section);
        }
    }
    return policy;
}
