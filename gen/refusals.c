#include "gen/refusals.h"

#include "gen/edit.h"
#include "lib/syscall/notation.h"
#include "lib/syscall/region.h"

enum {
    LABELS_SHOWN = 3,
    CALLS_SHOWN = 6,
};

/* The rules of one set that go against a workload or another input. */
struct conflicts {
    struct strset calls;
    position_list uses;
};

static void conflicts_done(struct conflicts *conflicts)
{
    strset_done(&conflicts->calls);
    free(conflicts->uses.items);
}

static bool is_granted(const struct profile *profile,
                       const struct rule *refusal)
{
    array_each(position,
               syscall_index_find(&profile->index, &refusal->pattern)) {
        const struct rule *rule = &profile->rules.items[*position];

        if (action_permits(rule->action) && rules_overlap(rule, refusal)) {
            return true;
        }
    }
    return false;
}

static void note_conflict(const struct trace *trace, const struct rule *rule,
                          bool granted, struct conflicts *conflicts)
{
    size_t before = conflicts->uses.count;
    AUTO_STRBUF call = {0};

    /* gen itself answers some calls with ENOSYS, and workloads fall back. */
    if (granted || rule->action != ACTION_ERRNO(ENOSYS)) {
        trace_find_uses(trace, &rule->pattern, &conflicts->uses);
    }
    if (granted || conflicts->uses.count > before) {
        notation_format(&rule->pattern, &call);
        strset_add(&conflicts->calls, call.data);
    }
}

static void warn_of(const struct gen_request *request,
                    const struct conflicts *conflicts, const char *start,
                    const char *end)
{
    AUTO_STRSET labels = {0};
    AUTO_STRBUF message = {0};

    if (!conflicts->calls.list.count) {
        return;
    }
    strv_join(&conflicts->calls.list, CALLS_SHOWN, &message);
    trace_name_users(&request->trace, &conflicts->uses, &labels);
    if (labels.list.count) {
        strbuf_add(&message, " will break workload%s ",
                   string_plural(labels.list.count));
        strv_join(&labels.list, LABELS_SHOWN, &message);
    } else {
        strbuf_add(&message, " outranks another input's grant");
    }
    request->warn("%s %s%s", start, message.data, end);
}

void refusals_warn(const struct gen_request *request,
                   const struct rule_sets *sets, const struct profile *profile)
{
    CLEANUP(conflicts_done) struct conflicts denied = {0};
    CLEANUP(conflicts_done) struct conflicts refused = {0};

    array_each(rule, &sets->denied.rules) {
        /* Taking a grant out is what a new --deny is for. */
        bool is_new = region_has_cover(&request->denied, &rule->pattern);

        note_conflict(&request->trace, rule,
                      !is_new && is_granted(profile, rule), &denied);
    }
    array_each(rule, &sets->refused.rules) {
        note_conflict(&request->trace, rule, is_granted(profile, rule),
                      &refused);
    }
    warn_of(request, &denied, "denying", "");
    warn_of(request, &refused, "keeping your errno rule for",
            "; --allow lifts it");
}

int refusals_withdraw(const struct rule_sets *sets, const struct margin *margin,
                      struct profile *profile, struct error *error)
{
    array_each(rule, &sets->refused.rules) {
        TRY(profile_subtract(profile, rule, RULES_GRANTS, error));
    }
    array_each(rule, &sets->denied.rules) {
        AUTO_ARRAY pattern_list equivalents = {0};
        struct rule other = *rule;

        /* The margin must not grant what is denied under another name. */
        margin_list_spellings(margin, &rule->pattern, &equivalents);
        array_each(equivalent, &equivalents) {
            other.pattern = *equivalent;
            TRY(profile_subtract(profile, &other, RULES_MARGIN_GRANTS, error));
        }
        TRY(profile_withdraw(profile, rule, error));
    }
    return 0;
}

/* Where the default action refuses a call anyway, engines need no rule. */
static void record_as_default(struct profile *profile, struct rule rule)
{
    rule.action = profile->default_action;
    rule.snug_only = true;
    profile_add_rule(profile, &rule);
}

/* On i386 socketcall hides a call's arguments, so an engine cannot both allow
 * it for some and give an errno for others, unless socketcall has its own rule.
 */
static bool clashes_in_multiplexer(const struct profile *profile,
                                   const struct rule *rule)
{
    struct pattern multiplexed = rule->pattern;

    return (profile->abis & ABI_BIT(ABI_I386)) &&
           policy_multiplex(&multiplexed) &&
           profile_allows_some(
               profile, &(struct pattern){.syscall = rule->pattern.syscall}) &&
           !profile_allows_some(profile, &multiplexed);
}

int refusals_record(const struct rule_sets *sets, struct profile *profile,
                    struct error *error)
{
    array_each(rule, &sets->refused.rules) {
        TRY(profile_subtract(profile, rule, RULES_REFUSALS, error));
    }
    array_each(rule, &sets->refused.rules) {
        if (rule->action == profile->default_action ||
            (!action_permits(profile->default_action) &&
             clashes_in_multiplexer(profile, rule))) {
            record_as_default(profile, *rule);
        } else {
            profile_merge(profile, rule);
        }
    }
    array_each(rule, &sets->denied.rules) {
        TRY(profile_subtract(profile, rule, RULES_PROBE_REFUSALS, error));
    }
    profile_refuse_nscd_connect(profile);
    array_each(rule, &sets->denied.rules) {
        if (action_permits(profile->default_action)) {
            TRY(profile_subtract(profile, rule, RULES_REFUSALS, error));
            profile_add_rule(profile, rule);
        } else {
            record_as_default(profile, *rule);
        }
    }
    return 0;
}
