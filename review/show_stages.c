#include "review/show_stages.h"

#include "lib/profile/reach.h"
#include "review/grants.h"
#include "review/groups.h"

static const struct table start_up_table = {"startUpOnly", "Only at start-up",
                                            "Nothing is only for start-up.",
                                            ability_columns};

void show_stages_of_trace(const struct trace *trace, struct page *page)
{
    struct groups groups = {0};
    bool ready = false;

    array_each(workload, &trace->workloads) {
        ready |= workload->life.ready;
    }
    if (!ready) {
        return;
    }
    array_each(sighting, &trace->sightings) {
        AUTO_FREE char *prefix = groups_describe_abi(trace, sighting);

        if (!trace_serves_with(trace, sighting)) {
            groups_add(&groups, &sighting->key.pattern, prefix);
        }
    }
    groups_take(&groups, page_add_table(page, &start_up_table));
}

void show_stages_of_plan(const struct plan *plan, struct page *page)
{
    static const struct table serving = {
        "servingCapabilities", "What it can still do while serving",
        "It has no capability while serving.", ability_columns};
    AUTO_ARRAY pattern_list start_up_only = {0};
    struct groups kept = {0};
    struct groups lost = {0};

    array_each(clause, &plan_policy(plan->serving)
                            ->sections[plan_rules(plan)->machine]
                            .clauses) {
        if (action_permits(clause->action) &&
            reach_of(&clause->pattern) != REACH_HARMLESS &&
            (!clause->pattern.syscall ||
             grants_include(plan->serving, &clause->pattern,
                            UPPER_BITS_FREE))) {
            groups_add(&kept, &clause->pattern, "");
        }
    }
    groups_take(&kept, page_add_table(page, &serving));
    plan_list_start_up_only(plan, &start_up_only);
    array_each(pattern, &start_up_only) {
        groups_add(&lost, pattern, "");
    }
    groups_take(&lost, page_add_table(page, &start_up_table));
    page_note(page, "Only snug run switches to the serving stage.");
}
