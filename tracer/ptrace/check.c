#include "tracer/ptrace/check.h"

#include "lib/plan/bypass.h"
#include "lib/plan/compile.h"
#include "lib/syscall/notation.h"
#include "process/unwind.h"
#include "tracer/ptrace/call.h"

#include <linux/prctl.h>
#include <linux/sched.h>

enum {
    STACK_LIMIT = 256
};

/* The tracer must see a new filter, or a child that would escape it. Each
 * condition is on the call's first argument. */
static const struct {
    enum syscall_role role;
    struct condition condition;
} always_watched[] = {
    {ROLE_SECCOMP, {0}},
    {ROLE_PRCTL, {COMPARE_BITS, UINT32_MAX, PR_SET_SECCOMP}},
    {ROLE_CLONE, {COMPARE_BITS, CLONE_UNTRACED, CLONE_UNTRACED}},
    {ROLE_CLONE3, {0}},
};

/* Lists the calls that must stop even where the profile allows them. A needless
 * stop costs only time. */
static void list_watched(const struct plan *plan, pattern_list *watched)
{
    for (size_t i = 0; i < syscall_count; i++) {
        if ((plan->limits_access && syscall_has_operands(&syscalls[i])) ||
            (plan->scopes_signals && syscalls[i].signals)) {
            *array_push(watched) = (struct pattern){.syscall = &syscalls[i]};
        }
        for (size_t k = 0; k < COUNT_OF(always_watched); k++) {
            if (syscalls[i].role == always_watched[k].role) {
                *array_push(watched) = (struct pattern){
                    .syscall = &syscalls[i],
                    .conditions = {always_watched[k].condition}};
            }
        }
    }
    array_each(rule, &plan->filters[FILTER_BYPASS].source.rules) {
        *array_push(watched) = rule->pattern;
    }
}

static void stop_in_place_of_violations(struct policy *policy, bool selective)
{
    policy->foreign_action = PTRACE_STOP_ACTION;
    if (policy->default_action != SECCOMP_RET_ALLOW) {
        policy->default_action = PTRACE_STOP_ACTION;
    }
    if (selective) {
        policy->unknown_action = PTRACE_STOP_ACTION;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        array_each(clause, &policy->sections[abi].clauses) {
            if (action_is_fatal(clause->action) ||
                (selective && action_is_errno(clause->action))) {
                clause->action = PTRACE_STOP_ACTION;
            }
        }
    }
}

int check_compile(const struct plan *plan, bool selective,
                  struct filter *filter, struct error *error)
{
    AUTO_PROFILE source = profile_copy_settings(plan_rules(plan));
    AUTO_ARRAY pattern_list watched = {0};
    AUTO_POLICY policy = {0};

    array_each(rule, &plan_rules(plan)->rules) {
        profile_add_rule(&source, rule);
    }
    list_watched(plan, &watched);
    array_each(pattern, &watched) {
        profile_add(&source, pattern, PTRACE_STOP_ACTION, ORIGIN_USER, NULL)
            ->overrides = true;
    }
    int result = policy_build(&source, ENFORCER_SNUG, &policy, error);
    /* The watches must not move the limit above which calls get ENOSYS. */
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        policy.sections[abi].enosys_above =
            plan_policy(plan)->sections[abi].enosys_above;
    }
    stop_in_place_of_violations(&policy, selective);
    result = result ?: filter_compile(&policy, filter, error);
    /* The profile fits, but not with the watches. The tracer gives the same
     * verdicts, only more slowly. */
    if (result == -E2BIG) {
        filter_done(filter);
        filter_emit(filter, BPF_RET, PTRACE_STOP_ACTION);
        return 0;
    }
    return result;
}

struct distinct_call {
    enum abi abi;
    struct pattern pattern;
};

static int compare_calls(const void *a, const void *b)
{
    const struct distinct_call *first = a;
    const struct distinct_call *second = b;

    return ORDER(first->abi, second->abi)
               ?: pattern_compare(&first->pattern, &second->pattern);
}

static void note(struct check *check, const struct task *task,
                 const struct call *call)
{
    const struct distinct_call key = {call->abi, pattern_of_call(call)};

    if (check->violations->count == VIOLATION_LIMIT ||
        lookup_find(&check->listed, &key, compare_calls)) {
        return;
    }
    lookup_add(&check->listed, &key, sizeof key, compare_calls);
    struct violation *violation = array_push(check->violations);
    *violation = violation_capture(task->process, task->id, call);
    if (check->samples.list.count < STACK_LIMIT) {
        stack_sample_capture(&check->samples, task->id,
                             array_push(&check->samples.list));
    }
}

/* Tells the user of a call that the second filter refuses. ENOSYS is left out,
 * since a tool then falls back to another call. */
static void note_bypass(const struct check *check, const struct call *call,
                        const struct rule *refusal)
{
    const struct pattern pattern = pattern_of_call(call);
    AUTO_STRBUF message = {0};

    if (refusal->action != ACTION_ERRNO(ENOSYS) &&
        check->refused->list.count < VIOLATION_LIMIT) {
        notation_format(&pattern, &message);
        strbuf_add(&message,
                   " failed, since under file and network rules snug run "
                   "refuses %s",
                   refusal->comment);
        strset_add(check->refused, message.data);
    }
}

uint32_t check_judge(struct check *check, const struct tree *tree,
                     const struct task *task, const struct call *call)
{
    const struct plan *plan = check->plan;
    uint32_t verdict = plan_verdict(plan, call);

    if (policy_is_violation(plan_policy(plan), call) ||
        (action_permits(verdict) && plan->scopes_signals &&
         ptrace_signals_outside(tree, task, call))) {
        note(check, task, call);
        return PTRACE_STOP_ACTION;
    }
    if (verdict != policy_verdict(plan_policy(plan), call)) {
        note_bypass(check, call, bypass_find(plan, call));
    }
    return verdict;
}

void check_finish(struct check *check)
{
    AUTO_FREE frame_list *stacks =
        memory_zeroed(check->violations->count + 1, sizeof *stacks);

    unwind_samples(&check->samples, stacks);
    array_each(violation, check->violations) {
        violation->stack = stacks[violation - check->violations->items];
        if (policy_is_violation(plan_policy(check->plan), &violation->call)) {
            violation_explain(violation, plan_policy(check->plan));
        } else {
            violation->reason = string_copy(
                "snug run keeps this profile's signals inside the tree, "
                "unless snug gen --allow names the call");
        }
    }
}

void check_done(struct check *check)
{
    lookup_done(&check->listed, free);
    stack_samples_done(&check->samples);
}
