/* What a plan and its serving stage mean together. */
#include "lib/plan/plan.h"

/* Lower is stricter. */
static int32_t rank(const struct plan *plan, const struct call *call)
{
    return (int32_t)(plan_verdict(plan, call) & SECCOMP_RET_ACTION_FULL);
}

/* Of two errnos the kernel takes the later filter's. But a call that neither
 * allows is outside the whole profile, and not just outside the stage. */
const struct plan *plan_deciding(const struct plan *plan, enum stage stage,
                                 const struct call *call)
{
    if (stage != STAGE_SERVING || !plan->serving) {
        return plan;
    }
    const int order = ORDER(rank(plan, call), rank(plan->serving, call));
    return order < 0 ||
                   (order == 0 && policy_is_violation(plan_policy(plan), call))
               ? plan
               : plan->serving;
}

static bool allows_all(const struct policy *policy, enum abi abi,
                       const struct clause *asked)
{
    const struct clause_span span = policy_clauses(policy, abi, asked->number);

    array_each(clause, &span) {
        if (action_permits(clause->action)
                ? pattern_covers(&clause->pattern, &asked->pattern)
                : pattern_overlaps(&clause->pattern, &asked->pattern)) {
            return action_permits(clause->action);
        }
    }
    return policy->default_action == SECCOMP_RET_ALLOW;
}

void plan_list_start_up_only(const struct plan *plan, pattern_list *patterns)
{
    const enum abi abi = plan_rules(plan)->machine;

    array_each(clause, &plan_policy(plan)->sections[abi].clauses) {
        if (action_permits(clause->action) &&
            !allows_all(plan_policy(plan->serving), abi, clause)) {
            *array_push(patterns) = clause->pattern;
        }
    }
    /* A deny-list has no grants, so its stage's refusals say what goes. */
    array_each(clause, &plan_policy(plan->serving)->sections[abi].clauses) {
        if (!action_permits(clause->action) &&
            allows_all(plan_policy(plan), abi, clause) &&
            plan_policy(plan)->default_action == SECCOMP_RET_ALLOW) {
            *array_push(patterns) = clause->pattern;
        }
    }
}
