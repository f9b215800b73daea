#include "cli/cli.h"
#include "cli/report.h"
#include "cli/trace_store.h"

#include "lib/access/needs.h"
#include "lib/access/resolve.h"
#include "lib/profile/profile_json.h"
#include "lib/util/file.h"
#include "process/host.h"
#include "tracer/tracer.h"

struct arguments {
    const char *profile;
    const char *output;
};

static int parse(int argc, char **argv, struct arguments *arguments,
                 struct trace_request *request, struct error *error)
{
    const struct cli_option options[] = {
        {"profile", 'p', OPTION_STRING, &arguments->profile, "PROFILE",
         .help = "the profile to check against"},
        {"output", 'o', OPTION_STRING, &arguments->output, "TRACE",
         .help = "save the calls outside it as a trace"},
        {"only", 0, OPTION_STRING, &request->only, "PROGRAM",
         .help = "judge just this program and its descendants"},
        {"linger", 0, OPTION_SECONDS, &request->job.linger_ms, "SECONDS",
         .help = "kill what outlives the command by this long"},
        {0},
    };
    char **command = NULL;

    TRY(cli_parse(&subcommand_check, options, argc, argv, &command, error));
    if (!arguments->profile || !*command) {
        return cli_misuse(&subcommand_check, error, "name a %s",
                          arguments->profile ? "command to check"
                                             : "profile with -p");
    }
    if (arguments->output && file_same(arguments->output, arguments->profile)) {
        return cli_misuse(&subcommand_check, error,
                          "-o would overwrite the profile");
    }
    request->command = command;
    request->label = string_basename(request->only ?: *command);
    return 0;
}

static void suggest_mending(const struct arguments *arguments)
{
    AUTO_STRBUF profile = {0};
    AUTO_STRBUF trace = {0};

    if (!arguments->output) {
        cli_detail("to mend the profile, check again with -o TRACE, and give "
                   "that to snug gen");
        return;
    }
    strbuf_add_shell_word(&profile, arguments->profile);
    strbuf_add_shell_word(&trace, arguments->output);
    cli_detail("to allow them: snug gen -o %s %s %s", profile.data,
               profile.data, trace.data);
}

/* Returns how many calls, files and ports the profile would stop. */
static size_t list_outside(const violation_list *violations,
                           const struct workload *workload,
                           const struct access_set *granted)
{
    AUTO_SHORTFALL lacking = {0};

    array_each(violation, violations) {
        report_say("outside the profile:", violation);
    }
    shortfall_find(granted, &workload->uses, &workload->dirs, &lacking);
    array_each(warning, &lacking.warnings.list) {
        cli_warn("the tool %s", *warning);
    }
    array_each(rule, &lacking.denied.list) {
        cli_say("outside the profile: %s", *rule);
    }
    if (violations->count == VIOLATION_LIMIT ||
        lacking.denied.list.count == ACCESS_RULE_LIMIT) {
        cli_warn("the list is full, so more may be outside the profile; -o "
                 "saves them all");
    }
    return violations->count + lacking.denied.list.count;
}

static void summarise(const struct arguments *arguments, size_t outside,
                      struct outcome own)
{
    AUTO_STRBUF failure = {0};

    cli_describe_failure(own, outside ? ", and " : ", but ", &failure);
    if (outside == 0) {
        cli_say("every call fits %s%s; check does not confine",
                arguments->profile, strbuf_string(&failure));
        return;
    }
    cli_say("%zu distinct call%s outside %s%s; check does not confine", outside,
            string_plural(outside), arguments->profile,
            strbuf_string(&failure));
    suggest_mending(arguments);
}

/* These depend on where the check runs, so they are no finding. */
static void warn_if_run_would_refuse(const struct plan *plan)
{
    struct error error;

    array_each(feature, &plan->dropped) {
        cli_warn("snug run would not start: this kernel cannot limit %s",
                 *feature);
    }
    if (plan_check_base_dirs(plan, &error) < 0) {
        cli_warn("snug run would not start: %s", error.message);
    }
}

static int load(const char *path, struct plan *plan, struct error *error)
{
    const struct plan_options options = {
        .name = path, .warn = cli_warn, .best_effort = true};
    const struct host host = host_find();
    AUTO_PROFILE profile = {0};

    TRY(profile_load(path, cli_warn, &profile, error));
    TRY(plan_build(&profile, &host, &options, plan, error));
    /* A profile that run cannot load must not pass. */
    return plan_compile(plan, error);
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    CLEANUP(violations_done) violation_list violations = {0};
    AUTO_STORE store = STORE_UNOPENED;
    struct arguments arguments = {0};
    AUTO_PLAN plan = {0};
    AUTO_BASE_DIRS dirs = {0};
    AUTO_STRSET refused = {0};
    AUTO_TRACE trace = {0};
    struct trace_request request = {
        .backend = BACKEND_PTRACE,
        .plan = &plan,
        .violations = &violations,
        .refused = &refused,
        .job = {.notify = cli_say, .interruptible = true, .linger_ms = -1}};

    TRY(parse(argc, argv, &arguments, &request, error));
    TRY(load(arguments.profile, &plan, error));
    if (arguments.output) {
        TRY(trace_store_open(&store, arguments.output, error));
    }
    request.access = plan.limits_access;
    base_dirs_find(&dirs, NULL);
    /* A driver may make a path before it starts the program that is judged. */
    AUTO_ACCESS_SET granted = access_resolve(&plan.access, &dirs, request.only);
    TRY(tracer_run(&request, &trace, outcome, error));
    struct outcome own = TAKE(*outcome, ((struct outcome){STATUS_FAILED, 0}));
    const strv *incomplete = &trace.workloads.items[0].incomplete;
    warn_if_run_would_refuse(&plan);
    array_each(sentence, &refused.list) {
        cli_warn("%s", *sentence);
    }
    size_t outside =
        list_outside(&violations, &trace.workloads.items[0], &granted);
    if (outside || !incomplete->count) {
        summarise(&arguments, outside, own);
    }
    if (arguments.output) {
        TRY(trace_store_save(&store, &trace, error));
    }
    if (incomplete->count) {
        return error_set(error, EIO, "the check is incomplete: %s",
                         incomplete->items[0]);
    }
    *outcome = outside ? (struct outcome){STATUS_VIOLATION, 0} : own;
    return 0;
}

const struct subcommand subcommand_check = {
    .name = "check",
    .summary = "List the calls that a profile would block, without confining",
    .usage = "  snug check -p PROFILE [OPTION...] -- COMMAND...\n",
    .examples = "  snug check -p mytool.json --only ./mytool -- make test\n"
                "  snug check -p jq.json -o new.trace.json -- jq . big.json\n"
                "  snug gen -o jq.json jq.json new.trace.json\n",
    .wraps = true,
    .run = run,
};
