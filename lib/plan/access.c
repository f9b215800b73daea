#include "lib/plan/access.h"

#include "lib/access/hosts.h"
#include "lib/access/margin.h"
#include "lib/access/notation.h"
#include "lib/access/ports.h"
#include "lib/access/resolve.h"

/* A port that a host rule shares has only been narrowed, as was asked. */
static void warn_of_lost_ports(const struct plan *plan, notify_fn *warn)
{
    AUTO_STRV lost = {0};

    array_each(rule, &plan->access) {
        bool matters = rule->protocol == IPPROTO_TCP &&
                       !access_is_range(rule) && rule->ports.first &&
                       rule->ports.first != DNS_PORT;

        array_each(host, &plan->hosts) {
            matters &= rule->kind == ACCESS_BIND ||
                       host->ports.first != rule->ports.first;
        }
        if (matters) {
            *array_push(&lost) = access_format(rule);
        }
    }
    strv_notify(warn, "under host rules, nothing outside is in reach through ",
                &lost, lost.count, "");
}

static int plan_hosts(const struct plan_options *options, struct plan *plan,
                      struct error *error)
{
    access_set_append(&plan->hosts, &plan_rules(plan)->access.hosts);
    hosts_take(&plan->access, &plan->hosts);
    plan->limits_hosts =
        plan_rules(plan)->access.limits_hosts || plan->hosts.count;
    if (plan->hosts.count > HOST_RULE_LIMIT) {
        return error_set(error, E2BIG, "there are more than %d host rules",
                         HOST_RULE_LIMIT);
    }
    if (!plan->limits_hosts) {
        return 0;
    }
    bool opens = options->sandbox.network;
    array_each(rule, &options->access_allowed) {
        opens |= rule->protocol && !rule->host;
    }
    if (opens) {
        error_describe(error, 0,
                       "it limits hosts, so neither --network nor a rule on a "
                       "port can lead out");
        error_advise(error, "name each host with --allow connect:HOST:PORT");
        return -EINVAL;
    }
    warn_of_lost_ports(plan, options->warn);
    ports_drop(&plan->access);
    return 0;
}

static int plan_exceptions(const struct plan_options *options,
                           struct plan *plan, struct error *error)
{
    access_set_append(&plan->exceptions, &plan_rules(plan)->access.exceptions);
    access_set_append(&plan->exceptions, &options->access_denied);
    access_set_sort(&plan->exceptions);
    array_each(rule, &options->access_allowed) {
        AUTO_FREE char *name = access_format(rule);

        if (access_set_denies(&plan->exceptions, rule)) {
            error_describe(error, 0, "--allow %s lies in a denied path", name);
            error_advise(error, "drop one of the two; snug gen --allow lifts a "
                                "profile's own denial");
            return -EINVAL;
        }
    }
    return 0;
}

int plan_access(const struct plan_options *options, struct plan *plan,
                struct error *error)
{
    const struct profile_access *own = &plan_rules(plan)->access;

    access_set_append(&plan->access, &own->rules);
    access_set_append(&plan->access, &options->access_allowed);
    TRY(plan_hosts(options, plan, error));
    plan->limits_access = own->enforced || plan->access.count;
    if (plan->limits_access && !own->enforced) {
        access_add_system(&plan->access);
    } else if (plan->limits_access && plan->hosts.count) {
        access_add_resolver(&plan->access);
    }
    access_set_sort(&plan->access);
    return plan_exceptions(options, plan, error);
}

int plan_find_paths(const struct plan *plan, struct covers *covers,
                    struct error *error)
{
    const struct profile_access *own = &plan_rules(plan)->access;
    AUTO_BASE_DIRS dirs = {0};
    AUTO_ACCESS_SET granted = {0};

    if (!plan->access.count && !plan->exceptions.count) {
        return 0;
    }
    base_dirs_find(&dirs, NULL);
    /* A rule on a private $TMPDIR grants nothing of the real one. */
    struct base_dirs shared = dirs;
    if (plan_has_private_dirs(plan)) {
        shared.paths[BASE_TMPDIR] = NULL;
    }
    TRY(access_check_base_dirs(&plan->access, &shared, error));
    TRY(access_check_denials(&own->denied, &own->rules, &plan->exceptions,
                             &shared, error));
    if (plan->exceptions.count) {
        granted = access_resolve(&plan->access, &shared, false);
    }
    return covers_find(&plan->exceptions, plan->limits_access ? &granted : NULL,
                       &dirs, covers, error);
}
