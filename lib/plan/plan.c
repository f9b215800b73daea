#include "lib/plan/plan.h"

#include "lib/plan/access.h"
#include "lib/plan/bypass.h"
#include "lib/plan/compile.h"
#include "lib/plan/select.h"
#include "lib/plan/signals.h"
#include "lib/plan/stops.h"

#include <netinet/in.h>
#include <sys/syscall.h>

const char *const stage_names[STAGE_COUNT] = {
    [STAGE_START_UP] = "start-up", [STAGE_SERVING] = "serving"};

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

static bool names_hosts(const struct profile *profile,
                        const struct plan_options *options)
{
    bool found = profile->access.hosts.count;

    array_each(rule, &options->access_allowed) {
        found |= rule->host != NULL;
    }
    return found && options->enforcer == ENFORCER_SNUG;
}

/* A tool that reached a name over IPv6 finds it on IPv4 in a private network.
 * The user's own rule on such sockets prevails. */
static void allow_ipv4_for_ipv6(struct profile *profile)
{
    static const uint64_t spellings[] = {0, IPPROTO_TCP};

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const struct pattern six = pattern_of_call(&(struct call){
            ABI_NATIVE, SYS_socket, {AF_INET6, SOCK_STREAM, spellings[i]}});
        const struct pattern four = pattern_of_call(&(struct call){
            ABI_NATIVE, SYS_socket, {AF_INET, SOCK_STREAM, spellings[i]}});
        bool wanted = profile_allows_some(profile, &six) &&
                      !profile_allows_some(profile, &four);

        array_each(rule, &profile->rules) {
            wanted &= rule->origin != ORIGIN_USER ||
                      !pattern_overlaps(&rule->pattern, &four);
        }
        if (wanted) {
            profile_add(profile, &four, SECCOMP_RET_ALLOW, ORIGIN_MARGIN,
                        "an allowed name has an IPv4 address inside")
                ->overrides = true;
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
    if (names_hosts(&filter->source, options)) {
        allow_ipv4_for_ipv6(&filter->source);
    }
    if (options->allowed.count) {
        profile_refuse_nscd_connect(&filter->source);
    }
    return policy_build(&filter->source, options->enforcer, &filter->policy,
                        error);
}

static int plan_settings(const struct plan_options *options, struct plan *plan,
                         struct error *error)
{
    settings_override(&plan->settings, &plan_rules(plan)->settings);
    settings_override(&plan->settings, &options->settings);
    if (plan->settings.private_dirs && !plan->limits_access) {
        error_describe(error, 0, "\"privateDirs\" needs file rules");
        error_advise(error, "list under \"access\" what the tool may use");
        return -EINVAL;
    }
    return 0;
}

static const char *find_need_of_sandbox(const struct plan *plan)
{
    if (plan->sandbox.ephemeral) {
        return "--ephemeral";
    }
    if (plan->settings.private_dirs) {
        return "a profile with private directories";
    }
    if (plan->limits_hosts) {
        return "a limit on hosts";
    }
    return plan->exceptions.count ? "--deny inside a grant" : NULL;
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
    bool has_scopes = plan->host.landlock_abi >= LANDLOCK_SCOPES;

    plan->sandbox = options->sandbox;
    plan->sandboxed = find_need_of_sandbox(plan);
    const bool sandboxed = plan->sandboxed;
    plan->scopes_signals =
        has_scopes && (sandboxed || signals_stay_inside(plan_rules(plan)));
    /* A read-only mount does not stop a connection. File rules, if there are
     * any, decide for themselves which sockets are in reach. */
    if ((plan->sandbox.ephemeral || plan->limits_hosts) &&
        !plan->limits_access) {
        plan->hides_sockets = has_scopes;
        plan->exposes_sockets = !plan->limits_hosts &&
                                plan->host.landlock_abi < LANDLOCK_UNIX_PATHS &&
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
    TRY(plan_settings(options, plan, error));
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

static int plan_stage(const struct plan_options *options, struct plan *plan,
                      struct error *error)
{
    const struct profile *rules = plan_rules(plan)->serving;

    if (!rules) {
        return 0;
    }
    struct plan *serving = memory_zeroed(1, sizeof *serving);
    *serving = *plan;
    serving->filters[FILTER_PROFILE] = (struct plan_filter){0};
    serving->whole = plan;
    plan->serving = serving;
    TRY(profile_select(rules, &plan->host, options->warn,
                       &serving->filters[FILTER_PROFILE].source, error));
    const int result = plan_syscalls(options, serving, error);
    if (result < 0) {
        error_prefix(error, "the serving stage");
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
    if (options->enforcer == ENFORCER_ENGINE) {
        return 0;
    }
    TRY(name_failure(plan, plan_confinement(options, plan, error), error));
    return name_failure(plan, plan_stage(options, plan, error), error);
}

static int compile_filter(struct plan *plan, enum filter_role role,
                          struct error *error)
{
    struct plan_filter *filter = &plan->filters[role];
    AUTO_POLICY loaded = stops_derive_policy(plan, role);

    TRY(name_failure(plan, filter_compile(&loaded, &filter->program, error),
                     error));
    filter->program.flags = filter->source.filter_flags;
    return 0;
}

int plan_compile(struct plan *plan, struct error *error)
{
    if (plan->filters[FILTER_BYPASS].source.rules.count) {
        TRY(compile_filter(plan, FILTER_BYPASS, error));
    }
    TRY(compile_filter(plan, FILTER_PROFILE, error));
    return plan->serving ? compile_filter(plan->serving, FILTER_PROFILE, error)
                         : 0;
}

static void plan_filter_done(struct plan_filter *filter)
{
    filter_done(&filter->program);
    policy_done(&filter->policy);
    profile_done(&filter->source);
}

void plan_done(struct plan *plan)
{
    if (plan->serving) {
        plan_filter_done(&plan->serving->filters[FILTER_PROFILE]);
        free(TAKE(plan->serving, NULL));
    }
    for (enum filter_role role = 0; role < FILTER_COUNT; role++) {
        plan_filter_done(&plan->filters[role]);
    }
    access_set_done(&plan->access);
    access_set_done(&plan->exceptions);
    access_set_done(&plan->hosts);
    settings_done(&plan->settings);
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
