#include "cli/cli.h"
#include "cli/report.h"
#include "cli/rules.h"

#include "lib/profile/profile_json.h"
#include "lib/util/file.h"
#include "process/host.h"
#include "runner/runner.h"

struct arguments {
    const char *profile;
    const char *report;
    bool unsupervised;
    struct plan_options options;
    strv allowed;
    char **command;
};

static void arguments_done(struct arguments *arguments)
{
    strv_done(&arguments->allowed);
    free(arguments->options.allowed.items);
    access_set_done(&arguments->options.access_allowed);
}

static int parse(int argc, char **argv, struct arguments *arguments,
                 struct error *error)
{
    const struct cli_option options[] = {
        {"profile", 'p', OPTION_STRING, &arguments->profile, "PROFILE",
         .help = "the profile to enforce"},
        {"report", 0, OPTION_STRING, &arguments->report, "FILE",
         .help = "write the result there as JSON"},
        {"allow", 0, OPTION_LIST, &arguments->allowed, "RULE",
         .help = "also allow this, for this run"},
        {"best-effort", 0, OPTION_FLAG, &arguments->options.best_effort,
         .help = "drop rules that this kernel cannot enforce"},
        {"ephemeral", 0, OPTION_FLAG, &arguments->options.sandbox.enabled,
         .help = "run in a fresh sandbox, and destroy it"},
        {"keep", 0, OPTION_STRING, &arguments->options.sandbox.keep, "DIR",
         .help = "let the sandbox write to this directory"},
        {"network", 0, OPTION_FLAG, &arguments->options.sandbox.network,
         .help = "give the sandbox the host's network"},
        {"no-supervise", 0, OPTION_FLAG, &arguments->unsupervised,
         .help = "load the filter and exec, without ptrace"},
        {0},
    };

    TRY(cli_parse(&subcommand_run, options, argc, argv, &arguments->command,
                  error));
    if (!arguments->profile || !*arguments->command) {
        return cli_misuse(&subcommand_run, error, "name a %s",
                          arguments->profile ? "command to run"
                                             : "profile with -p");
    }
    if (arguments->options.sandbox.enabled
            ? arguments->unsupervised
            : arguments->options.sandbox.keep ||
                  arguments->options.sandbox.network) {
        return cli_misuse(
            &subcommand_run, error, "%s",
            arguments->options.sandbox.enabled
                ? "--ephemeral needs a supervisor, to destroy the sandbox"
                : "--keep and --network need --ephemeral");
    }
    if (arguments->report && arguments->unsupervised) {
        return cli_misuse(&subcommand_run, error,
                          "with --no-supervise nothing is left to write "
                          "--report");
    }
    if (arguments->report && file_same(arguments->report, arguments->profile)) {
        return cli_misuse(&subcommand_run, error,
                          "--report would overwrite the profile");
    }
    return 0;
}

static int confine(struct arguments *arguments, struct run_result *result,
                   struct error *error)
{
    struct plan_options *options = &arguments->options;
    const struct host host = host_find();
    AUTO_PROFILE profile = {0};
    AUTO_PLAN plan = {0};
    const struct run_request request = {.argv = arguments->command,
                                        .plan = &plan,
                                        .supervised = !arguments->unsupervised,
                                        .notify = cli_say};

    options->name = arguments->profile;
    options->warn = cli_warn;
    TRY(profile_load(arguments->profile, cli_warn, &profile, error));
    TRY(cli_parse_rules("--allow", &arguments->allowed, &options->allowed,
                        &options->access_allowed, error));
    TRY(plan_build(&profile, &host, options, &plan, error));
    TRY(plan_compile(&plan, error));
    return runner_run(&request, result, error);
}

static void suggest_check(const char *profile)
{
    AUTO_STRBUF quoted = {0};

    strbuf_add_shell_word(&quoted, profile);
    cli_detail("to list every missing call, without confining the tool:");
    cli_detail("  snug check -p %s -o new.trace.json -- ...", quoted.data);
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    struct run_result result = {.outcome = *outcome};
    AUTO_OUTPUT report = OUTPUT_UNOPENED;
    CLEANUP(arguments_done) struct arguments arguments = {0};
    struct error failure;

    TRY(parse(argc, argv, &arguments, error));
    TRY(arguments.report ? output_open(&report, arguments.report, error) : 0);
    bool failed = confine(&arguments, &result, &failure) < 0;
    if (failed) {
        cli_fail(&failure);
    }
    array_each(violation, &result.violations) {
        report_say("blocked", violation);
        suggest_check(arguments.profile);
    }
    int reported =
        arguments.report
            ? report_write(&report, result.outcome, &result.violations,
                           failed ? &failure : NULL, error)
            : 0;
    /* A violation's status outranks a failure to report it. */
    if (reported == 0 || result.violations.count) {
        *outcome = result.outcome;
    }
    violations_done(&result.violations);
    return reported;
}

const struct subcommand subcommand_run = {
    .name = "run",
    .summary = "Run a command under a profile",
    .usage = "  snug run -p PROFILE [OPTION...] -- COMMAND...\n",
    .examples =
        "  snug run -p jq.json -- jq . other.json\n"
        "  snug run -p jq.json --report result.json -- jq . other.json\n",
    .wraps = true,
    .run = run,
};
