#include "lib/plan/plan.h"

#include "lib/access/notation.h"
#include "lib/access/resolve.h"
#include "lib/plan/bypass.h"
#include "lib/plan/compile.h"
#include "lib/plan/select.h"
#include "lib/plan/signals.h"
#include "lib/plan/stops.h"

#include <sys/socket.h>

/* An --allow that repeats a grant takes its origin, so that it changes nothing
 * that follows from origins, such as the signal scope. */
static void add_override(struct profile *profile, const struct pattern *pattern)
{
    enum origin origin = ORIGIN_USER;

    array_each(position, syscall_index_find(&profile->index, pattern)) {
        const struct rule *rule = &profile->rules.items[*position];

        if (rule->origin != ORIGIN_RUNTIME && action_permits(rule->action) &&
            pattern_covers(&rule->pattern, pattern)) {
            origin = rule->origin;
        }
    }
    profile_add(profile, pattern, SECCOMP_RET_ALLOW, origin, NULL)->overrides =
        true;
}

/* Such a call changes nothing. */
static void allow_own_ids(struct profile *profile, const struct host *host)
{
    const uint32_t ids[COUNT_OF(own_id_calls)] = {host->uid, host->gid};

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const struct pattern pattern = {
            .syscall = syscall_by_name(own_id_calls[i]),
            .conditions = {{COMPARE_BITS, UINT32_MAX, ids[i]}}};

        if (profile_admits_own_id(profile, own_id_calls[i])) {
            profile_add(profile, &pattern, SECCOMP_RET_ALLOW, ORIGIN_MARGIN,
                        "it sets an id to the one that it has");
        }
    }
}

static int plan_syscalls(const struct plan_options *options, struct plan *plan,
                         struct error *error)
{
    struct plan_filter *filter = &plan->filters[FILTER_PROFILE];

    if (filter->source.machine != plan->host.machine) {
        error_describe(
            error, 0,
            "architectures: the profile is for %s, and this machine is %s",
            abi_names[filter->source.machine], abi_names[plan->host.machine]);
        error_advise(error, "trace the tool here and generate again");
        return -EINVAL;
    }
    array_each(pattern, &options->allowed) {
        add_override(&filter->source, pattern);
    }
    if (plan->host.knows_ids) {
        allow_own_ids(&filter->source, &plan->host);
    }
    if (options->allowed.count) {
        profile_refuse_nscd_connect(&filter->source);
    }
    return policy_build(&filter->source, options->enforcer, &filter->policy,
                        error);
}

static int plan_access(const struct plan_options *options, struct plan *plan,
                       struct error *error)
{
    plan->limits_access = plan_rules(plan)->access.enforced;
    access_set_append(&plan->access, &plan_rules(plan)->access.rules);
    access_set_append(&plan->access, &options->access_allowed);
    access_set_sort(&plan->access);
    if (plan->access.count && !plan->limits_access) {
        AUTO_FREE char *rule = access_format(plan->access.items);

        error_describe(
            error, 0,
            "it limits no files or ports, so %s would confine nothing", rule);
        error_advise(error, "trace with --access first");
        return -EINVAL;
    }
    return 0;
}

static bool allows_unix_sockets(const struct profile *profile)
{
    const struct pattern pattern = {
        .syscall = syscall_by_name("socket"),
        .conditions = {{COMPARE_BITS, UINT32_MAX, AF_UNIX}}};

    return action_permits(profile->default_action) ||
           profile_allows_some(profile, &pattern);
}

static void plan_isolation(const struct plan_options *options,
                           struct plan *plan)
{
    bool sandboxed = options->sandbox.enabled;
    bool has_scopes = plan->host.landlock_abi >= LANDLOCK_SCOPES;

    plan->sandbox = options->sandbox;
    plan->scopes_signals =
        has_scopes && (sandboxed || signals_stay_inside(plan_rules(plan)));
    /* A read-only mount does not stop a connection. File rules, if there are
     * any, decide for themselves which sockets are in reach. */
    if (sandboxed && !plan->limits_access) {
        plan->hides_sockets = has_scopes;
        plan->exposes_sockets = plan->host.landlock_abi < LANDLOCK_UNIX_PATHS &&
                                allows_unix_sockets(plan_rules(plan));
    }
    /* Without scopes, kill(0) would reach the caller's group. A tool that
     * leaves that group loses the terminal, so with one the bypass filter
     * refuses the call instead. */
    plan->leaves_group = !has_scopes && sandboxed && !plan->host.has_terminal;
}

static int plan_confinement(const struct plan_options *options,
                            struct plan *plan, struct error *error)
{
    TRY(plan_access(options, plan, error));
    plan_isolation(options, plan);
    TRY(bypass_build(plan, error));
    plan->on_violation = options->on_violation;
    TRY(stops_choose(plan, options->reporting, error));
    if (plan->dropped.count && !options->best_effort) {
        error_describe(error, 0, "this kernel cannot limit %s",
                       plan->dropped.items[0]);
        error_advise(error, "use a newer kernel with Landlock enabled, or give "
                            "--best-effort to run without those rules");
        return -ENOTSUP;
    }
    return 0;
}

static int name_failure(const struct plan *plan, int result,
                        struct error *error)
{
    if (result < 0 && plan->name) {
        error_prefix(error, "%s", plan->name);
    }
    return result;
}

int plan_build(const struct profile *profile, const struct host *host,
               const struct plan_options *options, struct plan *plan,
               struct error *error)
{
    plan->name = options->name;
    plan->host = *host;
    TRY(profile_select(profile, host, options->warn,
                       &plan->filters[FILTER_PROFILE].source, error));
    TRY(name_failure(plan, plan_syscalls(options, plan, error), error));
    /* An engine enforces the profile's filter, and nothing else. */
    return options->enforcer == ENFORCER_ENGINE
               ? 0
               : name_failure(plan, plan_confinement(options, plan, error),
                              error);
}

int plan_compile(struct plan *plan, struct error *error)
{
    for (enum filter_role role = 0; role < FILTER_COUNT; role++) {
        struct plan_filter *filter = &plan->filters[role];

        if (role == FILTER_PROFILE || filter->source.rules.count) {
            AUTO_POLICY loaded = stops_derive_policy(plan, role);

            TRY(name_failure(
                plan, filter_compile(&loaded, &filter->program, error), error));
            filter->program.flags = filter->source.filter_flags;
        }
    }
    return 0;
}

int plan_check_base_dirs(const struct plan *plan, struct error *error)
{
    AUTO_BASE_DIRS dirs = {0};

    if (plan->access.count) {
        base_dirs_find(&dirs, NULL);
    }
    /* A sandbox has a temporary directory of its own. */
    if (plan->sandbox.enabled) {
        free(TAKE(dirs.paths[BASE_TMPDIR], NULL));
    }
    return access_check_base_dirs(&plan->access, &dirs, error);
}

void plan_done(struct plan *plan)
{
    for (enum filter_role role = 0; role < FILTER_COUNT; role++) {
        filter_done(&plan->filters[role].program);
        policy_done(&plan->filters[role].policy);
        profile_done(&plan->filters[role].source);
    }
    access_set_done(&plan->access);
    strv_done(&plan->dropped);
}

/* The strictest action wins, and of two errnos the later filter's. */
uint32_t plan_verdict(const struct plan *plan, const struct call *call)
{
    const struct rule *refusal = bypass_find(plan, call);
    uint32_t verdict = policy_verdict(plan_policy(plan), call);

    if (plan->on_violation && policy_is_violation(plan_policy(plan), call)) {
        verdict = plan->on_violation;
    }
    return refusal && action_permits(verdict) ? refusal->action : verdict;
}
