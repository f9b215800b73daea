
#include "lib/syscall/describe.h"
#include "lib/syscall/notation.h"
#include "review/access_rules.h"
#include "review/elsewhere.h"
#include "review/grants.h"
#include "review/review.h"
#include "review/sandbox_rules.h"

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
    unsigned enforcers;
};

struct comparison_state {
    const struct trace *trace;
    notify_fn *progress;
    unsigned view;
    const struct plan *old;
    const struct plan *new;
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

    if (!change->enforcers) {
        change->what = string_copy(what);
    }
    change->enforcers |= 1U << state->view;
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
        AUTO_STRBUF site = {0};

        if (!change->site && region_overlaps(part, &sighting->key.pattern)) {
            stack_describe(&sighting->stack, &site);
            change->site = site.length ? strbuf_take(&site) : NULL;
        }
    }
}

/* Names the rules of a policy that give the part which the other lacks. */
static void note_part(struct comparison_state *state, enum change_kind kind,
                      const struct policy *policy, const struct call *call,
                      const pattern_list *part)
{
    struct clause_span span = policy_clauses(policy, call->abi, call->number);
    AUTO_STRBUF rest = {0};
    bool named = false;

    array_each(clause, &span) {
        AUTO_STRBUF what = {0};

        if (action_permits(clause->action) &&
            region_overlaps(part, &clause->pattern)) {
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
        strbuf_add(&rest, "%s", part->count > 1 ? " and other values" : "");
        note(state, kind, rest.data);
    }
}

static int compare_grants(struct comparison_state *state,
                          const struct call *call, bool gained,
                          struct error *error)
{
    const struct plan *more = gained ? state->new : state->old;
    const struct plan *less = gained ? state->old : state->new;
    enum change_kind whole = gained ? CHANGE_ADDED : CHANGE_REMOVED;
    enum change_kind partial = gained ? CHANGE_WIDENED : CHANGE_NARROWED;
    AUTO_ARRAY pattern_list part = {0};
    bool had_some = false;

    TRY(grants_list_gained(more, less, call, &part, &had_some, error));
    if (part.count) {
        note_part(state, had_some ? partial : whole, plan_policy(more), call,
                  &part);
    }
    return 0;
}

static void note_action(struct comparison_state *state, enum change_kind kind,
                        struct strbuf *what, uint32_t before, uint32_t after)
{
    strbuf_add(what, ": from ");
    action_describe(before, what);
    strbuf_add(what, " to ");
    action_describe(after, what);
    note(state, kind, what->data);
}

static uint32_t find_verdict(const struct plan *plan, const struct call *call)
{
    return plan_verdict(
        plan->whole ? plan_deciding(plan->whole, STAGE_SERVING, call) : plan,
        call);
}

static void compare_actions(struct comparison_state *state, struct call call,
                            const struct policy *source)
{
    struct clause_span span = policy_clauses(source, call.abi, call.number);

    array_each(clause, &span) {
        AUTO_STRBUF what = {0};

        for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
            call.arguments[i] =
                condition_example(&clause->pattern.conditions[i]);
        }
        uint32_t before = find_verdict(state->old, &call);
        uint32_t after = find_verdict(state->new, &call);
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

    state->progress("comparing call %u of %s", number, abi_names[abi]);
    TRY(compare_grants(state, &call, true, error));
    TRY(compare_grants(state, &call, false, error));
    compare_actions(state, call, plan_policy(state->old));
    compare_actions(state, call, plan_policy(state->new));
    return 0;
}

static int compare_section(struct comparison_state *state, enum abi abi,
                           struct error *error)
{
    const struct policy *both[] = {plan_policy(state->old),
                                   plan_policy(state->new)};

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

static int compare_filters(struct comparison_state *state, struct error *error)
{
    const struct profile *before = plan_rules(state->old);
    const struct profile *after = plan_rules(state->new);
    const struct policy *old = plan_policy(state->old);
    const struct policy *new = plan_policy(state->new);
    enum abi machine = after->machine;
    bool unknown_before =
        action_permits(policy_fallback(old, machine, SYSCALL_NUMBER_LIMIT));
    bool unknown_after =
        action_permits(policy_fallback(new, machine, SYSCALL_NUMBER_LIMIT));
    AUTO_STRBUF others = {0};

    if (old->default_action != new->default_action) {
        strbuf_add(&others, "any other call");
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

/* A tool can also have the kernel send a signal, by making a process the owner
 * of a descriptor. The two ioctls are FIOSETOWN and SIOCSPGRP. */
static int can_signal(const struct plan *plan, bool *ret_can,
                      struct error *error)
{
    AUTO_ARRAY pattern_list patterns = {0};

    TRY(notation_parse_list(
        "fcntl(F_SETOWN) fcntl(F_SETOWN_EX) ioctl(0x8901) ioctl(0x8902)",
        &patterns, error));
    for (size_t i = 0; i < syscall_count; i++) {
        if (syscalls[i].signals) {
            *array_push(&patterns) = (struct pattern){.syscall = &syscalls[i]};
        }
    }
    *ret_can = false;
    array_each(pattern, &patterns) {
        *ret_can |= grants_include(plan, pattern, UPPER_BITS_FREE);
    }
    return 0;
}

static void list_own_ids(const struct plan *more, const struct plan *less,
                         strv *excess)
{
    for (size_t i = 0; i < COUNT_OF(own_id_calls); i++) {
        const char *name = own_id_calls[i];
        const struct pattern whole = {.syscall = syscall_by_name(name)};

        if (profile_admits_own_id(plan_rules(more), name) &&
            !profile_admits_own_id(plan_rules(less), name) &&
            !grants_include(less, &whole, UPPER_BITS_FREE)) {
            *array_push(excess) =
                string_format("%s to the id that the tool has", name);
        }
    }
}

/* Notes what the first allows and the second does not, beyond their filters. */
static int note_excess(struct comparison_state *state,
                       const struct subject *more, const struct subject *less,
                       enum change_kind kind, struct error *error)
{
    const struct plan *wider = subject_view(more, state->view);
    const struct plan *narrower = subject_view(less, state->view);
    AUTO_STRV excess = {0};
    bool signals_out = false;

    if (narrower->scopes_signals && !wider->scopes_signals) {
        TRY(can_signal(wider, &signals_out, error));
    }
    if (signals_out) {
        strv_push(&excess, "signals to processes outside the tree");
    }
    if (state->view == ENFORCER_SNUG) {
        list_own_ids(wider, narrower, &excess);
    }
    access_rules_list_excess(wider, narrower, &excess);
    sandbox_rules_list_excess(wider, narrower, &excess);
    TRY(elsewhere_list_excess(more, less, (enum enforcer)state->view, &excess,
                              error));
    array_each(what, &excess) {
        note(state, kind, *what);
    }
    return 0;
}

static int compare_stages(struct comparison_state *state,
                          const struct subject *old, const struct subject *new,
                          struct error *error)
{
    if (!old->profile.serving && !new->profile.serving) {
        return 0;
    }
    state->view = VIEW_SERVING;
    state->old = subject_view(old, VIEW_SERVING);
    state->new = subject_view(new, VIEW_SERVING);
    if (!new->profile.serving) {
        note(state, CHANGE_WIDENED, "the serving stage is lost");
    } else if (!old->profile.serving) {
        note(state, CHANGE_NARROWED, "there is a serving stage");
    }
    return compare_filters(state, error);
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

    json_set(row, "where", subject_name_enforcers(change->enforcers));
}

int review_diff(const struct subject *old, const struct subject *new,
                const struct trace *trace, notify_fn *progress,
                struct page *page, bool *ret_wider, struct error *error)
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
    CLEANUP(state_done)
    struct comparison_state state = {.trace = trace, .progress = progress};

    for (; state.view < ENFORCER_COUNT; state.view++) {
        state.old = subject_view(old, state.view);
        state.new = subject_view(new, state.view);
        TRY(compare_filters(&state, error));
        TRY(note_excess(&state, new, old, CHANGE_ADDED, error));
        TRY(note_excess(&state, old, new, CHANGE_REMOVED, error));
    }
    TRY(compare_stages(&state, old, new, error));
    *ret_wider = state.wider;
    page_start(page, "snug-diff", "%s allows %s than %s", new->path,
               *ret_wider ? "more" : "no more", old->path);
    json_set(page->document, "wider", json_new_flag(*ret_wider));
    lookup_visit(&state.changes, add_row,
                 page_add_table(page, trace ? &with_sites : &table));
    return 0;
}
