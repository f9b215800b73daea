#include "gen/summary.h"

#include "lib/access/notation.h"
#include "lib/syscall/describe.h"
#include "lib/syscall/notation.h"

enum {
    NAMES_SHOWN = 6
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
    strv_join(&calls, NAMES_SHOWN, out);
    return calls.count;
}

size_t summary_start_up_only(const struct plan *plan, struct strbuf *out)
{
    AUTO_ARRAY pattern_list patterns = {0};
    AUTO_STRV calls = {0};

    plan_list_start_up_only(plan, &patterns);
    array_each(pattern, &patterns) {
        const struct pattern whole = {.syscall = pattern->syscall};
        const bool keeps_none =
            whole.syscall &&
            !profile_allows_some(plan_rules(plan->serving), &whole);
        AUTO_STRBUF call = {0};

        notation_format(keeps_none ? &whole : pattern, &call);
        strv_push(&calls, call.data);
    }
    strv_sort(&calls);
    strv_join(&calls, calls.count, out);
    return calls.count;
}

static void add_line(const char *before, const strv *items, strv *lines)
{
    AUTO_STRBUF line = {0};

    if (items->count) {
        strbuf_add(&line, "%s", before);
        strv_join(items, NAMES_SHOWN, &line);
        strv_push(lines, line.data);
    }
}

void summary_sandbox(const struct profile *profile, strv *lines)
{
    AUTO_STRV hosts = {0};
    AUTO_STRV exceptions = {0};
    AUTO_STRV settings = {0};

    array_each(rule, &profile->access.hosts) {
        *array_push(&hosts) = access_format_target(rule);
    }
    if (profile->access.limits_hosts && !hosts.count) {
        strv_push(&hosts, "none");
    }
    array_each(rule, &profile->access.exceptions) {
        *array_push(&exceptions) = access_format(rule);
    }
    settings_list(&profile->settings, &settings);
    add_line("the limit of hosts to ", &hosts, lines);
    add_line("the denial of ", &exceptions, lines);
    add_line("", &settings, lines);
}
