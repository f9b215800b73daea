#include "review/replay.h"

#include "lib/profile/reach.h"
#include "lib/syscall/notation.h"
#include "process/violation.h"

#include <sys/socket.h>

/* A trace says of a pointer or an id only that it was zero, if it was. */
static struct call make_example(enum abi abi, const struct pattern *pattern)
{
    struct call call = {abi,
                        pattern->syscall ? syscall_number(pattern->syscall, abi)
                                         : pattern->number,
                        {0}};

    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct argument *argument = syscall_argument(pattern->syscall, i);

        call.arguments[i] =
            condition_is_set(&pattern->conditions[i])
                ? pattern->conditions[i].value
                : argument && argument->kind == ARGUMENT_PRESENCE;
    }
    return call;
}

static bool tests_more_than_recorded(const struct policy *policy,
                                     const struct call *call,
                                     const struct pattern *pattern)
{
    const struct clause_span span =
        policy_clauses(policy, call->abi, call->number);

    array_each(clause, &span) {
        if (!pattern_overlaps(&clause->pattern, pattern)) {
            continue;
        }
        for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
            const struct condition *condition = &clause->pattern.conditions[i];
            const struct argument *argument =
                syscall_argument(clause->pattern.syscall, i);
            uint64_t tested = condition->comparison == COMPARE_BITS
                                  ? condition->mask
                                  : UINT64_MAX;

            if ((uint32_t)(tested &
                           ~(argument ? argument->mask | argument->spare
                                      : 0))) {
                return true;
            }
        }
    }
    return false;
}

/* gen refuses these for the sake of a probe, which a trace marks or leaves
 * untold, and not because every caller copes. */
static bool is_meant_for_probe(const struct rule *rule, const struct call *call)
{
    return rule->action == ACTION_ERRNO(EACCES) ||
           (syscall_role(rule->pattern.syscall) == ROLE_SOCKET &&
            call->arguments[0] == AF_UNIX);
}

static void add_warning(struct replay *replay, const char *call,
                        const char *rest)
{
    AUTO_FREE char *warning = string_format("%s %s", call, rest);

    strset_add(&replay->warnings, warning);
}

static void judge(const struct plan *whole, enum stage stage,
                  const struct sighting *sighting,
                  const struct pattern *pattern, struct replay *replay)
{
    const struct call call = make_example(sighting->key.abi, pattern);
    const struct plan *plan = plan_deciding(whole, stage, &call);
    const struct policy *policy = plan_policy(plan);
    const struct clause *clause = policy_match(policy, &call);
    const uint32_t verdict = plan_verdict(plan, &call);
    const bool noted = clause && !sighting->key.nscd_probe &&
                       refusal_is_worth_noting(clause->rule);
    AUTO_STRBUF name = {0};

    notation_format(pattern, &name);
    if (tests_more_than_recorded(policy, &call, pattern)) {
        add_warning(replay, name.data,
                    "is judged as if the arguments that a trace lacks were "
                    "zero; check the command itself to be sure");
    }
    if (policy_is_violation(policy, &call) ||
        (noted && is_meant_for_probe(clause->rule, &call))) {
        struct violation violation = {
            .known = true, .call = call, .stage = stage};

        violation_explain(&violation, whole);
        *array_push(&replay->misfits) =
            (struct misfit){sighting, strbuf_take(&name), violation.reason};
    } else if (noted || (verdict != policy_verdict(policy, &call) &&
                         verdict != ACTION_ERRNO(ENOSYS))) {
        add_warning(replay, name.data, "would fail under snug run");
    }
}

static bool skips_nscd(const struct plan *whole, enum stage stage,
                       enum abi machine)
{
    const struct call call = {
        machine,
        syscall_number(syscall_by_name("socket"), machine),
        {AF_UNIX, SOCK_STREAM}};
    const struct plan *plan = plan_deciding(whole, stage, &call);

    return action_is_errno(plan_verdict(plan, &call)) &&
           !policy_is_violation(plan_policy(plan), &call);
}

void replay_trace(const struct plan *plan, const struct trace *trace,
                  struct replay *replay)
{
    const struct workload *unstaged = trace_find_unstaged(trace);

    if (plan->serving && unstaged) {
        add_warning(replay, unstaged->label,
                    "was recorded without stages, so the serving stage is not "
                    "checked");
    }
    array_each(sighting, &trace->sightings) {
        const struct pattern *pattern = &sighting->key.pattern;
        const struct call call = make_example(sighting->key.abi, pattern);
        const enum stage stage =
            trace_serves_with(trace, sighting) ? STAGE_SERVING : STAGE_START_UP;
        struct pattern older;

        if (sighting->key.nscd_probe &&
            skips_nscd(plan, stage, trace->architecture)) {
            continue;
        }
        bool falls_back = plan_verdict(plan, &call) == ACTION_ERRNO(ENOSYS) &&
                          trace_fall_back(pattern, &older);
        judge(plan, stage, sighting, falls_back ? &older : pattern, replay);
    }
}

void replay_done(struct replay *replay)
{
    array_each(misfit, &replay->misfits) {
        free(misfit->call);
        free(misfit->reason);
    }
    free(replay->misfits.items);
    strset_done(&replay->warnings);
}
