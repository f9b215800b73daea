#include "gen/edit.h"
#include "gen/gen.h"
#include "gen/translate.h"
#include "lib/profile/profile_json.h"
#include "process/host.h"

void gen_request_done(struct gen_request *request)
{
    array_each(profile, &request->profiles) {
        profile_done(profile);
    }
    free(request->profiles.items);
    free(request->unstaged);
    strv_done(&request->allow_options);
    free(request->allowed.items);
    free(request->denied.items);
    access_set_done(&request->access_allowed);
    access_set_done(&request->access_denied);
    settings_done(&request->settings);
    trace_done(&request->trace);
    trace_done(&request->events);
}

static int check_workloads(const struct gen_request *request,
                           const struct trace *trace, const char *path,
                           struct error *error)
{
    array_each(workload, &trace->workloads) {
        if (workload->incomplete.count) {
            error_describe(error, 0, "%s: workload '%s' is incomplete: %s",
                           path, workload->label,
                           workload->incomplete.items[0]);
            error_advise(error, "trace it again; a profile from it could kill "
                                "the tool");
            return -EINVAL;
        }
        if (workload->attached) {
            request->warn("%s: workload '%s' was already running, so it lacks "
                          "start-up; add a trace of the tool starting",
                          path, workload->label);
        }
    }
    return 0;
}

static int name_failure(const char *path, int result, struct error *error)
{
    if (result < 0) {
        error_prefix(error, "%s", path);
    }
    return result;
}

static int take_trace(const struct gen_request *request, struct trace *trace,
                      const char *path, struct trace *whole,
                      struct error *error)
{
    if (request->target != ABI_COUNT &&
        trace->architecture != request->target) {
        TRY(translate_trace(trace, request->target, path, request->warn,
                            error));
    }
    /* Each call says its own ABI, so traces from both machines can merge. */
    whole->architecture = trace->architecture;
    return trace_absorb(whole, trace, error);
}

int gen_add_trace(struct gen_request *request, struct trace *trace,
                  const char *path, struct error *error)
{
    const struct workload *unstaged = trace_find_unstaged(trace);

    TRY(check_workloads(request, trace, path, error));
    if (unstaged && !request->unstaged) {
        request->unstaged =
            string_format("%s: workload '%s'", path, unstaged->label);
    }
    int result = take_trace(request, trace, path, &request->trace, error);
    request->machines |= ABI_BIT(trace->architecture);
    return name_failure(path, result, error);
}

int gen_add_events(struct gen_request *request, struct trace *trace,
                   const char *path, struct error *error)
{
    return name_failure(
        path, take_trace(request, trace, path, &request->events, error), error);
}

static int invert_deny_list(struct profile *flat, struct error *error)
{
    AUTO_PROFILE refused = {0};

    for (size_t i = flat->rules.count; i-- > 0;) {
        if (action_permits(flat->rules.items[i].action)) {
            profile_remove(flat, i);
        } else {
            profile_add_rule(&refused, &flat->rules.items[i]);
        }
    }
    flat->default_action = SECCOMP_RET_KILL_PROCESS;
    for (size_t i = 0; i < syscall_count; i++) {
        profile_add(flat, &(struct pattern){.syscall = &syscalls[i]},
                    SECCOMP_RET_ALLOW, ORIGIN_USER,
                    "a deny-list left it allowed");
    }
    array_each(rule, &refused.rules) {
        TRY(profile_withdraw(flat, rule, error));
    }
    return 0;
}

/* gen itself puts a grant under x-snug only behind a rule for the runtime. */
static bool is_hidden_by_hand(const struct profile *profile,
                              const struct rule *rule)
{
    bool hidden = rule->pattern.syscall && action_permits(rule->action);

    array_each(position, syscall_index_find(&profile->index, &rule->pattern)) {
        hidden =
            hidden && profile->rules.items[*position].origin != ORIGIN_RUNTIME;
    }
    return hidden;
}

static void warn_of_changes(const struct gen_request *request,
                            const struct profile *profile, const char *path)
{
    bool logged = false;
    bool selective = false;

    array_each(rule, &profile->rules) {
        logged |= rule->action == SECCOMP_RET_LOG &&
                  rule->action != profile->default_action;
        selective |= selector_is_set(&rule->selector);
        if (rule->snug_only && is_hidden_by_hand(profile, rule)) {
            request->warn(
                "%s: engines too will allow %s, which it has under x-snug",
                path, rule->pattern.syscall->name);
        }
    }
    if (logged) {
        request->warn("%s: calls that it logs will be allowed without a log",
                      path);
    }
    if (selective && !request->keeps_selectors) {
        request->warn(
            "%s: this format has no \"includes\" or \"excludes\", so they are "
            "decided for this kernel and Docker's default capabilities",
            path);
    }
    if (profile->filter_flags) {
        request->warn(
            "%s: its \"flags\" are left out, since engines differ on them",
            path);
    }
    if (profile->default_action == SECCOMP_RET_ALLOW) {
        request->warn(
            "%s is a deny-list; the result lists every other syscall that snug "
            "knows",
            path);
    }
}

static int take_profile(struct gen_request *request,
                        const struct profile *profile, struct error *error)
{
    struct profile *flat = array_push(&request->profiles);

    if (request->target != ABI_COUNT && request->target != profile->machine &&
        !(profile->newest_known &&
          (profile->abis & ABI_BIT(request->target)))) {
        error_describe(
            error, 0,
            "it is a profile for %s, and only a trace can be translated",
            abi_names[profile->machine]);
        error_advise(error, "give the traces that it was made from");
        return -EINVAL;
    }
    TRY(profile_flatten(profile, flat, error));
    flat->options = profile_find_options(profile);
    /* Another tool's profile lists every machine, but is taken for this one. */
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (abis[abi].machine != flat->machine && !flat->newest_known) {
            flat->abis &= ~ABI_BIT(abi);
        }
        request->machines |=
            flat->abis & ABI_BIT(abi) ? ABI_BIT(abis[abi].machine) : 0;
    }
    if (profile->serving) {
        flat->serving = memory_zeroed(1, sizeof *flat->serving);
        TRY(profile_flatten(profile->serving, flat->serving, error));
    }
    for (; flat && flat->default_action == SECCOMP_RET_ALLOW;
         flat = flat->serving) {
        TRY(invert_deny_list(flat, error));
    }
    return 0;
}

int gen_add_profile(struct gen_request *request, json_object *document,
                    const char *path, struct error *error)
{
    const struct plan_options options = {.name = path, .warn = request->warn};
    AUTO_PROFILE profile = {0};
    AUTO_PLAN plan = {0};

    TRY(profile_read(document, path, request->warn, &profile, error));
    const struct host host = host_assume(profile.machine);
    /* What snug run would reject, gen does too. */
    TRY(plan_build(&profile, &host, &options, &plan, error));
    warn_of_changes(request, &profile, path);
    int result = take_profile(
        request, request->keeps_selectors ? &profile : plan_rules(&plan),
        error);
    return name_failure(path, result, error);
}

bool gen_inherits_stages(const struct gen_request *request)
{
    array_each(input, &request->profiles) {
        if (input->serving) {
            return true;
        }
    }
    return false;
}

/* A profile that gen did not write has no say. */
struct gen_options gen_inherit_options(const struct gen_request *request)
{
    struct gen_options options = {0};
    AUTO_STRV distinct = {0};

    array_each(input, &request->profiles) {
        AUTO_STRBUF given = {0};

        gen_options_format(&input->options, &given);
        if (input->newest_known && strv_add(&distinct, strbuf_string(&given))) {
            options = input->options;
        }
    }
    return distinct.count == 1 ? options : (struct gen_options){0};
}
