#include "review/elsewhere.h"

#include "lib/profile/profile_json.h"
#include "review/grants.h"

enum {
    CELL_LIMIT = 1024
};

/* Splits the hosts into cells, so that each of the profile's rules on the
 * syscall applies in the whole of a cell or in none of it. */
static void split_cells(const struct profile *profile,
                        const struct pattern *whole, selector_list *cells)
{
    array_each(position, syscall_index_find(&profile->index, whole)) {
        const struct selector *by = &profile->rules.items[*position].selector;
        struct selector inside;

        if (cells->count > CELL_LIMIT) {
            return;
        }
        AUTO_ARRAY selector_list before = TAKE(*cells, (selector_list){0});
        array_each(cell, &before) {
            if (selector_intersect(cell, by, &inside)) {
                *array_push(cells) = inside;
            }
            selector_subtract(cell, by, cells);
        }
    }
}

/* The plan for one syscall in one cell. Returns false where its rules
 * clash, which some engines accept and settle in their own way. */
static bool plan_cell(const struct profile *profile, const struct rule *cell,
                      enum abi abi, enum enforcer enforcer, struct plan *plan)
{
    const struct host host = {.machine = abis[abi].machine};
    AUTO_PROFILE there = {.machine = host.machine,
                          .abis = ABI_BIT(abi),
                          .default_action = profile->default_action};
    struct error ignored;

    array_each(position, syscall_index_find(&profile->index, &cell->pattern)) {
        const struct rule *rule = &profile->rules.items[*position];

        if (selector_covers(&rule->selector, &cell->selector)) {
            profile_add_rule(&there, rule)->selector = (struct selector){0};
        }
    }
    return plan_build(&there, &host,
                      &(struct plan_options){.enforcer = enforcer}, plan,
                      &ignored) == 0;
}

static bool have_same_rules(const struct profile *a, const struct profile *b)
{
    bool same = a->default_action == b->default_action &&
                a->rules.count == b->rules.count;

    for (size_t i = 0; same && i < a->rules.count; i++) {
        const struct rule *first = &a->rules.items[i];
        const struct rule *second = &b->rules.items[i];

        same = first->action == second->action &&
               first->origin == second->origin &&
               first->snug_only == second->snug_only &&
               pattern_compare(&first->pattern, &second->pattern) == 0;
    }
    return same;
}

/* Returns an ABI that has the rule's syscall where the rule applies, or
 * ABI_COUNT. */
static enum abi find_abi(const struct rule *rule)
{
    enum abi abi = 0;

    while (abi < ABI_COUNT &&
           (rule->pattern.syscall->numbers[abi] == SYSCALL_ABSENT ||
            !selector_includes_machine(&rule->selector, abis[abi].machine))) {
        abi++;
    }
    return abi;
}

/* A difference that cannot be settled counts as a gain. */
static void compare_cell(const struct subject *more, const struct subject *less,
                         enum enforcer enforcer, const struct rule *cell,
                         strv *excess)
{
    const struct syscall *syscall = cell->pattern.syscall;
    AUTO_ARRAY pattern_list gained = {0};
    AUTO_STRBUF entry = {0};
    AUTO_PLAN wider = {0};
    AUTO_PLAN narrower = {0};
    struct error ignored;
    enum abi abi = find_abi(cell);

    /* snug run always assumes Docker's default capabilities. */
    if (abi == ABI_COUNT || (enforcer == ENFORCER_SNUG &&
                             !selector_holds(&cell->selector, abis[abi].machine,
                                             cell->selector.kernel_from))) {
        return;
    }
    bool settled = plan_cell(&more->profile, cell, abi, enforcer, &wider);
    if (!plan_cell(&less->profile, cell, abi, enforcer, &narrower)) {
        policy_done(&narrower.filters[FILTER_PROFILE].policy);
    }
    if (have_same_rules(plan_rules(&wider), plan_rules(&narrower))) {
        return;
    }
    const struct call call = {abi, syscall_number(syscall, abi), {0}};
    if (!settled ||
        grants_list_gained(&wider, &narrower, &call, &gained, &(bool){false},
                           &ignored) < 0 ||
        gained.count) {
        strbuf_add(&entry, "%s",
                   action_permits(more->profile.default_action)
                       ? "no refusal of "
                       : "");
        profile_describe_entry(syscall->name, cell, &entry);
        strv_push(excess, entry.data);
    }
}

static void add_unknown(const char *name, const struct rule *rule, bool grants,
                        struct strset *entries)
{
    AUTO_STRBUF entry = {0};

    if (!rule->snug_only && action_permits(rule->action) == grants) {
        strbuf_add(&entry, "%s", grants ? "" : "no refusal of ");
        profile_describe_entry(name, rule, &entry);
        strset_add(entries, entry.data);
    }
}

static void list_unknown(const struct subject *subject, bool grants,
                         struct strset *entries)
{
    array_each(unknown, &subject->profile.unknown) {
        add_unknown(unknown->name, &unknown->rule, grants, entries);
    }
    array_each(rule, &subject->profile.rules) {
        if (rule->pattern.syscall && find_abi(rule) == ABI_COUNT) {
            add_unknown(rule->pattern.syscall->name, rule, grants, entries);
        }
    }
}

/* An entry for a name or a machine that snug does not know can only be compared
 * as text. This lists the grants, or the refusals, that only the first has. */
static void compare_unknown(const struct subject *with,
                            const struct subject *without, bool grants,
                            strv *excess)
{
    AUTO_STRSET own = {0};
    AUTO_STRSET other = {0};

    list_unknown(with, grants, &own);
    list_unknown(without, grants, &other);
    array_each(entry, &own.list) {
        if (!strset_has(&other, *entry)) {
            strv_push(excess, *entry);
        }
    }
}

int elsewhere_list_excess(const struct subject *more,
                          const struct subject *less, enum enforcer enforcer,
                          strv *excess, struct error *error)
{
    const struct host *here = &more->plans[enforcer].host;

    for (size_t i = 0; i < syscall_count; i++) {
        const struct pattern whole = {.syscall = &syscalls[i]};
        AUTO_ARRAY selector_list cells = {0};

        *array_push(&cells) = (struct selector){0};
        split_cells(&more->profile, &whole, &cells);
        split_cells(&less->profile, &whole, &cells);
        if (cells.count > CELL_LIMIT) {
            return error_set(
                error, E2BIG,
                "%s has too many different includes and excludes to compare",
                whole.syscall->name);
        }
        array_each(cell, &cells) {
            if (!selector_holds(cell, here->machine, here->kernel)) {
                compare_cell(more, less, enforcer,
                             &(struct rule){whole, .selector = *cell}, excess);
            }
        }
    }
    if (enforcer == ENFORCER_SNUG) {
        return 0;
    }
    if (!action_permits(less->profile.default_action)) {
        compare_unknown(more, less, true, excess);
    }
    if (action_permits(more->profile.default_action)) {
        compare_unknown(less, more, false, excess);
    }
    return 0;
}
