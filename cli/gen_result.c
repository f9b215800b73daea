#include "cli/gen_result.h"

#include "cli/cli.h"
#include "gen/events.h"
#include "gen/summary.h"

enum {
    CALLS_SHOWN = 20
};

static void list_additions(const struct gen_request *request,
                           const struct profile *profile)
{
    AUTO_ADDITIONS additions = {0};

    additions_find(request, profile, &additions);
    strv_notify(cli_warn, "events ask for ", &additions.refused, CALLS_SHOWN,
                ", which your own rule refuses; --allow lifts it");
    if (additions.capabilities.count) {
        cli_say("events add these capabilities; a tool can provoke any event, "
                "so review each:");
    }
    array_each(line, &additions.capabilities) {
        cli_detail("%s", *line);
    }
    strv_notify(cli_say, "events add harmless calls: ", &additions.harmless,
                additions.harmless.count, "");
}

static void summarise(const struct profile *profile,
                      const struct format_info *format,
                      const struct output *output)
{
    const char *name = output->path ? output->name : "the profile";
    AUTO_STRBUF counts = {0};
    AUTO_STRBUF wider = {0};
    AUTO_STRV sandbox = {0};

    if (format->lacks_syscalls) {
        cli_say("%s holds %zu file and network rules", name,
                profile->access.rules.count);
        return;
    }
    summary_count(profile, &counts);
    cli_say("%s allows %s", name, counts.data);
    if (profile->default_action != SECCOMP_RET_KILL_PROCESS) {
        AUTO_STRBUF action = {0};

        action_describe(profile->default_action, &action);
        cli_detail("for any other call: %s", action.data);
    }
    if (profile->access.enforced && format->holds_access) {
        cli_detail("%zu file and network rules, which Docker ignores%s",
                   profile->access.rules.count,
                   profile->access.limits_hosts
                       ? ""
                       : "; a port rule allows every address");
    }
    summary_sandbox(profile, &sandbox);
    array_each(line, &sandbox) {
        if (format->holds_access) {
            cli_detail("only under snug run: %s", *line);
        }
    }
    if (summary_container(profile, &wider)) {
        cli_detail("only in a container, for its runtime: %s", wider.data);
    }
}

static void summarise_stage(const struct plan *plan,
                            const struct format_info *format)
{
    AUTO_STRBUF counts = {0};
    AUTO_STRBUF lost = {0};

    if (!plan->serving || !format->holds_stages) {
        return;
    }
    summary_count(plan_rules(plan->serving), &counts);
    cli_detail("while serving, %s", counts.data);
    if (summary_start_up_only(plan, &lost)) {
        cli_detail("only at start-up: %s", lost.data);
    } else {
        cli_warn("the serving stage takes nothing away");
    }
    cli_detail("%s", format->for_containers
                         ? "only snug run switches to the serving stage; an "
                           "engine cannot, and keeps the whole life's rules"
                         : "the program must call snug_install_serving_filter "
                           "when it is ready");
}

void gen_warn_of_format(const struct profile *profile,
                        const struct format_info *format)
{
    AUTO_STRV sandbox = {0};

    if (profile->serving && !format->holds_stages) {
        cli_warn("this format cannot switch to the serving stage, so it allows "
                 "start-up's calls for the whole life");
    }
    if (format->holds_access) {
        return;
    }
    if (profile->access.enforced) {
        cli_warn("this format cannot hold the file and network rules, so they "
                 "are lost");
    }
    summary_sandbox(profile, &sandbox);
    array_each(line, &sandbox) {
        cli_warn("this format loses %s", *line);
    }
}

static void suggest_broad(const struct gen_request *request)
{
    const struct pattern listen = {.syscall = syscall_by_name("listen")};
    AUTO_ARRAY position_list uses = {0};

    trace_find_uses(&request->trace, &listen, &uses);
    if (uses.count && !request->fit.broad && !request->fit.exact) {
        cli_detail("a workload listens; --fit broad also covers a server's "
                   "upkeep, such as a reload or a new log file");
    }
}

void gen_say_result(const struct gen_request *request,
                    const struct profile *profile, const struct plan *plan,
                    const struct format_info *format,
                    const struct output *output)
{
    list_additions(request, profile);
    summarise(plan_rules(plan), format, output);
    summarise_stage(plan, format);
    suggest_broad(request);
}
