#include "gen/edit.h"

#include "lib/plan/policy.h"
#include "lib/syscall/describe.h"
#include "lib/syscall/region.h"

typedef void add_fn(struct profile *profile, const struct rule *rule);

static void add_plainly(struct profile *profile, const struct rule *rule)
{
    profile_add_rule(profile, rule);
}

/* Adds the rule for wherever the selector does not hold. */
static void add_outside(struct profile *profile, struct rule rule,
                        const struct selector *selector, add_fn *add)
{
    AUTO_ARRAY selector_list rest = {0};

    selector_subtract(&rule.selector, selector, &rest);
    array_each(part, &rest) {
        rule.selector = *part;
        add(profile, &rule);
    }
}

/* Two rules that agree can stand side by side, so neither is split for the
 * other: one counts only where it covers the other's whole selector. */
static bool bears_on(const struct rule *rule, const struct rule *other)
{
    return rule->action == other->action
               ? selector_covers(&rule->selector, &other->selector)
               : selector_overlaps(&rule->selector, &other->selector);
}

static bool keeps_out(const struct rule *old, const struct rule *new)
{
    bool agrees = action_permits(new->action) ? action_permits(old->action)
                                              : old->action == new->action;

    return bears_on(old, new) &&
           (agrees ? pattern_covers(&old->pattern, &new->pattern)
                   : !action_permits(new->action) &&
                         pattern_overlaps(&old->pattern, &new->pattern));
}

static bool displaces(const struct rule *new, const struct rule *old)
{
    return bears_on(new, old) &&
           (!pattern_is_conditional(&new->pattern) ||
            (old->action !=
             new->action &&pattern_overlaps(&old->pattern, &new->pattern)));
}

void profile_merge(struct profile *profile, const struct rule *rule)
{
    const position_list *positions =
        syscall_index_find(&profile->index, &rule->pattern);

    if (rule->action == profile->default_action ||
        profile->rules.count > PROFILE_RULE_LIMIT ||
        (rule->pattern.syscall &&
         !profile_can_name(profile, rule->pattern.syscall))) {
        return;
    }
    array_each(position, positions) {
        const struct rule *old = &profile->rules.items[*position];

        if (old->action != profile->default_action && keeps_out(old, rule)) {
            add_outside(profile, *rule, &old->selector, profile_merge);
            return;
        }
    }
    for (size_t i = positions->count; i-- > 0;) {
        struct rule *old = &profile->rules.items[positions->items[i]];

        if (old->action == profile->default_action || !displaces(rule, old)) {
            continue;
        }
        if (rule->origin == ORIGIN_RUNTIME && old->origin != ORIGIN_RUNTIME) {
            old->snug_only = true;
        } else {
            add_outside(profile, *old, &rule->selector, add_plainly);
            profile_remove(profile, positions->items[i]);
        }
    }
    profile_add_rule(profile, rule);
}

void profile_grant(struct profile *profile, const struct pattern *pattern,
                   enum origin origin, const char *comment)
{
    profile_merge(profile, &(struct rule){*pattern, SECCOMP_RET_ALLOW, origin,
                                          .comment = comment});
}

static int report_too_large(const struct pattern *pattern, struct error *error)
{
    AUTO_STRBUF name = {0};

    describe_name(pattern->syscall, pattern->number, &name);
    error_describe(error, 0, "the rules for %s become too many for the kernel",
                   name.data);
    error_advise(error, "give it fewer or simpler conditions");
    return -E2BIG;
}

static int add_pieces(struct profile *profile, struct rule rule,
                      const pattern_list *pieces)
{
    array_each(piece, pieces) {
        rule.pattern = *piece;
        profile_add_rule(profile, &rule);
    }
    return profile->rules.count > PROFILE_RULE_LIMIT ? -E2BIG : 0;
}

static enum rule_kinds kind_of(const struct rule *rule)
{
    if (!action_permits(rule->action)) {
        return rule->origin == ORIGIN_MARGIN &&
                       rule->action == ACTION_ERRNO(EACCES)
                   ? RULES_PROBE_REFUSALS
                   : RULES_OTHER_REFUSALS;
    }
    return rule->origin == ORIGIN_MARGIN ? RULES_MARGIN_GRANTS
                                         : RULES_OTHER_GRANTS;
}

int profile_subtract(struct profile *profile, const struct rule *hole,
                     enum rule_kinds kinds, struct error *error)
{
    const position_list *positions =
        syscall_index_find(&profile->index, &hole->pattern);

    for (size_t i = positions->count; i-- > 0;) {
        struct rule rule = profile->rules.items[positions->items[i]];
        AUTO_ARRAY pattern_list pieces = {0};

        if (!(kind_of(&rule) & kinds) || !rules_overlap(&rule, hole)) {
            continue;
        }
        add_outside(profile, rule, &hole->selector, add_plainly);
        selector_intersect(&rule.selector, &hole->selector, &rule.selector);
        *array_push(&pieces) = rule.pattern;
        if (region_subtract(&pieces, &hole->pattern, UINT64_MAX) < 0 ||
            add_pieces(profile, rule, &pieces) < 0) {
            return report_too_large(&hole->pattern, error);
        }
        profile_remove(profile, positions->items[i]);
    }
    return 0;
}

int profile_withdraw(struct profile *profile, const struct rule *hole,
                     struct error *error)
{
    struct rule multiplexed = *hole;

    TRY(profile_subtract(profile, hole, RULES_GRANTS, error));
    return policy_multiplex(&multiplexed.pattern)
               ? profile_subtract(profile, &multiplexed, RULES_GRANTS, error)
               : 0;
}

/* Engines skip a rule that repeats the default action, so it ranks last. */
static int compare_precedence(const struct profile *profile,
                              const struct rule *a, const struct rule *b)
{
    return ORDER(a->action == profile->default_action, b->action == profile->default_action)
               ?: ORDER(pattern_precedence(&b->pattern), pattern_precedence(&a->pattern))
               ?: ORDER(a, b);
}

/* A rule that repeats the default changes no verdict, but if it refuses, it
 * records what is to hold under another default. */
static bool has_meaning(const struct profile *profile, const struct rule *rule)
{
    const struct pattern *pattern = &rule->pattern;

    return policy_includes(profile, rule, ENFORCER_SNUG) &&
           selector_overlaps(&rule->selector, &rule->selector) &&
           (rule->action == profile->default_action
                ? rule->origin != ORIGIN_RUNTIME &&
                      !action_permits(rule->action)
            : pattern->syscall ? profile_can_name(profile, pattern->syscall)
                               : profile->abis & ABI_BIT(pattern->abi));
}

static bool overrules(const struct profile *profile, const struct rule *other,
                      const struct rule *rule)
{
    if (rule->action == profile->default_action &&
        !action_permits(other->action)) {
        return false;
    }
    return (other->action != rule->action ||
            !pattern_is_conditional(&other->pattern)) &&
           compare_precedence(profile, other, rule) < 0 &&
           bears_on(other, rule) && has_meaning(profile, other);
}

static int flatten_rule(const struct profile *profile, const struct rule *rule,
                        struct profile *flat, struct error *error)
{
    AUTO_ARRAY pattern_list masks = {0};
    AUTO_PROFILE pieces = {0};

    if (region_expand(&rule->pattern, UINT64_MAX, &masks) < 0 ||
        add_pieces(&pieces, *rule, &masks) < 0) {
        return report_too_large(&rule->pattern, error);
    }
    array_each(position, syscall_index_find(&profile->index, &rule->pattern)) {
        const struct rule *other = &profile->rules.items[*position];

        if (overrules(profile, other, rule)) {
            TRY(profile_subtract(&pieces, other, RULES_ALL, error));
        }
    }
    array_each(piece, &pieces.rules) {
        profile_add_rule(flat, piece)->snug_only = !piece->pattern.syscall;
    }
    return flat->rules.count > PROFILE_RULE_LIMIT
               ? report_too_large(&rule->pattern, error)
               : 0;
}

int profile_flatten(const struct profile *profile, struct profile *flat,
                    struct error *error)
{
    *flat = profile_copy_settings(profile);
    array_each(rule, &profile->rules) {
        if (has_meaning(profile, rule)) {
            TRY(flatten_rule(profile, rule, flat, error));
        } else if (rule->origin == ORIGIN_RUNTIME &&
                   action_permits(rule->action) &&
                   !selector_is_set(&rule->selector)) {
            *array_push(&flat->runtime_grants) = rule->pattern;
        }
    }
    array_each(unknown, &profile->unknown) {
        profile_add_unknown(flat, &unknown->rule, unknown->name, NULL);
    }
    return 0;
}

bool profile_has_grant(const struct profile *profile,
                       const struct pattern *pattern)
{
    array_each(position, syscall_index_find(&profile->index, pattern)) {
        const struct rule *rule = &profile->rules.items[*position];

        if (action_permits(rule->action) && !selector_is_set(&rule->selector) &&
            pattern_covers(&rule->pattern, pattern)) {
            return true;
        }
    }
    return false;
}

bool profile_meets_trigger(const struct pattern *pattern, const void *profile)
{
    return profile_allows_some(profile, pattern);
}
