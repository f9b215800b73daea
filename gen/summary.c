#include "gen/summary.h"

#include "lib/util/embed.h"

#include "lib/plan/signals.h"
#include "lib/profile/stanza.h"
#include "lib/syscall/describe.h"
#include "lib/syscall/notation.h"
#include "lib/syscall/region.h"

EMBED(data_warnings, "rules/warnings.rules");

enum {
    NAMES_SHOWN = 8,
    LABELS_SHOWN = 3,
    BYPASSES_SHOWN = 5,
};

void summary_count(const struct profile *profile, struct strbuf *out)
{
    size_t counts[ORIGIN_COUNT] = {0};
    AUTO_STRSET names = {0};
    const char *separator = ": ";

    for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        array_each(rule, &profile->rules) {
            AUTO_STRBUF name = {0};

            if (rule->origin == origin && action_permits(rule->action)) {
                describe_name(rule->pattern.syscall, rule->pattern.number,
                              &name);
                counts[origin] += strset_add(&names, name.data);
            }
        }
    }
    strbuf_add(out, "%zu syscall%s", names.list.count,
               string_plural(names.list.count));
    for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        if (counts[origin]) {
            strbuf_add(out, "%s%zu %s", separator, counts[origin],
                       origin_names[origin]);
            separator = ", ";
        }
    }
}

/* Lower is more worth a reader's attention. */
static int rank(const struct syscall *syscall)
{
    switch (syscall->class) {
    case CLASS_EXEC:
        return 0;
    case CLASS_PRIVILEGE:
    case CLASS_PROCESSES:
    case CLASS_FILE_CHANGES:
        return 2;
    default:
        return syscall->class == CLASS_FILES && syscall_filtered_count(syscall)
                   ? 1
                   : 3;
    }
}

static void add_call(strv *calls, const struct rule *rule)
{
    AUTO_STRBUF call = {0};

    notation_format(&rule->pattern, &call);
    strv_add(calls, call.data);
}

size_t summary_container(const struct profile *profile, struct strbuf *out)
{
    AUTO_STRV calls = {0};

    for (int wanted = 0; wanted <= 3; wanted++) {
        array_each(rule, &profile->rules) {
            if (rule->origin == ORIGIN_RUNTIME && rule->pattern.syscall &&
                action_permits(rule->action) &&
                rank(rule->pattern.syscall) == wanted) {
                add_call(&calls, rule);
            }
        }
    }
    strv_join(&calls, NAMES_SHOWN - 2, out);
    return calls.count;
}

static bool is_tool_grant(const struct rule *rule)
{
    return action_permits(rule->action) && rule->origin != ORIGIN_RUNTIME;
}

static void warn_of_flagged(const struct gen_request *request,
                            const struct profile *profile,
                            const struct stanza *stanza)
{
    AUTO_FREE char *before = string_format("%s: ", stanza->why);
    AUTO_ARRAY position_list uses = {0};
    AUTO_STRSET labels = {0};
    AUTO_STRBUF after = {0};
    AUTO_STRV calls = {0};

    array_each(rule, &profile->rules) {
        if (is_tool_grant(rule) &&
            region_overlaps(&stanza->subjects, &rule->pattern) &&
            !region_has_cover(&stanza->unless.patterns, &rule->pattern)) {
            add_call(&calls, rule);
            trace_find_uses(&request->trace, &rule->pattern, &uses);
        }
    }
    if (uses.count) {
        trace_name_users(&request->trace, &uses, &labels);
        strbuf_add(&after, ", for workload%s ",
                   string_plural(labels.list.count));
        strv_join(&labels.list, LABELS_SHOWN, &after);
    }
    strv_notify(request->warn, before, &calls, NAMES_SHOWN,
                strbuf_string(&after));
}

static void warn_of_denied_needs(const struct profile *profile, notify_fn *warn)
{
    AUTO_STRV calls = {0};

    array_each(need, &profile->rules) {
        array_each(position,
                   syscall_index_find(&profile->index, &need->pattern)) {
            const struct rule *rule = &profile->rules.items[*position];

            if (need->origin == ORIGIN_RUNTIME &&
                action_permits(need->action) && rule->origin == ORIGIN_USER &&
                !action_permits(rule->action) && rules_overlap(need, rule)) {
                add_call(&calls, need);
            }
        }
    }
    strv_notify(warn, "a container cannot start without ", &calls, NAMES_SHOWN,
                ", so only snug run denies that");
}

static void warn_of_signals(const struct profile *profile, notify_fn *warn)
{
    const struct rule *outward = signals_find_unscoped(profile);
    AUTO_STRBUF call = {0};

    if (outward) {
        notation_format(&outward->pattern, &call);
        warn("the profile allows %s, so its signals, the margin's too, can "
             "reach any process of the user; snug run --ephemeral keeps them "
             "inside",
             call.data);
    }
}

static void warn_of_bypasses(const struct plan *plan, notify_fn *warn)
{
    AUTO_STRV calls = {0};

    array_each(rule, &plan_rules(plan)->rules) {
        array_each(bypass, &plan->filters[FILTER_BYPASS].source.rules) {
            if (is_tool_grant(rule) &&
                pattern_covers(&bypass->pattern, &rule->pattern)) {
                add_call(&calls, rule);
            }
        }
    }
    strv_notify(warn, "under file and network rules snug run refuses ", &calls,
                BYPASSES_SHOWN, ", which could get around them");
}

int summary_warn(const struct gen_request *request, const struct plan *plan,
                 struct error *error)
{
    const struct profile *profile = plan_rules(plan);
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(data_warnings, "warnings", &stanzas, error));
    array_each(stanza, &stanzas) {
        warn_of_flagged(request, profile, stanza);
    }
    warn_of_denied_needs(profile, request->warn);
    warn_of_signals(profile, request->warn);
    warn_of_bypasses(plan, request->warn);
    if (action_permits(profile->default_action)) {
        request->warn(
            "the profile only logs a call outside it, and so does not confine");
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (abi != profile->machine && (profile->abis & ABI_BIT(abi))) {
            request->warn("every rule also applies to %s calls%s",
                          abi_names[abi],
                          abi == ABI_I386 ? ", where socketcall hides the "
                                            "arguments of socket calls"
                                          : "");
        }
    }
    return 0;
}
