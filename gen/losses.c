#include "gen/losses.h"

#include "gen/denials.h"
#include "lib/access/hosts.h"
#include "lib/access/notation.h"
#include "lib/syscall/notation.h"

enum {
    LOSSES_SHOWN = 20
};

static bool has_like(const struct profile *profile, const struct rule *wanted)
{
    const position_list *positions =
        syscall_index_find(&profile->index, &wanted->pattern);

    array_each(position, positions) {
        const struct rule *rule = &profile->rules.items[*position];

        if (rule->origin != ORIGIN_RUNTIME &&
            action_permits(rule->action) == action_permits(wanted->action) &&
            selector_covers(&rule->selector, &wanted->selector) &&
            pattern_covers(&rule->pattern, &wanted->pattern)) {
            return true;
        }
    }
    return false;
}

static void list_denials(const struct access_set *old,
                         const struct profile_access *new, struct strset *lost)
{
    array_each(denial, old) {
        AUTO_FREE char *name = access_format(denial);
        AUTO_FREE char *message = string_format("deny %s", name);

        if (!access_set_denies(&new->denied, denial) &&
            !access_set_denies(&new->exceptions, denial)) {
            strset_add(lost, message);
        }
    }
}

static void list_settings(const struct settings *old,
                          const struct settings *new, struct strset *lost)
{
    AUTO_STRV before = {0};
    AUTO_STRV after = {0};

    settings_list(old, &before);
    settings_list(new, &after);
    array_each(setting, &before) {
        if (!strv_contains(&after, *setting)) {
            strset_add(lost, *setting);
        }
    }
}

static void list_user_rules(const struct profile *old,
                            const struct profile *new, struct strset *lost)
{
    if (old->access.enforced && !new->access.enforced) {
        strset_add(lost, "the limit on files and ports");
    }
    if (old->access.limits_hosts && !new->access.limits_hosts) {
        strset_add(lost, "the limit on hosts");
    }
    if (old->serving && !new->serving) {
        strset_add(lost, "the serving stage");
    }
    array_each(rule, &old->rules) {
        AUTO_STRBUF message = {0};

        if ((rule->origin == ORIGIN_USER || rule->origin == ORIGIN_EVENT) &&
            !has_like(new, rule)) {
            strbuf_add(&message,
                       action_permits(rule->action) ? "allow " : "deny ");
            notation_format(&rule->pattern, &message);
            strset_add(lost, message.data);
        }
    }
    list_denials(&old->access.denied, &new->access, lost);
    list_denials(&old->access.exceptions, &new->access, lost);
    list_settings(&old->settings, &new->settings, lost);
}

void losses_warn(const char *name, const struct profile *old,
                 const struct profile *new, notify_fn *warn)
{
    AUTO_FREE char *loses = string_format("%s loses your own rules: ", name);
    AUTO_FREE char *lacks = string_format("%s no longer grants ", name);
    AUTO_STRSET rules = {0};
    AUTO_STRV grants = {0};

    list_user_rules(old, new, &rules);
    strv_notify(warn, loses, &rules.list, LOSSES_SHOWN,
                "; a profile keeps them only if it is an input too");
    /* A file rule does not say whether it was learned or given. */
    array_each(rule, &old->access.rules) {
        if (new->access.enforced &&
            !(rule->protocol && new->access.limits_hosts) &&
            !access_set_covers(&new->access.rules, rule) &&
            !access_set_denies(&new->access.denied, rule)) {
            *array_push(&grants) = access_format(rule);
        }
    }
    array_each(rule, &old->access.hosts) {
        if (new->access.limits_hosts &&
            !hosts_find(&new->access.hosts, rule->host, rule->ports.first) &&
            !denials_find_host(&new->access.denied, rule)) {
            *array_push(&grants) = access_format(rule);
        }
    }
    strv_notify(warn, lacks, &grants, LOSSES_SHOWN,
                "; give --allow for any that the tool still needs");
}
