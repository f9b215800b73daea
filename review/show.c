#include "lib/access/notation.h"
#include "lib/profile/reach.h"
#include "lib/syscall/notation.h"
#include "lib/syscall/region.h"
#include "review/access_rules.h"
#include "review/groups.h"
#include "review/sandbox_rules.h"
#include "review/show_peers.h"
#include "review/show_stages.h"

/* Text shows the second and third, and JSON all three. */
struct split_groups {
    struct groups all;
    struct groups capabilities;
    struct groups harmless;
};

static void add_by_reach(struct split_groups *groups,
                         const struct pattern *pattern, const char *prefix)
{
    groups_add(&groups->all, pattern, prefix);
    groups_add(reach_of(pattern) == REACH_HARMLESS ? &groups->harmless
                                                   : &groups->capabilities,
               pattern, prefix);
}

static void add_split(struct split_groups *groups,
                      const struct table *capabilities, struct page *page)
{
    static const struct table harmless = {"harmless", "Harmless calls", NULL,
                                          ability_columns};

    groups_take(&groups->all,
                json_set(page->document, "abilities", json_new_array()));
    groups_take(&groups->capabilities, page_add_table(page, capabilities));
    groups_take(&groups->harmless, page_add_table(page, &harmless));
}

static void add_workloads(const struct trace *trace, struct page *page)
{
    static const struct column columns[] = {
        {"label", "Workload", COLUMN_PLAIN},
        {"backend", "Back end", COLUMN_PLAIN},
        {"calls", "Calls", COLUMN_PLAIN},
        {"added", "New", COLUMN_BAR},
        {0},
    };
    static const struct table table = {
        "workloads", "Workloads, and the new rules that each added", NULL,
        columns};
    AUTO_FREE uint64_t *added =
        memory_zeroed(trace->workloads.count, sizeof *added);
    json_object *rows = page_add_table(page, &table);

    array_each(sighting, &trace->sightings) {
        added[sighting->workloads.items[0]]++;
    }
    array_each(workload, &trace->workloads) {
        json_object *row = page_add_row(rows, "label", workload->label,
                                        "backend", workload->backend);

        json_set(row, "calls", json_new_unsigned(workload->calls));
        json_set(row, "added",
                 json_new_unsigned(added[workload - trace->workloads.items]));
        array_each(reason, &workload->incomplete) {
            page_note(page, "Workload '%s' is incomplete: %s.", workload->label,
                      *reason);
        }
        if (workload->calls_lower_bound) {
            json_set(row, "callsLowerBound", json_new_flag(true));
            page_note(page,
                      "The count of calls in workload '%s' is a lower bound.",
                      workload->label);
        }
        if (workload->attached) {
            page_note(page, "Workload '%s' lacks start-up.", workload->label);
        }
    }
}

static void show_trace(const struct trace *trace, struct page *page)
{
    static const struct table table = {"capabilities", "What the tool did",
                                       "It showed no capability.",
                                       ability_columns};
    struct split_groups groups = {0};

    array_each(sighting, &trace->sightings) {
        AUTO_FREE char *prefix = groups_describe_abi(trace, sighting);

        add_by_reach(&groups, &sighting->key.pattern, prefix);
    }
    add_split(&groups, &table, page);
    show_stages_of_trace(trace, page);
    add_workloads(trace, page);
}

static void add_rule(json_object *rows, const struct rule *rule)
{
    AUTO_STRBUF call = {0};
    AUTO_STRBUF action = {0};

    notation_format(&rule->pattern, &call);
    action_describe(rule->action, &action);
    page_add_row(rows, "call", call.data, "action", action.data, "origin",
                 origin_names[rule->origin], "reason", rule->comment);
}

static const struct column rule_columns[] = {
    {"call", "Call", COLUMN_PLAIN},
    {"action", "Action", COLUMN_PLAIN},
    {"origin", "Origin", COLUMN_PLAIN},
    {"reason", "Reason", COLUMN_PLAIN},
    {0},
};

static const struct section *section_of(const struct plan *plan)
{
    return &plan_policy(plan)->sections[plan_rules(plan)->machine];
}

static const char *cell(json_object *row, const char *key)
{
    return json_object_get_string(json_object_object_get(row, key));
}

/* Adds the call to the row that has the same reason and action. */
static void add_by_reason(json_object *rows, const struct rule *rule)
{
    const char *reason = rule->comment ?: "";
    json_object *calls = NULL;
    AUTO_STRBUF action = {0};
    AUTO_STRBUF call = {0};

    action_describe(rule->action, &action);
    notation_format(&rule->pattern, &call);
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (string_equal(cell(row, "reason"), reason) &&
            string_equal(cell(row, "action"), action.data)) {
            calls = json_object_object_get(row, "calls");
        }
    }
    if (!calls) {
        calls = json_set(
            page_add_row(rows, "reason", reason, "action", action.data),
            "calls", json_new_array());
    }
    json_append(calls, json_new_string(call.data));
}

/* Text groups the margin's refusals, which are many, and JSON lists all too. */
static void add_refusals(const struct section *section, struct page *page)
{
    static const struct column columns[] = {
        {"reason", "Reason", COLUMN_PLAIN},
        {"action", "Action", COLUMN_PLAIN},
        {"calls", "Calls", COLUMN_PLAIN},
        {0},
    };
    static const struct table by_rule = {
        "ownRefusals", "What is refused by a rule", NULL, rule_columns};
    static const struct table by_margin = {
        "marginRefusals", "What the margin refuses", NULL, columns};
    json_object *all = json_set(page->document, "refusals", json_new_array());
    json_object *own = page_add_table(page, &by_rule);
    json_object *margin = page_add_table(page, &by_margin);

    array_each(clause, &section->clauses) {
        if (action_permits(clause->action)) {
            continue;
        }
        add_rule(all, clause->rule);
        if (clause->rule->origin == ORIGIN_MARGIN) {
            add_by_reason(margin, clause->rule);
        } else {
            add_rule(own, clause->rule);
        }
    }
}

static void add_from_events(const struct subject *subject, struct page *page)
{
    static const struct column columns[] = {{"rule", "Rule", COLUMN_PLAIN},
                                            {0}};
    static const struct table table = {
        "fromEvents", "What came from events, which a tool can provoke", NULL,
        columns};
    json_object *rows = page_add_table(page, &table);
    AUTO_STRSET calls = {0};

    for (const struct plan *plan = &subject->plans[ENFORCER_SNUG]; plan;
         plan = plan->serving) {
        array_each(clause, &section_of(plan)->clauses) {
            AUTO_STRBUF call = {0};

            notation_format(&clause->pattern, &call);
            if (action_permits(clause->action) &&
                clause->rule->origin == ORIGIN_EVENT &&
                strset_add(&calls, call.data)) {
                page_add_row(rows, "rule", call.data);
            }
        }
    }
    array_each(rule, &subject->profile.access.from_events) {
        AUTO_FREE char *name = access_format(rule);

        page_add_row(rows, "rule", name);
    }
}

static void show_profile(const struct subject *subject, struct page *page)
{
    static const struct table own = {"capabilities", "What the tool can do",
                                     "It has no capability.", ability_columns};
    static const struct table contained = {"containerAbilities",
                                           "What it can also do in a container",
                                           NULL, ability_columns};
    const struct section *in_snug = section_of(&subject->plans[ENFORCER_SNUG]);
    const struct section *in_engine =
        section_of(&subject->plans[ENFORCER_ENGINE]);
    struct split_groups groups = {0};
    struct groups runtime = {0};

    array_each(clause, &in_snug->clauses) {
        if (action_permits(clause->action)) {
            add_by_reach(&groups, &clause->pattern, "");
        }
    }
    add_split(&groups, &own, page);
    if (subject->profile.serving) {
        show_stages_of_plan(&subject->plans[ENFORCER_SNUG], page);
    }
    add_from_events(subject, page);
    array_each(clause, &in_engine->clauses) {
        if (action_permits(clause->action) &&
            clause->rule->origin == ORIGIN_RUNTIME) {
            groups_add(&runtime, &clause->pattern, "");
        }
    }
    groups_take(&runtime, page_add_table(page, &contained));
    add_refusals(in_snug, page);
    for (size_t i = 0; i < COUNT_OF(own_id_calls); i++) {
        if (profile_admits_own_id(&subject->profile, own_id_calls[i])) {
            page_note(page,
                      "Under snug run, %s may repeat the id that the tool has.",
                      own_id_calls[i]);
        }
    }
}

static void explain_sighting(const struct trace *trace,
                             const struct sighting *sighting, json_object *rows)
{
    AUTO_FREE char *prefix = groups_describe_abi(trace, sighting);
    AUTO_STRSET labels = {0};
    AUTO_STRBUF call = {0};

    strbuf_add(&call, "%s", prefix);
    notation_format(&sighting->key.pattern, &call);
    array_each(workload, &sighting->workloads) {
        strset_add(&labels, trace->workloads.items[*workload].label);
    }
    json_object *row =
        page_add_row(rows, "call", call.data, "program", sighting->program);
    json_set(row, "workloads", json_new_strv(&labels.list));
    json_set(row, "stack", stack_to_json(&sighting->stack));
    json_object *lines = json_set(row, "frames", json_new_array());
    array_each(frame, &sighting->stack) {
        AUTO_STRBUF line = {0};

        stack_describe_frame(frame, &line);
        json_append(lines, json_new_string(line.data));
    }
}

static void explain(const struct subject *subject, const pattern_list *patterns,
                    struct page *page)
{
    static const struct table rules = {"rules", "Rules", "No rule names it.",
                                       rule_columns};
    static const struct table serving_rules = {
        "servingRules", "Rules while serving",
        "No rule of the serving stage names it.", rule_columns};
    static const struct column sightings_columns[] = {
        {"call", "Call", COLUMN_PLAIN},
        {"workloads", "Workloads", COLUMN_LINES},
        {"program", "Program", COLUMN_PLAIN},
        {"frames", "First seen at", COLUMN_LINES},
        {0},
    };
    static const struct table sightings = {"sightings", "Sightings",
                                           "No workload made this call.",
                                           sightings_columns};
    json_object *rows = page_add_table(
        page, subject->trace.workloads.count ? &sightings : &rules);

    array_each(sighting, &subject->trace.sightings) {
        if (region_overlaps(patterns, &sighting->key.pattern)) {
            explain_sighting(&subject->trace, sighting, rows);
        }
    }
    array_each(rule, &plan_rules(&subject->plans[ENFORCER_SNUG])->rules) {
        if (region_overlaps(patterns, &rule->pattern)) {
            add_rule(rows, rule);
        }
    }
    if (subject->profile.serving) {
        rows = page_add_table(page, &serving_rules);
        array_each(rule,
                   &plan_rules(subject_view(subject, VIEW_SERVING))->rules) {
            if (region_overlaps(patterns, &rule->pattern)) {
                add_rule(rows, rule);
            }
        }
    }
}

void review_show(const struct subject *subject, const pattern_list *patterns,
                 struct page *page)
{
    bool trace = subject->trace.workloads.count > 0;
    const char *machine = abi_names[trace ? subject->trace.architecture
                                          : subject->profile.machine];
    AUTO_STRBUF action = {0};

    page_start(page, "snug-show", "%s: a %s for %s", subject->path,
               trace ? "trace" : "profile", machine);
    json_set(page->document, "kind",
             json_new_string(trace ? "trace" : "profile"));
    json_set(page->document, "architecture", json_new_string(machine));
    if (patterns->count) {
        explain(subject, patterns, page);
    } else if (trace) {
        show_trace(&subject->trace, page);
    } else {
        show_profile(subject, page);
    }
    if (!patterns->count) {
        access_rules_show(subject, page);
        sandbox_rules_show(&subject->plans[ENFORCER_SNUG], page);
        show_peers(&subject->trace, page);
    }
    if (!trace) {
        action_describe(subject->profile.default_action, &action);
        json_set(page->document, "defaultAction", json_new_string(action.data));
        page_note(page, "For any other call: %s.", action.data);
    }
}
