#include "gen/sets.h"

#include "gen/edit.h"

static void deny(struct rule_sets *sets, struct rule rule)
{
    rule.action = SECCOMP_RET_KILL_PROCESS;
    rule.comment = rule.comment ?: "given with --deny";
    profile_merge(&sets->denied, &rule);
}

/* Of two inputs that refuse a call with different errnos, the later wins. The
 * earlier keeps the rest of its rule, which profile_merge would drop whole. */
static int refuse(struct rule_sets *sets, const struct rule *rule,
                  struct error *error)
{
    bool disagrees = false;

    array_each(position,
               syscall_index_find(&sets->refused.index, &rule->pattern)) {
        const struct rule *other = &sets->refused.rules.items[*position];

        disagrees |=
            other->action != rule->action && rules_overlap(other, rule);
    }
    TRY(disagrees
            ? profile_subtract(&sets->refused, rule, RULES_REFUSALS, error)
            : 0);
    profile_add_rule(&sets->refused, rule);
    return 0;
}

static int sort_rule(const struct gen_request *request,
                     const struct profile *input, struct rule rule,
                     struct rule_sets *sets, struct error *error)
{
    if (rule.origin == ORIGIN_MARGIN && request->fit.exact) {
        return 0;
    }
    if (action_permits(rule.action)) {
        rule.action = SECCOMP_RET_ALLOW;
        profile_add_rule(rule.origin == ORIGIN_MARGIN  ? &sets->margin
                         : rule.origin == ORIGIN_EVENT ? &sets->events
                                                       : &sets->granted,
                         &rule);
    } else if (rule.origin != ORIGIN_USER) {
        profile_add_rule(&sets->fallbacks, &rule);
    } else if (action_is_fatal(rule.action) ||
               rule.action == input->default_action) {
        deny(sets, rule);
    } else {
        return refuse(sets, &rule, error);
    }
    return 0;
}

int rule_sets_build(const struct gen_request *request, unsigned abi_set,
                    struct rule_sets *sets, struct error *error)
{
    sets->denied =
        (struct profile){.abis = abi_set, .default_action = SECCOMP_RET_ALLOW};
    array_each(input, &request->profiles) {
        array_each(rule, &input->rules) {
            TRY(sort_rule(request, input, *rule, sets, error));
        }
    }
    array_each(pattern, &request->allowed) {
        const struct rule rule = {*pattern, SECCOMP_RET_ALLOW, ORIGIN_USER,
                                  .comment = "given with --allow"};

        profile_add_rule(&sets->granted, &rule);
        TRY(profile_subtract(&sets->denied, &rule, RULES_REFUSALS, error));
        TRY(profile_subtract(&sets->refused, &rule, RULES_REFUSALS, error));
    }
    array_each(pattern, &request->denied) {
        deny(sets, (struct rule){*pattern, .origin = ORIGIN_USER});
    }
    return 0;
}

void rule_sets_done(struct rule_sets *sets)
{
    profile_done(&sets->denied);
    profile_done(&sets->refused);
    profile_done(&sets->granted);
    profile_done(&sets->events);
    profile_done(&sets->margin);
    profile_done(&sets->fallbacks);
}
