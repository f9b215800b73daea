#include "cli/check_access.h"

#include "cli/cli.h"
#include "gen/access_fit.h"
#include "lib/access/needs.h"
#include "lib/access/notation.h"
#include "lib/access/ports.h"

enum {
    /* Up to this many are listed one by one. */
    PATHS_TO_LIST = 8
};

void check_say_once(const char *line, struct strset *said)
{
    if (strset_add(said, line)) {
        cli_say("outside the profile: %s", line);
    }
}

/* Says each rule that stands for several needs, and adds it to the summed. */
static void sum_up(const struct access_set *rules,
                   const struct access_set *needs, struct access_set *summed,
                   struct strset *said)
{
    array_each(rule, rules) {
        const struct access_set alone = {rule, 1};
        const struct access_rule *first = NULL;
        size_t count = 0;

        array_each(need, needs) {
            if (access_set_covers(&alone, need)) {
                first = first ?: need;
                count++;
            }
        }
        if (count > 1) {
            AUTO_FREE char *name = access_format(rule);
            AUTO_FREE char *example = access_format_target(first);
            AUTO_FREE char *line = string_format("%s, for %zu paths such as %s",
                                                 name, count, example);

            check_say_once(line, said);
            access_set_push(summed, rule);
        }
    }
    access_set_sort(summed);
}

void check_access_list(const struct plan *plan, const struct workload *workload,
                       const struct access_set *granted, struct strset *said)
{
    AUTO_SHORTFALL lacking = {0};
    AUTO_ACCESS_SET uses = {0};
    AUTO_ACCESS_SET needs = {0};
    AUTO_ACCESS_SET summed = {0};
    struct error ignored;

    access_set_append(&uses, &workload->uses);
    if (plan->limits_hosts) {
        ports_drop(&uses);
    }
    shortfall_find(granted, &uses, &workload->dirs, &lacking);
    array_each(warning, &lacking.warnings.list) {
        cli_warn("the tool %s", *warning);
    }
    array_each(rule, &lacking.denied.list) {
        if (access_parse(*rule, &needs, &ignored) < 0) {
            check_say_once(*rule, said);
        }
    }
    if (needs.count > PATHS_TO_LIST) {
        AUTO_ACCESS_SET rules =
            access_fit_preview(workload, &plan_rules(plan)->access.denied);

        sum_up(&rules, &needs, &summed, said);
    }
    array_each(need, &needs) {
        AUTO_FREE char *name = access_format(need);

        if (!access_set_covers(&summed, need)) {
            check_say_once(name, said);
        }
    }
    if (lacking.denied.list.count == ACCESS_RULE_LIMIT) {
        cli_warn("the list is full, so more may be outside the profile; -o "
                 "saves them all");
    }
}
