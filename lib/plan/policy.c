#include "lib/plan/policy.h"

#include "lib/syscall/notation.h"
#include "lib/util/bisect.h"

#include <string.h>

enum {
    CONDITIONAL_RULES_A_SYSCALL = 2048
};

bool policy_includes(const struct profile *profile, const struct rule *rule,
                     enum enforcer enforcer)
{
    if (enforcer == ENFORCER_ENGINE) {
        return !rule->snug_only;
    }
    /* Leaving out a runtime's refusal must not allow the call. */
    return rule->origin != ORIGIN_RUNTIME ||
           (action_permits(profile->default_action) &&
            !action_permits(rule->action));
}

static uint64_t argument_width(enum abi abi)
{
    return abis[abi].compat ? UINT32_MAX : UINT64_MAX;
}

/* Engines cut the constants, not the comparison, to the ABI's width. */
static void cut_to_32_bits(struct pattern *pattern)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        pattern->conditions[i].mask &= UINT32_MAX;
        pattern->conditions[i].value &= UINT32_MAX;
    }
}

bool policy_multiplex(struct pattern *pattern)
{
    uint32_t operation = 0;
    const struct syscall *multiplexer =
        syscall_multiplexer(pattern->syscall, &operation);

    if (multiplexer) {
        pattern->syscall = multiplexer;
        pattern->conditions[0] =
            (struct condition){COMPARE_BITS, UINT32_MAX, operation};
    }
    return multiplexer != NULL;
}

static void add_clauses(struct section *section, enum abi abi,
                        const struct rule *rule, enum clause_rank rank)
{
    const struct syscall *syscall = rule->pattern.syscall;
    struct clause clause = {.number = syscall ? syscall_number(syscall, abi)
                                              : rule->pattern.number,
                            .pattern = rule->pattern,
                            .action = rule->action,
                            .rule = rule,
                            .rank = rank};

    if (abis[abi].compat) {
        cut_to_32_bits(&clause.pattern);
    }
    if (syscall ? clause.number != SYSCALL_ABSENT : rule->pattern.abi == abi) {
        *array_push(&section->clauses) = clause;
    }
    if (abi == ABI_I386 && policy_multiplex(&clause.pattern)) {
        clause.number = syscall_number(clause.pattern.syscall, abi);
        /* The multiplexer hides the arguments, so this clause is wider than its
         * rule, and must not override anything. */
        if (rule->overrides && pattern_is_conditional(&rule->pattern)) {
            clause.rank = RANK_LAST;
        }
        *array_push(&section->clauses) = clause;
    }
}

size_t pattern_precedence(const struct pattern *pattern)
{
    size_t index = 0;

    while (index < SYSCALL_ARGUMENTS &&
           !condition_is_set(&pattern->conditions[index])) {
        index++;
    }
    return index;
}

static int compare_clauses(const void *first, const void *second)
{
    const struct clause *a = first;
    const struct clause *b = second;

    return ORDER(a->number, b->number)
               ?: ORDER(a->rank, b->rank)
               ?: ORDER(pattern_precedence(&b->pattern), pattern_precedence(&a->pattern))
               ?: ORDER(a->rule, b->rule);
}

/* A clause without conditions leaves nothing for those after it. */
static void drop_overruled(struct section *section)
{
    const struct clause *ruling = NULL;
    size_t kept = 0;

    array_each(clause, &section->clauses) {
        struct clause *slot = &section->clauses.items[kept];

        if (ruling && ruling->number == clause->number) {
            continue;
        }
        *slot = *clause;
        ruling = pattern_is_conditional(&slot->pattern) ? NULL : slot;
        kept++;
    }
    section->clauses.count = kept;
}

static int report_clash(const struct clause *a, const struct clause *b,
                        struct error *error)
{
    AUTO_STRBUF message = {0};

    notation_format(&a->rule->pattern, &message);
    strbuf_add(&message, " is to ");
    action_describe(a->action, &message);
    strbuf_add(&message, ", but ");
    notation_format(&b->rule->pattern, &message);
    strbuf_add(&message, " is to ");
    action_describe(b->action, &message);
    error_describe(error, 0, "two entries disagree about one call: %s",
                   message.data);
    error_advise(error, "remove one, or give them conditions that cannot both "
                        "hold");
    return -EINVAL;
}

static int check_clashes(const struct section *section, enum abi abi,
                         struct error *error)
{
    const struct clause *start = section->clauses.items;

    array_each(clause, &section->clauses) {
        start = start->number == clause->number ? start : clause;
        if (clause - start >= CONDITIONAL_RULES_A_SYSCALL) {
            error_describe(
                error, 0, "%s has over %d entries, too many for the kernel",
                clause->pattern.syscall->name, CONDITIONAL_RULES_A_SYSCALL);
            error_advise(error, "allow it with fewer conditions");
            return -E2BIG;
        }
        for (const struct clause *other = start; other < clause; other++) {
            if (other->action != clause->action && other->rank == RANK_FILE &&
                clause->rank == RANK_FILE &&
                pattern_precedence(&other->pattern) ==
                    pattern_precedence(&clause->pattern) &&
                pattern_overlaps_within(&other->pattern, &clause->pattern,
                                        argument_width(abi))) {
                return report_clash(other, clause, error);
            }
        }
    }
    return 0;
}

/* runc answers ENOSYS above the highest call that the profile names, so that
 * a newer libc falls back instead of failing. */
static uint32_t find_enosys_stub(const struct profile *profile, enum abi abi)
{
    uint32_t highest = 0;

    if (profile->newest_known || !action_is_errno(profile->default_action)) {
        return UINT32_MAX;
    }
    array_each(rule, &profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;

        if (syscall && syscall->numbers[abi] < SYSCALL_NUMBER_LIMIT &&
            syscall_number(syscall, abi) > highest) {
            highest = syscall_number(syscall, abi);
        }
    }
    return highest ?: UINT32_MAX;
}

/* Engines skip an entry that repeats the default action. One of gen's changes
 * no verdict either, but says that the refusal is no violation. */
static bool is_skipped(const struct profile *profile, const struct rule *rule)
{
    return rule->action == profile->default_action && !rule->overrides &&
           !(rule->snug_only && rule->origin != ORIGIN_USER &&
             action_is_errno(rule->action));
}

static int build_section(const struct profile *profile, enum enforcer enforcer,
                         enum abi abi, struct section *section,
                         struct error *error)
{
    section->enosys_above = find_enosys_stub(profile, abi);
    array_each(rule, &profile->rules) {
        if (policy_includes(profile, rule, enforcer) &&
            !is_skipped(profile, rule)) {
            add_clauses(section, abi, rule,
                        rule->overrides ? RANK_OVERRIDE
                        : rule->action == profile->default_action ? RANK_LAST
                                                                  : RANK_FILE);
        }
    }
    array_sort(&section->clauses, compare_clauses);
    drop_overruled(section);
    return check_clashes(section, abi, error);
}

int policy_build(const struct profile *profile, enum enforcer enforcer,
                 struct policy *policy, struct error *error)
{
    policy->default_action = profile->default_action;
    policy->unknown_action = ACTION_ERRNO(ENOSYS);
    policy->foreign_action = SECCOMP_RET_KILL_PROCESS;
    policy->newest_known =
        enforcer == ENFORCER_SNUG ? profile->newest_known : 0;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if ((profile->abis & ABI_BIT(abi)) &&
            abis[abi].machine == profile->machine) {
            policy->abis |= ABI_BIT(abi);
            TRY(build_section(profile, enforcer, abi, &policy->sections[abi],
                              error));
        }
    }
    return 0;
}

void policy_done(struct policy *policy)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        free(policy->sections[abi].clauses.items);
    }
    *policy = (struct policy){0};
}

struct clause_span policy_clauses(const struct policy *policy, enum abi abi,
                                  uint32_t number)
{
    const struct section *section = &policy->sections[abi];
    size_t low =
        array_bisect(clause, &section->clauses, clause->number < number);

    if (low == section->clauses.count ||
        section->clauses.items[low].number != number) {
        return (struct clause_span){0};
    }
    struct clause_span rest = {&section->clauses.items[low],
                               section->clauses.count - low};
    rest.count = array_bisect(clause, &rest, clause->number == number);
    return rest;
}

/* Whether the call is newer than the profile, and so gets ENOSYS. */
static bool is_too_new(const struct policy *policy, enum abi abi,
                       uint32_t number)
{
    const struct syscall *syscall = syscall_by_number(abi, number);
    uint32_t shared = syscall ? syscall->numbers[ABI_X86_64] : 0;
    bool unknown =
        !syscall || (shared != SYSCALL_ABSENT && shared > policy->newest_known);

    return ((policy->newest_known && unknown) ||
            number > policy->sections[abi].enosys_above) &&
           policy_clauses(policy, abi, number).count == 0;
}

static bool is_foreign(const struct policy *policy, const struct call *call)
{
    return call->abi == ABI_COUNT || !(policy->abis & ABI_BIT(call->abi));
}

uint32_t policy_fallback(const struct policy *policy, enum abi abi,
                         uint32_t number)
{
    return is_too_new(policy, abi, number) ? policy->unknown_action
                                           : policy->default_action;
}

const struct clause *clauses_match(struct clause_span span,
                                   const struct call *call)
{
    const uint64_t width = argument_width(call->abi);
    uint64_t arguments[SYSCALL_ARGUMENTS];

    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        arguments[i] = call->arguments[i] & width;
    }
    array_each(clause, &span) {
        if (pattern_admits(&clause->pattern, arguments)) {
            return clause;
        }
    }
    return NULL;
}

const struct clause *policy_match(const struct policy *policy,
                                  const struct call *call)
{
    return is_foreign(policy, call)
               ? NULL
               : clauses_match(policy_clauses(policy, call->abi, call->number),
                               call);
}

uint32_t policy_verdict(const struct policy *policy, const struct call *call)
{
    const struct clause *clause = policy_match(policy, call);

    if (is_foreign(policy, call)) {
        return policy->foreign_action;
    }
    return clause ? clause->action
                  : policy_fallback(policy, call->abi, call->number);
}

bool policy_is_violation(const struct policy *policy, const struct call *call)
{
    const struct clause *clause = policy_match(policy, call);

    if (clause) {
        return action_is_fatal(clause->action);
    }
    return is_foreign(policy, call) ||
           (policy->default_action != SECCOMP_RET_ALLOW &&
            !is_too_new(policy, call->abi, call->number));
}
