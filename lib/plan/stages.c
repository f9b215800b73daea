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

static bool keeps_whole(const struct policy *stage, enum abi abi,
                        const struct clause *grant)
{
    const struct clause_span span = policy_clauses(stage, abi, grant->number);

    array_each(clause, &span) {
        if (action_permits(clause->action)
                ? pattern_covers(&clause->pattern, &grant->pattern)
                : pattern_overlaps(&clause->pattern, &grant->pattern)) {
            return action_permits(clause->action);
        }
    }
    return stage->default_action == SECCOMP_RET_ALLOW;
}

void plan_list_start_up_only(const struct plan *plan, pattern_list *patterns)
{
    const enum abi abi = plan_rules(plan)->machine;

    array_each(clause, &plan_policy(plan)->sections[abi].clauses) {
        if (action_permits(clause->action) &&
            !keeps_whole(plan_policy(plan->serving), abi, clause)) {
            *array_push(patterns) = clause->pattern;
        }
    }
}
