#include "cli/check_sandbox.h"

#include "cli/check_access.h"
#include "cli/cli.h"
#include "lib/access/exceptions.h"
#include "lib/access/notation.h"
#include "lib/trace/host_needs.h"
#include "lib/util/file.h"
#include "process/environment.h"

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

/* A cover also holds the directories above it in place. */
static const struct access_rule *find_cover(const struct access_set *excepted,
                                            const struct access_rule *use)
{
    array_each(rule, excepted) {
        if (use->kind == ACCESS_REMOVE && path_within(rule->path, use->path)) {
            return rule;
        }
    }
    return access_find_exception(excepted, use);
}

static char *format_briefly(const struct access_rule *use,
                            const struct base_dirs *dirs)
{
    AUTO_ACCESS brief = access_abbreviate(use, dirs);

    brief.kind = use->kind < ACCESS_CREATE ? use->kind : ACCESS_WRITE;
    return access_format(&brief);
}

static void list_exceptions(const struct plan *plan,
                            const struct workload *workload,
                            struct strset *said)
{
    AUTO_ACCESS_SET excepted =
        access_resolve_exceptions(&plan->exceptions, &workload->dirs);

    array_each(use, &workload->uses) {
        const struct access_rule *cover = find_cover(&excepted, use);

        if (cover) {
            AUTO_FREE char *name = format_briefly(use, &workload->dirs);
            AUTO_FREE char *denial = format_briefly(cover, &workload->dirs);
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
    list_exceptions(plan, workload, said);
}

/* As under snug run, the rules mean the caller's $HOME, and not the tool's. */
static void fix_variables(struct access_set *rules)
{
    AUTO_BASE_DIRS dirs = {0};
    AUTO_ACCESS_SET given = TAKE(*rules, (struct access_set){0});

    base_dirs_find(&dirs, NULL);
    *rules = access_set_expand(&given, &dirs);
}

int check_sandbox_enter(struct plan *plan, bool applies, struct error *error)
{
    struct settings rest = plan->settings;
    AUTO_STRV unapplied = {0};

    if (applies) {
        TRY(environment_enter_directory(&plan->settings, error));
        rest.directory = NULL;
    }
    /* Its variables may name private directories, which here are shared. */
    if (applies && !plan->settings.private_dirs) {
        if (plan->settings.environment.count) {
            fix_variables(&plan->access);
            fix_variables(&plan->exceptions);
        }
        environment_apply(&plan->settings);
        rest.clears_environment = false;
        rest.environment = (strv){0};
    }
    settings_list(&rest, &unapplied);
    strv_notify(cli_warn, "check does not apply the profile's ", &unapplied,
                NAMES_SHOWN, "");
    return 0;
}
