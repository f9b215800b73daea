/* The fit combines sets of rules. Where two sets disagree about a call, the one
 * that is higher here wins:
 *
 *   denied     --deny, and the inputs' denials
 *   refused    errno rules written by hand
 *   observed   what the workloads did
 *   granted    the inputs' grants, and --allow
 *   events     what events name, and what they added to the inputs
 *   margin     what gen/margin.c adds, and the inputs' margins
 *   fallbacks  errno rules that an earlier gen wrote
 *
 * --allow first lifts its part of the inputs' denials and refusals. The
 * runtime's set stands apart: it outranks all others for an engine, and snug
 * run never reads it. */
#include "gen/access_fit.h"
#include "gen/edit.h"
#include "gen/events.h"
#include "gen/gvisor.h"
#include "gen/observed.h"
#include "gen/refusals.h"
#include "gen/settings_fit.h"
#include "gen/stages.h"
#include "lib/profile/profile_json.h"
#include "process/host.h"

const char *const on_violation_names[ON_VIOLATION_COUNT] = {
    [ON_VIOLATION_KILL] = "kill",
    [ON_VIOLATION_ERRNO] = "errno",
    [ON_VIOLATION_LOG] = "log",
};

static void merge_set(const struct profile *set, struct profile *profile)
{
    array_each(rule, &set->rules) {
        profile_merge(profile, rule);
    }
}

static bool rests_on_high_half(const struct pattern *pattern)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &pattern->conditions[i];

        if (condition->mask > UINT32_MAX &&
            (condition->value > UINT32_MAX || !(uint32_t)condition->mask)) {
            return true;
        }
    }
    return false;
}

/* A 32-bit ABI sees only the low half of a mask, so there a grant that rests on
 * the high half would admit too much. */
static void drop_wide_masks(struct profile *profile, notify_fn *warn)
{
    AUTO_STRV names = {0};

    for (size_t i = profile->rules.count;
         profile->abis != ABI_BIT(profile->machine) && i-- > 0;) {
        const struct rule *rule = &profile->rules.items[i];

        if (action_permits(rule->action) &&
            rests_on_high_half(&rule->pattern)) {
            strv_add(&names, rule->pattern.syscall->name);
            profile_remove(profile, i);
        }
    }
    strv_notify(warn,
                "beside a 32-bit ABI, grants that rest on an argument's high "
                "half are lost: ",
                &names, names.count, "");
}

/* A refusal that repeats an errno default is kept, out of the engines' sight,
 * for the day when the profile is made to kill. */
static int add_margin(const struct margin *margin, const struct rule_sets *sets,
                      struct profile *profile, struct error *error)
{
    uint32_t chosen = profile->default_action;

    if (action_is_errno(chosen)) {
        profile->default_action = SECCOMP_RET_KILL_PROCESS;
    }
    margin_add(margin, profile);
    merge_set(&sets->margin, profile);
    margin_add_portable(margin, profile);
    /* After the margin, so that they earn none. */
    merge_set(&sets->events, profile);
    events_add(margin->request, profile);
    TRY(refusals_withdraw(sets, margin, profile, error));
    merge_set(&sets->fallbacks, profile);
    profile->default_action = chosen;
    array_each(rule, &profile->rules) {
        rule->snug_only |= rule->action == chosen;
    }
    return 0;
}

/* The sets go in from the highest down, since profile_merge keeps an earlier
 * grant. The user's refusals are withdrawn twice: before the margin, so that
 * they earn none, and after it, so that it does not give them back. */
static int add_tool_rules(const struct gen_request *request,
                          const struct margin *margin, struct profile *profile,
                          struct error *error)
{
    AUTO_RULE_SETS sets = {0};

    TRY(rule_sets_build(request, profile->abis, &sets, error));
    TRY(observed_add(request, profile, error));
    merge_set(&sets.granted, profile);
    refusals_warn(request, &sets, profile);
    TRY(refusals_withdraw(&sets, margin, profile, error));
    TRY(add_margin(margin, &sets, profile, error));
    TRY(refusals_record(&sets, profile, error));
    drop_wide_masks(profile, request->warn);
    profile->own_ids = profile_admits_own_id(profile, own_id_calls[0]) ||
                       profile_admits_own_id(profile, own_id_calls[1]);
    return 0;
}

static int add_stage(const struct gen_request *request,
                     const struct margin *margin, struct profile *profile,
                     struct error *error)
{
    CLEANUP(stages_request_done)
    struct gen_request serving = stages_narrow_request(request);
    struct margin staged = *margin;
    AUTO_PROFILE earning = {0};

    /* An event earns no margin, in either stage. */
    array_each(rule, &profile->rules) {
        if (rule->origin != ORIGIN_EVENT) {
            profile_add_rule(&earning, rule);
        }
    }
    staged.request = &serving;
    staged.whole = &earning;
    TRY(add_tool_rules(&serving, &staged, profile_add_stage(profile), error));
    stages_align(profile);
    profile_sort(profile->serving);
    return 0;
}

/* A name that snug does not know can clash with nothing, and so is copied. snug
 * would reject a refusal of one under a default that allows. */
static void copy_unknown(const struct gen_request *request,
                         struct profile *profile)
{
    AUTO_STRSET seen = {0};

    array_each(input, &request->profiles) {
        array_each(unknown, &input->unknown) {
            const struct rule *rule = &unknown->rule;
            AUTO_STRBUF key = {0};

            strbuf_add(&key, "%x ", rule->action);
            profile_describe_entry(unknown->name, rule, &key);
            if (rule->origin != ORIGIN_RUNTIME &&
                rule->action != profile->default_action &&
                (action_permits(rule->action) ||
                 !action_permits(profile->default_action)) &&
                strset_add(&seen, key.data)) {
                profile_add_unknown(profile, rule, unknown->name, NULL);
            }
        }
    }
}

static uint32_t choose_default_action(const struct gen_request *request)
{
    static const uint32_t actions[ON_VIOLATION_COUNT] = {
        [ON_VIOLATION_KILL] = SECCOMP_RET_KILL_PROCESS,
        [ON_VIOLATION_ERRNO] = ACTION_ERRNO(EPERM),
        [ON_VIOLATION_LOG] = SECCOMP_RET_LOG,
    };
    uint32_t strictest = SECCOMP_RET_ALLOW;

    if (request->on_violation < ON_VIOLATION_COUNT) {
        return actions[request->on_violation];
    }
    array_each(input, &request->profiles) {
        /* The kernel ranks actions as signed numbers. */
        if ((int32_t)input->default_action < (int32_t)strictest) {
            strictest = input->default_action;
        }
    }
    return request->profiles.count ? strictest : SECCOMP_RET_KILL_PROCESS;
}

/* Stored profiles keep their own, or a call that they answer with ENOSYS would
 * become a violation once the table has learned it. */
static uint32_t choose_newest_known(const struct gen_request *request)
{
    uint32_t newest = 0;

    array_each(input, &request->profiles) {
        uint32_t own = input->newest_known ?: syscall_newest_number();

        newest = own > newest ? own : newest;
    }
    return newest ?: syscall_newest_number();
}

static void choose_abis(const struct gen_request *request,
                        struct profile *profile)
{
    const unsigned machines =
        request->machines ?: ABI_BIT(request->events.architecture);

    profile->machine =
        machines & ABI_BIT(ABI_NATIVE) ? ABI_NATIVE : ABI_OTHER_MACHINE;
    profile->machine =
        request->target == ABI_COUNT ? profile->machine : request->target;
    profile->abis = machines;
    array_each(sighting, &request->trace.sightings) {
        profile->abis |= ABI_BIT(sighting->key.abi);
    }
    array_each(input, &request->profiles) {
        profile->abis |= input->abis;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (abis[abi].machine != profile->machine &&
            (request->one_machine || request->target != ABI_COUNT)) {
            profile->abis &= ~ABI_BIT(abi);
        }
    }
}

static int build_plan(const struct profile *profile, enum enforcer enforcer,
                      struct plan *plan, struct error *error)
{
    const struct host host = host_assume(profile->machine);

    TRY(plan_build(
        profile, &host,
        &(struct plan_options){.enforcer = enforcer, .warn = notify_nobody},
        plan, error));
    return plan_compile(plan, error);
}

int gen_fit(const struct gen_request *request, struct profile *profile,
            struct plan *plan, struct error *error)
{
    AUTO_PLAN in_engine = {0};
    AUTO_MARGIN margin = {0};

    TRY(request->stages ? stages_check_inputs(request, error) : 0);
    choose_abis(request, profile);
    profile->default_action = choose_default_action(request);
    profile->newest_known = choose_newest_known(request);
    profile->options = request->remembered;
    TRY(margin_prepare(request, profile->abis, &margin, error));
    TRY(add_tool_rules(request, &margin, profile, error));
    copy_unknown(request, profile);
    TRY(access_fit(request, profile, error));
    TRY(settings_fit(request, &profile->settings, error));
    margin_add_runtime(&margin, profile);
    if (request->runtime == RUNTIME_GVISOR) {
        TRY(gvisor_adapt(profile, request->warn, error));
    }
    if (profile->rules.count + profile->unknown.count > PROFILE_RULE_LIMIT) {
        return error_set(error, E2BIG, "the inputs give more than %d rules",
                         PROFILE_RULE_LIMIT);
    }
    profile_sort(profile);
    TRY(request->stages ? add_stage(request, &margin, profile, error) : 0);
    /* Whatever is written must load. */
    TRY(build_plan(profile, ENFORCER_ENGINE, &in_engine, error));
    return build_plan(profile, ENFORCER_SNUG, plan, error);
}
