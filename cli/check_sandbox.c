#include "cli/check_sandbox.h"

#include "cli/check_access.h"
#include "cli/cli.h"
#include "lib/access/notation.h"
#include "lib/trace/host_needs.h"
#include "lib/util/file.h"
#include "process/environment.h"

#include <unistd.h>

enum {
    NAMES_SHOWN = 8
};

static void list_hosts(const struct plan *plan, const struct workload *workload,
                       struct strset *said)
{
    AUTO_HOST_NEEDS needs = {0};

    if (!workload_has_addresses(workload)) {
        cli_warn("workload '%s' has no record of its addresses, so its hosts "
                 "are not checked",
                 workload->label);
    }
    host_needs_find(workload, &plan->hosts, &needs);
    array_each(rule, &needs.rules) {
        AUTO_FREE char *name = access_format(rule);

        check_say_once(name, said);
    }
    array_each(datagram, &needs.datagrams.list) {
        check_say_once(*datagram, said);
    }
    host_needs_warn_of_servers(&needs, cli_warn);
}

/* A cover against reading hides the path from every use, and any cover holds
 * the directories above it in place. */
static bool is_stopped(const struct access_rule *use, enum access_kind cover,
                       const char *path)
{
    const bool changes = use->kind == ACCESS_WRITE ||
                         use->kind == ACCESS_CREATE ||
                         use->kind == ACCESS_REMOVE;

    if (!access_is_use(use) || use->base != BASE_ROOT) {
        return false;
    }
    return (path_within(use->path, path) &&
            (changes || cover == ACCESS_READ)) ||
           (use->kind == ACCESS_REMOVE && path_within(path, use->path));
}

static void list_exception(const struct access_rule *exception,
                           const struct workload *workload, struct strset *said)
{
    AUTO_FREE char *path = access_path(exception, &workload->dirs);
    AUTO_FREE char *real = path ? file_resolve(path, true) : NULL;
    AUTO_FREE char *denial = access_format(exception);

    array_each(use, &workload->uses) {
        if (real && is_stopped(use, exception->kind, real)) {
            AUTO_ACCESS brief = access_abbreviate(use, &workload->dirs);

            brief.kind = use->kind < ACCESS_CREATE ? use->kind : ACCESS_WRITE;
            AUTO_FREE char *name = access_format(&brief);
            AUTO_FREE char *line =
                string_format("%s, by the exception %s", name, denial);
            check_say_once(line, said);
        }
    }
}

void check_sandbox_list(const struct plan *plan,
                        const struct workload *workload, struct strset *said)
{
    if (plan->limits_hosts) {
        list_hosts(plan, workload, said);
    }
    array_each(exception, &plan->exceptions) {
        list_exception(exception, workload, said);
    }
}

static void warn_of_missing(const struct plan *plan)
{
    AUTO_BASE_DIRS dirs = {0};

    base_dirs_find(&dirs, NULL);
    AUTO_ACCESS_SET granted = access_set_expand(&plan->access, &dirs);
    AUTO_ACCESS_SET covered = access_set_expand(&plan->exceptions, &dirs);
    array_each(rule, &covered) {
        if (rule->base == BASE_ROOT && access(rule->path, F_OK) < 0 &&
            (!plan->limits_access || access_set_covers(&granted, rule))) {
            cli_warn("snug run would not start: there is no %s to cover",
                     rule->path);
        }
    }
}

int check_sandbox_enter(const struct plan *plan, bool applies,
                        struct error *error)
{
    struct settings rest = plan->settings;
    AUTO_STRV unapplied = {0};

    if (applies) {
        TRY(environment_enter_directory(&plan->settings, error));
        environment_apply(&plan->settings);
        warn_of_missing(plan);
        rest.directory = NULL;
        rest.clears_environment = false;
        rest.environment = (strv){0};
    }
    settings_list(&rest, &unapplied);
    strv_notify(cli_warn, "check does not apply the profile's ", &unapplied,
                NAMES_SHOWN, "");
    return 0;
}
