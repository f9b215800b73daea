#include "core/base/progress.h"
#include "core/syscall/describe.h"
#include "core/syscall/notation.h"
#include "review/access.h"
#include "review/dormant.h"
#include "review/grants.h"
#include "review/review.h"

#include <string.h>

enum change_kind {
    CHANGE_ADDED,
    CHANGE_WIDENED,
    CHANGE_ACTION,
    CHANGE_NARROWED,
    CHANGE_REMOVED,
};

struct change {
    enum change_kind kind;
    char *what;
    char *site; /* may be NULL */
    unsigned views;
};

struct comparison_state {
    const struct trace *trace;
    enum policy_view view;
    const struct policy *old;
    const struct policy *new;
    struct lookup changes;
    bool wider;
};

static void change_free(void *record)
{
    struct change *change = record;

    free(change->what);
    free(change->site);
    free(change);
}

static void state_done(struct comparison_state *state)
{
    lookup_done(&state->changes, change_free);
}

static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;

    return ORDER(a->kind, b->kind) ?: strcmp(a->what, b->what);
}

static struct change *note(struct comparison_state *state,
                           enum change_kind kind, const char *what)
{
    const struct change probe = {.kind = kind, .what = (char *)what};
    struct change *change =
        lookup_add(&state->changes, &probe, sizeof probe, compare_changes);

    if (!change->views) {
        change->what = string_copy(what);
    }
    change->views |= 1U << state->view;
    state->wider |= kind <= CHANGE_WIDENED;
    return change;
}

static void add_site(const struct trace *trace, const struct pattern *pattern,
                     const pattern_list *part, struct change *change)
{
    AUTO_ARRAY position_list uses = {0};

    trace_find_uses(trace, pattern, &uses);
    array_each(position, &uses) {
        const struct sighting *sighting = &trace->sightings.items[*position];
        AUTO_TEXT site = {0};

        if (!change->site && grants_meet(part, &sighting->key.pattern)) {
            stack_describe(&sighting->stack, &site);
            change->site = site.length ? text_take(&site) : NULL;
        }
    }
}

/* Names the rules of a policy that give the part which the other lacks. */
static void note_part(struct comparison_state *state, enum change_kind kind,
                      const struct policy *policy, const struct call *call,
                      const pattern_list *part)
{
    struct clause_span span = policy_clauses(policy, call->abi, call->number);
    AUTO_TEXT rest = {0};
    bool named = false;

    array_each(clause, &span) {
        AUTO_TEXT what = {0};

        if (action_permits(clause->action) &&
            grants_meet(part, &clause->pattern)) {
            notation_format(&clause->pattern, &what);
            struct change *change = note(state, kind, what.data);
            if (state->trace && kind <= CHANGE_WIDENED &&
                clause->rule->origin != ORIGIN_RUNTIME) {
                add_site(state->trace, &clause->pattern, part, change);
            }
            named = true;
        }
    }
    if (!named) {
        notation_format(part->items, &rest);
        text_add(&rest, "%s", part->count > 1 ? " and other values" : "");
        note(state, kind, rest.data);
    }
}

static int compare_grants(struct comparison_state *state,
                          const struct call *call, bool gained,
                          struct error *error)
{
    const struct policy *more = gained ? state->new : state->old;
    const struct policy *less = gained ? state->old : state->new;

    for (enum upper_bits upper = 0; upper < UPPER_BITS_COUNT; upper++) {
        AUTO_ARRAY pattern_list part = {0};
        AUTO_ARRAY pattern_list other = {0};

        TRY(grants_list(more, call->abi, call->number, upper, &part, error));
        TRY(grants_list(less, call->abi, call->number, upper, &other, error));
        TRY(grants_subtract(&part, &other, error));
        if (part.count) {
            enum change_kind whole = gained ? CHANGE_ADDED : CHANGE_REMOVED;
            enum change_kind partial =
                gained ? CHANGE_WIDENED : CHANGE_NARROWED;

            note_part(state, other.count ? partial : whole, more, call, &part);
            break;
        }
    }
    return 0;
}

static void note_action(struct comparison_state *state, enum change_kind kind,
                        struct text *what, uint32_t before, uint32_t after)
{
    text_add(what, ": from ");
    action_describe(before, what);
    text_add(what, " to ");
    action_describe(after, what);
    note(state, kind, what->data);
}

static void compare_actions(struct comparison_state *state, struct call call,
                            const struct policy *source)
{
    struct clause_span span = policy_clauses(source, call.abi, call.number);

    array_each(clause, &span) {
        AUTO_TEXT what = {0};

        for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
            call.arguments[i] =
                condition_example(&clause->pattern.conditions[i]);
        }
        uint32_t before = policy_verdict(state->old, &call);
        uint32_t after = policy_verdict(state->new, &call);
        if (before != after &&
            action_permits(before) == action_permits(after)) {
            notation_format(&clause->pattern, &what);
            note_action(state, CHANGE_ACTION, &what, before, after);
        }
    }
}

static int compare_number(struct comparison_state *state, enum abi abi,
                          uint32_t number, struct error *error)
{
    const struct call call = {abi, number, {0}};

    progress_show("comparing call %u of %s", number, abi_names[abi]);
    TRY(compare_grants(state, &call, true, error));
    TRY(compare_grants(state, &call, false, error));
    compare_actions(state, call, state->old);
    compare_actions(state, call, state->new);
    return 0;
}

static int compare_section(struct comparison_state *state, enum abi abi,
                           struct error *error)
{
    const struct policy *both[] = {state->old, state->new};

    for (size_t i = 0; i < syscall_count; i++) {
        if (syscalls[i].numbers[abi] != SYSCALL_ABSENT) {
            TRY(compare_number(state, abi, syscall_number(&syscalls[i], abi),
                               error));
        }
    }
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        array_each(clause, &both[i]->sections[abi].clauses) {
            if (!clause->pattern.syscall) {
                TRY(compare_number(state, abi, clause->number, error));
            }
        }
    }
    return 0;
}

static int compare_policies(struct comparison_state *state,
                            const struct profile *before,
                            const struct profile *after, struct error *error)
{
    const struct policy *old = state->old;
    const struct policy *new = state->new;
    enum abi host = after->host;
    bool unknown_before =
        action_permits(policy_fallback(old, host, SYSCALL_NUMBER_LIMIT));
    bool unknown_after =
        action_permits(policy_fallback(new, host, SYSCALL_NUMBER_LIMIT));
    AUTO_TEXT others = {0};

    if (old->default_action != new->default_action) {
        text_add(&others, "any other call");
        note_action(state, CHANGE_ACTION, &others, old->default_action,
                    new->default_action);
    }
    if (unknown_before != unknown_after) {
        note(state, unknown_after ? CHANGE_ADDED : CHANGE_REMOVED,
             "calls that snug does not know");
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        AUTO_FREE char *what =
            string_format("the %s architecture", abi_names[abi]);

        if ((before->abis ^ after->abis) & ABI_BIT(abi)) {
            note(state,
                 (after->abis & ABI_BIT(abi)) ? CHANGE_ADDED : CHANGE_REMOVED,
                 what);
        } else if (old->abis & new->abis & ABI_BIT(abi)) {
            TRY(compare_section(state, abi, error));
        }
    }
    return 0;
}

static void compare_access(struct comparison_state *state,
                           const struct access_rules *more,
                           const struct access_rules *less,
                           enum change_kind kind)
{
    AUTO_WORDS excess = {0};

    access_list_excess(more, less, &excess);
    array_each(rule, &excess) {
        note(state, kind, *rule);
    }
}

static void compare_dormant(struct comparison_state *state,
                            const struct subject *more,
                            const struct subject *less, enum change_kind kind)
{
    AUTO_WORDS excess = {0};

    dormant_list_excess(more, less, &excess);
    array_each(entry, &excess) {
        note(state, kind, *entry);
    }
}

static void add_row(const void *record, void *rows)
{
    static const char *const kinds[] = {[CHANGE_ADDED] = "added",
                                        [CHANGE_WIDENED] = "widened",
                                        [CHANGE_ACTION] = "changed",
                                        [CHANGE_NARROWED] = "narrowed",
                                        [CHANGE_REMOVED] = "removed"};
    const struct change *change = record;
    json_object *row = page_add_row(rows, "change", kinds[change->kind], "what",
                                    change->what, "site", change->site);

    json_set(row, "where", subject_name_views(change->views));
}

int review_diff(const struct subject *old, const struct subject *new,
                const struct trace *trace, struct page *page, bool *ret_wider,
                struct error *error)
{
    static const struct column columns[] = {
        {"change", "Change", COLUMN_STATUS},
        {"what", "What", COLUMN_PLAIN},
        {"where", "Where", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {"changes", "Changes",
                                       "They mean the same.", columns};
    static const struct column with_sites_columns[] = {
        {"change", "Change", COLUMN_STATUS},
        {"what", "What", COLUMN_PLAIN},
        {"where", "Where", COLUMN_PLAIN},
        {"site", "Called from", COLUMN_PLAIN},
        {0},
    };
    static const struct table with_sites = {
        "changes", "Changes", "They mean the same.", with_sites_columns};
    CLEANUP(state_done) struct comparison_state state = {.trace = trace};

    for (; state.view < VIEW_COUNT; state.view++) {
        state.old = &old->policies[state.view];
        state.new = &new->policies[state.view];
        TRY(compare_policies(&state, &old->profile, &new->profile, error));
    }
    state.view = VIEW_ENGINE;
    compare_dormant(&state, new, old, CHANGE_ADDED);
    compare_dormant(&state, old, new, CHANGE_REMOVED);
    state.view = VIEW_SNUG;
    compare_access(&state, &new->profile.access, &old->profile.access,
                   CHANGE_ADDED);
    compare_access(&state, &old->profile.access, &new->profile.access,
                   CHANGE_REMOVED);
    *ret_wider = state.wider;
    page_start(page, "snug-diff", "%s allows %s than %s", new->path,
               *ret_wider ? "more" : "no more", old->path);
    json_set(page->document, "wider", json_new_flag(*ret_wider));
    lookup_visit(&state.changes, add_row,
                 page_add_table(page, trace ? &with_sites : &table));
    return 0;
}
