#include "tracer/ptrace/check.h"

#include "lib/plan/bypass.h"
#include "lib/plan/compile.h"
#include "lib/profile/reach.h"
#include "lib/syscall/notation.h"
#include "process/unwind.h"
#include "tracer/ptrace/call.h"
#include "tracer/ptrace/probes.h"

enum {
    STACK_LIMIT = 256
};

static const char scope_reason[] =
    "snug run keeps this profile's signals inside the tree, unless snug gen "
    "--allow names the call";

/* The check's filter is the whole life's, so these stop at start-up too. */
static void list_staged(const struct plan *plan, pattern_list *watched)
{
    for (size_t i = 0; i < syscall_count; i++) {
        if (syscalls[i].role == ROLE_LISTEN || syscalls[i].role == ROLE_WAIT) {
            *array_push(watched) = (struct pattern){.syscall = &syscalls[i]};
        }
    }
    plan_list_start_up_only(plan, watched);
    array_each(rule, &plan_rules(plan->serving)->rules) {
        if (!action_permits(rule->action)) {
            *array_push(watched) = rule->pattern;
        }
    }
}

/* Lists the calls that must stop even where the profile allows them. A needless
 * stop costs only time. */
static void list_watched(const struct plan *plan, pattern_list *watched)
{
    for (size_t i = 0; i < syscall_count; i++) {
        if ((check_needs_uses(plan) && syscall_has_operands(&syscalls[i])) ||
            (plan->limits_hosts && syscalls[i].role >= ROLE_READ) ||
            (plan->scopes_signals && syscalls[i].signals)) {
            *array_push(watched) = (struct pattern){.syscall = &syscalls[i]};
        }
    }
    filters_list_watched(WATCHER_CHECK, watched);
    if (plan->serving) {
        list_staged(plan, watched);
    }
    array_each(rule, &plan->filters[FILTER_BYPASS].source.rules) {
        *array_push(watched) = rule->pattern;
    }
    array_each(rule, &plan_rules(plan)->rules) {
        if (refusal_is_worth_noting(rule)) {
            *array_push(watched) = rule->pattern;
        }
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

static bool is_new(struct check *check, const struct call *call)
{
    const struct distinct_call key = {call->abi, pattern_of_call(call)};

    return check->violations->count < VIOLATION_LIMIT &&
           !lookup_find(&check->listed, &key, compare_calls);
}

static void capture(struct check *check, const struct task *task,
                    const struct call *call, struct suspect *suspect)
{
    suspect->violation = violation_capture(task, call);
    if (is_new(check, call) && check->samples.list.count < STACK_LIMIT) {
        stack_sample_capture(&check->samples, task->id, &suspect->sample);
    }
}

static void list_suspect(struct check *check, struct suspect *suspect)
{
    const struct call call = suspect->violation.call;
    const struct distinct_call key = {call.abi, pattern_of_call(&call)};

    lookup_add(&check->listed, &key, sizeof key, compare_calls);
    *array_push(check->violations) =
        TAKE(suspect->violation, (struct violation){0});
    if (check->samples.list.count < STACK_LIMIT) {
        *array_push(&check->samples.list) =
            TAKE(suspect->sample, (struct stack_sample){0});
    }
}

static void log_event(const struct check *check, const struct task *task,
                      const struct call *call, const char *reason)
{
    if (check->events) {
        event_log_call(check->events, task, call, SECCOMP_RET_ALLOW, reason);
    }
}

bool check_settle(struct check *check, const struct task *task,
                  struct suspect *suspect, bool nscd_probe)
{
    if (!suspect->violation.known) {
        return false;
    }
    if (!nscd_probe) {
        log_event(check, task, &suspect->violation.call, NULL);
    }
    if (!nscd_probe && is_new(check, &suspect->violation.call)) {
        list_suspect(check, suspect);
    }
    violation_done(&suspect->violation);
    stack_sample_done(&suspect->sample);
    *suspect = (struct suspect){0};
    return nscd_probe;
}

static void note(struct check *check, const struct task *task,
                 const struct call *call)
{
    struct suspect suspect = {0};

    if (is_new(check, call)) {
        capture(check, task, call, &suspect);
        list_suspect(check, &suspect);
    }
}

static void note_refusal(const struct check *check, const struct call *call)
{
    const struct pattern pattern = pattern_of_call(call);
    AUTO_STRBUF message = {0};

    notation_format(&pattern, &message);
    strbuf_add(&message, " failed, as it would under snug run; if the tool "
                         "cannot do without it, give it to snug gen --allow");
    strset_add(check->refused, message.data);
}

/* Returns whether the call is to go ahead. */
static bool judge_refusal(struct check *check, const struct task *task,
                          const struct rule *rule, const struct call *call,
                          struct suspect *suspect)
{
    switch (probe_judge(rule, task->id, call)) {
    case PROBE_REAL:
        log_event(check, task, call, NULL);
        note(check, task, call);
        return true;
    case PROBE_UNDECIDED:
        capture(check, task, call, suspect);
        return true;
    case PROBE_UNKNOWABLE:
        note_refusal(check, call);
        return false;
    default:
        return false;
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
                     const struct task *task, const struct call *call,
                     struct suspect *suspect)
{
    const struct plan *plan = plan_deciding(check->plan, task->stage, call);
    const struct clause *clause = policy_match(plan_policy(plan), call);
    uint32_t verdict = plan_verdict(plan, call);

    if (policy_is_violation(plan_policy(plan), call)) {
        log_event(check, task, call, NULL);
        note(check, task, call);
        return PTRACE_STOP_ACTION;
    }
    if (action_permits(verdict) && plan->scopes_signals &&
        ptrace_signals_outside(tree, task, call)) {
        log_event(check, task, call, scope_reason);
        note(check, task, call);
        return PTRACE_STOP_ACTION;
    }
    if (clause && refusal_is_worth_noting(clause->rule) &&
        judge_refusal(check, task, clause->rule, call, suspect)) {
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
        const struct policy *policy = plan_policy(
            plan_deciding(check->plan, violation->stage, &violation->call));
        const struct clause *clause = policy_match(policy, &violation->call);

        if (policy_is_violation(policy, &violation->call)) {
            violation_explain(violation, check->plan);
        } else if (clause && refusal_is_worth_noting(clause->rule)) {
            violation->reason = string_format(
                "snug run fails it with %s, by a rule that is meant for a "
                "probe of libc's or the runtime's",
                errno_name(clause->action & SECCOMP_RET_DATA));
        } else {
            violation->reason = string_copy(scope_reason);
        }
    }
}

void check_done(struct check *check)
{
    lookup_done(&check->listed, free);
    stack_samples_done(&check->samples);
}
