#include "review/sandbox_rules.h"

#include "lib/access/hosts.h"
#include "lib/access/notation.h"

#include <string.h>

void sandbox_rules_show(const struct plan *plan, struct page *page)
{
    static const struct column columns[] = {
        {"setting", "Setting", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {"settings", "Under snug run", NULL,
                                       columns};
    AUTO_STRV lines = {0};

    if (plan->limits_hosts) {
        strv_push(&lines, plan->hosts.count
                              ? "a private network, but for the hosts above"
                              : "a private network, with no way out");
    }
    array_each(exception, &plan->exceptions) {
        AUTO_FREE char *name = access_format(exception);

        *array_push(&lines) = string_format("--deny %s", name);
    }
    settings_list(&plan->settings, &lines);
    json_object *rows = lines.count ? page_add_table(page, &table) : NULL;
    array_each(line, &lines) {
        page_add_row(rows, "setting", *line);
    }
}

static bool reaches_host(const struct plan *plan,
                         const struct access_rule *rule)
{
    struct access_rule port = *rule;

    port.host = NULL;
    return plan->limits_hosts
               ? hosts_find(&plan->hosts, rule->host, rule->ports.first) != NULL
               : !plan->limits_access ||
                     access_set_covers(&plan->access, &port);
}

static void list_hosts(const struct plan *more, const struct plan *less,
                       strv *excess)
{
    if (less->limits_hosts && !more->limits_hosts && !more->limits_access) {
        strv_push(excess, "every host");
    }
    array_each(rule, &more->access) {
        if (rule->protocol && less->limits_hosts) {
            *array_push(excess) = access_format(rule);
        }
    }
    array_each(rule, &more->hosts) {
        if (!reaches_host(less, rule)) {
            *array_push(excess) = access_format(rule);
        }
    }
}

static void list_exceptions(const struct plan *more, const struct plan *less,
                            strv *excess)
{
    array_each(exception, &less->exceptions) {
        const struct access_rule hidden = access_as(exception, ACCESS_READ);

        if (!access_set_denies(&more->exceptions, exception) &&
            !access_set_denies(&more->exceptions, &hidden)) {
            *array_push(excess) = access_format(exception);
        }
    }
}

/* A variable can hold a key, or change what the tool loads. */
static void list_variables(const struct settings *more,
                           const struct settings *less, strv *excess)
{
    if (less->clears_environment && !more->clears_environment) {
        strv_push(excess, "the caller's whole environment");
    }
    array_each(variable, &more->environment) {
        if (!strv_contains(&less->environment, *variable) &&
            (strchr(*variable, '=') || less->clears_environment)) {
            *array_push(excess) = string_format("--env %s", *variable);
        }
    }
    array_each(variable, &less->environment) {
        const int length = (int)strcspn(*variable, "=");
        bool passes = (*variable)[length] && !more->clears_environment;

        array_each(other, &more->environment) {
            passes &= strncmp(*other, *variable, length + 1) != 0;
        }
        if (passes) {
            *array_push(excess) =
                string_format("the caller's %.*s", length, *variable);
        }
    }
}

static void list_settings(const struct settings *more,
                          const struct settings *less, strv *excess)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const uint64_t bound = settings_limit(less, limit);
        AUTO_FREE char *text = limit_format(limit, bound);

        if (settings_limit(more, limit) > bound) {
            *array_push(excess) =
                string_format("going past --%s %s", limit_names[limit], text);
        }
    }
    /* It moves every rule on $PWD. */
    if (!string_equal(more->directory ?: "", less->directory ?: "")) {
        *array_push(excess) = string_format(
            "starting in %s", more->directory ?: "the caller's directory");
    }
    if (less->private_dirs && !more->private_dirs) {
        strv_push(excess, "the machine's own /tmp, /run and /dev");
    }
    list_variables(more, less, excess);
}

void sandbox_rules_list_excess(const struct plan *more, const struct plan *less,
                               strv *excess)
{
    list_hosts(more, less, excess);
    list_exceptions(more, less, excess);
    list_settings(&more->settings, &less->settings, excess);
}
