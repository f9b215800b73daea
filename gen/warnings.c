#include "gen/warnings.h"

#include "gen/edit.h"
#include "lib/plan/signals.h"
#include "lib/profile/reach.h"
#include "lib/syscall/classes.h"
#include "lib/syscall/notation.h"
#include "lib/syscall/region.h"
#include "lib/util/embed.h"

EMBED(data_warnings, "rules/warnings.rules");

enum {
    NAMES_SHOWN = 8,
    LABELS_SHOWN = 3,
    BYPASSES_SHOWN = 5,
};

static void add_call(strv *calls, const struct rule *rule)
{
    AUTO_STRBUF call = {0};

    notation_format(&rule->pattern, &call);
    strv_add(calls, call.data);
}

static bool is_tool_grant(const struct rule *rule)
{
    return action_permits(rule->action) && rule->origin != ORIGIN_RUNTIME;
}

static bool is_flagged(const struct stanza *stanza,
                       const struct pattern *pattern)
{
    return region_overlaps(&stanza->subjects, pattern) &&
           !region_has_cover(&stanza->unless.patterns, pattern);
}

static void name_workloads(const struct trace *trace,
                           const struct stanza *stanza,
                           const pattern_list *granted, struct strbuf *out)
{
    AUTO_ARRAY position_list uses = {0};
    AUTO_STRSET labels = {0};

    array_each(sighting, &trace->sightings) {
        const struct pattern *pattern = &sighting->key.pattern;

        /* An opaque call is granted only by an option or an input. */
        if (pattern->syscall && !pattern->syscall->opaque &&
            is_flagged(stanza, pattern) && region_overlaps(granted, pattern)) {
            *array_push(&uses) = (size_t)(sighting - trace->sightings.items);
        }
    }
    trace_name_users(trace, &uses, &labels);
    if (uses.count) {
        strbuf_add(out, ", for workload%s ", string_plural(labels.list.count));
        strv_join(&labels.list, LABELS_SHOWN, out);
    }
}

static void name_options(const strv *options, const struct stanza *stanza,
                         const pattern_list *granted, struct strbuf *out)
{
    array_each(option, options) {
        const struct narrow_class *narrow = class_find_narrower(*option);
        AUTO_ARRAY pattern_list patterns = {0};
        struct error ignored;
        bool flagged = false;

        /* A rule on files adds no pattern. */
        notation_parse(*option, &patterns, &ignored);
        array_each(pattern, &patterns) {
            flagged |= is_flagged(stanza, pattern) &&
                       region_overlaps(granted, pattern);
        }
        if (flagged) {
            strbuf_add(out, ", from --allow ");
            strbuf_add_shell_word(out, *option);
        }
        if (flagged && narrow) {
            strbuf_add(out, " (%s is that without %s)", narrow->name,
                       narrow->lacks);
        }
    }
}

static void warn_of_flagged(const struct gen_request *request,
                            const struct profile *profile,
                            const struct stanza *stanza)
{
    AUTO_FREE char *before = string_format("%s: ", stanza->why);
    AUTO_ARRAY pattern_list granted = {0};
    AUTO_STRBUF after = {0};
    AUTO_STRV calls = {0};

    array_each(rule, &profile->rules) {
        if (is_tool_grant(rule) && is_flagged(stanza, &rule->pattern)) {
            add_call(&calls, rule);
            *array_push(&granted) = rule->pattern;
        }
    }
    name_workloads(&request->trace, stanza, &granted, &after);
    name_options(&request->allow_options, stanza, &granted, &after);
    strv_notify(request->warn, before, &calls, NAMES_SHOWN,
                strbuf_string(&after));
}

static void warn_of_failures(const struct gen_request *request,
                             const struct profile *profile)
{
    AUTO_STRV calls = {0};

    array_each(sighting, &request->trace.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;
        AUTO_STRBUF call = {0};

        if (sighting->failure > 0 && reach_of(pattern) < REACH_OPTIONAL &&
            profile_allows_some(profile, pattern) &&
            !region_has_cover(&request->allowed, pattern)) {
            notation_format(pattern, &call);
            strbuf_add(&call, " with %s",
                       errno_name((unsigned)sighting->failure));
            strv_push(&calls, call.data);
        }
    }
    strv_notify(request->warn,
                "the profile allows what failed every time in the traces: ",
                &calls, NAMES_SHOWN,
                "; if the tool copes with that, an errno entry keeps it so");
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

/* gen writes the runtime's entries anew, so a stored profile can gain some. */
static void warn_of_new_needs(const struct gen_request *request,
                              const struct profile *profile)
{
    AUTO_STRV calls = {0};

    array_each(need, &profile->rules) {
        bool renewed = false;
        bool held = false;

        if (need->origin != ORIGIN_RUNTIME || !action_permits(need->action)) {
            continue;
        }
        array_each(input, &request->profiles) {
            renewed |= input->runtime_grants.count > 0;
            held |= region_has_cover(&input->runtime_grants, &need->pattern) ||
                    profile_has_grant(input, &need->pattern);
        }
        if (renewed && !held) {
            add_call(&calls, need);
        }
    }
    strv_notify(request->warn, "the entries for a container's runtime gain ",
                &calls, calls.count, "; snug run leaves those entries out");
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

/* An event cannot say that a signal may leave the tree. */
static void warn_of_scoped_events(const struct gen_request *request,
                                  const struct plan *plan)
{
    AUTO_STRV calls = {0};

    array_each(sighting, &request->events.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;
        AUTO_STRBUF call = {0};

        if (plan->scopes_signals && pattern->syscall &&
            pattern->syscall->signals) {
            notation_format(pattern, &call);
            strv_add(&calls, call.data);
        }
    }
    strv_notify(request->warn, "under snug run, ", &calls, NAMES_SHOWN,
                " will reach only the tool's own processes; to let it reach "
                "others, give it to --allow");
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
    strv_notify(warn,
                plan->limits_access
                    ? "under file and network rules snug run refuses "
                    : "under its limits or stages snug run refuses ",
                &calls, BYPASSES_SHOWN, ", which could get around them");
}

int warnings_give(const struct gen_request *request, const struct plan *plan,
                  struct error *error)
{
    const struct profile *profile = plan_rules(plan);
    AUTO_STANZAS stanzas = {0};
    AUTO_STRV facts = {0};

    if (plan->limits_access && !plan->settings.private_dirs) {
        strv_add(&facts, "access-rules");
    }
    TRY(stanzas_parse(data_warnings, "warnings", &stanzas, error));
    array_each(stanza, &stanzas) {
        if (stanza_applies(stanza, &facts, profile_meets_trigger, profile)) {
            warn_of_flagged(request, profile, stanza);
        }
    }
    if (request->fit.broad && !request->trace.imports_whole) {
        request->warn("the inputs do not say what every program imports, so "
                      "--fit broad grants siblings that the tool may have no "
                      "use for; a new trace may give fewer");
    }
    warn_of_failures(request, profile);
    warn_of_denied_needs(profile, request->warn);
    warn_of_new_needs(request, profile);
    if (!plan->sandboxed) {
        warn_of_signals(profile, request->warn);
    }
    warn_of_scoped_events(request, plan);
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
