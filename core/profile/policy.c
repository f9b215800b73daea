#include "core/profile/policy.h"

#include "core/syscall/notation.h"

#include <string.h>
#include <strings.h>

enum {
    CONDITIONAL_RULES_A_SYSCALL = 2048
};

/* Leaving out a runtime's refusal must not allow the call. */
static bool is_visible(const struct profile *profile, const struct rule *rule,
                       enum policy_view view)
{
    if (view == VIEW_ENGINE) {
        return !rule->snug_only;
    }
    return rule->origin != ORIGIN_RUNTIME ||
           (action_permits(profile->default_action) &&
            !action_permits(rule->action));
}

/* Engines cut the constants, not the comparison, to the ABI's width. */
static void narrow(struct pattern *pattern)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        pattern->conditions[i].mask &= UINT32_MAX;
        pattern->conditions[i].value &= UINT32_MAX;
    }
}

bool policy_multiplex(struct pattern *pattern)
{
    for (const char *const *way = (const char *[]){"socketcall", "ipc", NULL};
         pattern->syscall && *way; way++) {
        const struct syscall *multiplexer = syscall_by_name(*way);
        const struct constant_set *calls = multiplexer->filtered[0].names;

        for (size_t i = 0; i < calls->count; i++) {
            if (strcasecmp(strchr(calls->items[i].name, '_') + 1,
                           pattern->syscall->name) == 0) {
                pattern->syscall = multiplexer;
                pattern->conditions[0] = (struct condition){
                    COMPARE_BITS, UINT32_MAX, calls->items[i].value};
                return true;
            }
        }
    }
    return false;
}

static void add_clauses(struct section *section, enum abi abi,
                        const struct rule *rule)
{
    const struct syscall *syscall = rule->pattern.syscall;
    struct clause clause = {.number = syscall ? syscall_number(syscall, abi)
                                              : rule->pattern.number,
                            .pattern = rule->pattern,
                            .action = rule->action,
                            .rule = rule};

    if (abis[abi].narrow) {
        narrow(&clause.pattern);
    }
    if (syscall ? clause.number != SYSCALL_ABSENT : rule->pattern.abi == abi) {
        *array_push(&section->clauses) = clause;
    }
    if (abi == ABI_I386 && policy_multiplex(&clause.pattern)) {
        clause.number = syscall_number(clause.pattern.syscall, abi);
        *array_push(&section->clauses) = clause;
    }
}

static size_t first_condition(const struct clause *clause)
{
    size_t index = 0;

    while (index < SYSCALL_ARGUMENTS &&
           !condition_is_set(&clause->pattern.conditions[index])) {
        index++;
    }
    return index;
}

/* As in libseccomp: an entry without conditions comes first, then those whose
 * first condition is on a later argument, then the file's order. */
static int compare_clauses(const void *first, const void *second)
{
    const struct clause *a = first;
    const struct clause *b = second;

    return ORDER(a->number, b->number)
               ?: ORDER(first_condition(b), first_condition(a))
               ?: ORDER(a->rule, b->rule);
}

static void drop_overruled(struct section *section)
{
    const struct clause *ruling = NULL;
    size_t kept = 0;

    array_each(clause, &section->clauses) {
        struct clause *place = &section->clauses.items[kept];

        if (ruling && ruling->number == clause->number) {
            continue;
        }
        *place = *clause;
        ruling = pattern_is_conditional(&place->pattern) ? NULL : place;
        kept++;
    }
    section->clauses.count = kept;
}

static int report_clash(const struct clause *a, const struct clause *b,
                        struct error *error)
{
    AUTO_TEXT words = {0};

    notation_format(&a->rule->pattern, &words);
    text_add(&words, " is to ");
    action_describe(a->action, &words);
    text_add(&words, ", but ");
    notation_format(&b->rule->pattern, &words);
    text_add(&words, " is to ");
    action_describe(b->action, &words);
    error_describe(error, 0, "two entries disagree about one call: %s",
                   words.data);
    error_advise(error, "remove one, or give them conditions that cannot both "
                        "hold");
    return -EINVAL;
}

static int check_clashes(const struct section *section, struct error *error)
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
            if (other->action != clause->action &&
                first_condition(other) == first_condition(clause) &&
                pattern_overlaps(&other->pattern, &clause->pattern)) {
                return report_clash(other, clause, error);
            }
        }
    }
    return 0;
}

/* runc answers ENOSYS above the highest call that the profile names, so that
 * a newer libc falls back instead of failing. */
static uint32_t find_stub(const struct profile *profile, enum abi abi)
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

static int build_section(const struct profile *profile, enum policy_view view,
                         enum abi abi, struct section *section,
                         struct error *error)
{
    section->enosys_above = find_stub(profile, abi);
    array_each(rule, &profile->rules) {
        /* Engines skip an entry that repeats the default action. */
        if (is_visible(profile, rule, view) &&
            rule->action != profile->default_action) {
            add_clauses(section, abi, rule);
        }
    }
    array_sort(&section->clauses, compare_clauses);
    drop_overruled(section);
    return check_clashes(section, error);
}

int policy_build(const struct profile *profile, enum policy_view view,
                 struct policy *policy, struct error *error)
{
    policy->default_action = profile->default_action;
    policy->unknown_action = ACTION_ERRNO(ENOSYS);
    policy->foreign_action = SECCOMP_RET_KILL_PROCESS;
    policy->newest_known = view == VIEW_SNUG ? profile->newest_known : 0;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if ((profile->abis & ABI_BIT(abi)) && abis[abi].host == profile->host) {
            policy->abis |= ABI_BIT(abi);
            TRY(build_section(profile, view, abi, &policy->sections[abi],
                              error));
        }
    }
    return 0;
}

int policy_build_native(const struct profile *profile, struct policy *policy,
                        struct error *error)
{
    if (profile->host != ABI_NATIVE) {
        error_describe(
            error, 0,
            "architectures: the profile is for %s, and this machine is %s",
            abi_names[profile->host], abi_names[ABI_NATIVE]);
        error_advise(error, "trace the tool here and generate again");
        return -EINVAL;
    }
    return policy_build(profile, VIEW_SNUG, policy, error);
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
    const struct clause *clauses = policy->sections[abi].clauses.items;
    size_t count = policy->sections[abi].clauses.count;
    size_t low = 0;
    size_t high = count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (clauses[middle].number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    while (high < count && clauses[high].number == number) {
        high++;
    }
    return (struct clause_span){high > low ? &clauses[low] : NULL, high - low};
}

uint32_t policy_fallback(const struct policy *policy, enum abi abi,
                         uint32_t number)
{
    const struct syscall *syscall = syscall_by_number(abi, number);
    uint32_t shared = syscall ? syscall->numbers[ABI_X86_64] : 0;
    bool unknown =
        !syscall || (shared != SYSCALL_ABSENT && shared > policy->newest_known);

    if (((policy->newest_known && unknown) ||
         number > policy->sections[abi].enosys_above) &&
        policy_clauses(policy, abi, number).count == 0) {
        return policy->unknown_action;
    }
    return policy->default_action;
}

uint32_t policy_verdict(const struct policy *policy, const struct call *call)
{
    uint64_t arguments[SYSCALL_ARGUMENTS];

    if (call->abi == ABI_COUNT || !(policy->abis & ABI_BIT(call->abi))) {
        return policy->foreign_action;
    }
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        arguments[i] = call->arguments[i] &
                       (abis[call->abi].narrow ? UINT32_MAX : UINT64_MAX);
    }
    struct clause_span span = policy_clauses(policy, call->abi, call->number);
    for (size_t i = 0; i < span.count; i++) {
        if (pattern_admits(&span.items[i].pattern, arguments)) {
            return span.items[i].action;
        }
    }
    return policy_fallback(policy, call->abi, call->number);
}
