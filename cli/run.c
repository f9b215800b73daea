#include "cli/cli.h"
#include "cli/replaced.h"
#include "cli/report.h"
#include "core/base/file.h"
#include "core/profile/edit.h"
#include "core/profile/profile_json.h"
#include "runner/runner.h"

struct arguments {
    const char *profile;
    const char *report;
    bool unsupervised;
    bool best_effort;
    struct sandbox sandbox;
    word_list allowed;
    char **command;
};

static void arguments_done(struct arguments *arguments)
{
    words_done(&arguments->allowed);
}

static int parse(int count, char **words, struct arguments *arguments,
                 struct error *error)
{
    const struct cli_option options[] = {
        {"profile", 'p', OPTION_STRING, &arguments->profile, "PROFILE",
         .help = "the profile to enforce"},
        {"report", 0, OPTION_STRING, &arguments->report, "FILE",
         .help = "write the result there as JSON"},
        {"allow", 0, OPTION_LIST, &arguments->allowed, "RULE",
         .help = "also allow this, for this run"},
        {"best-effort", 0, OPTION_FLAG, &arguments->best_effort,
         .help = "drop rules that this kernel cannot enforce"},
        {"ephemeral", 0, OPTION_FLAG, &arguments->sandbox.wanted,
         .help = "run in a fresh sandbox, and destroy it"},
        {"keep", 0, OPTION_STRING, &arguments->sandbox.keep, "DIR",
         .help = "let the sandbox write to this directory"},
        {"network", 0, OPTION_FLAG, &arguments->sandbox.network,
         .help = "give the sandbox the host's network"},
        {"no-supervise", 0, OPTION_FLAG, &arguments->unsupervised,
         .help = "load the filter and exec, without ptrace"},
        {0},
    };

    TRY(cli_parse(&subcommand_run, options, count, words, &arguments->command,
                  error));
    if (!arguments->profile || !*arguments->command) {
        return cli_misuse(&subcommand_run, error, "name a %s",
                          arguments->profile ? "command to run"
                                             : "profile with -p");
    }
    if (arguments->sandbox.wanted
            ? arguments->unsupervised
            : arguments->sandbox.keep || arguments->sandbox.network) {
        return cli_misuse(
            &subcommand_run, error, "%s",
            arguments->sandbox.wanted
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

static int widen(struct profile *profile, const word_list *rules,
                 struct error *error)
{
    AUTO_ARRAY pattern_list patterns = {0};

    TRY(cli_parse_rules("--allow", rules, &patterns, &profile->access.rules,
                        error));
    if (patterns.count == 0) {
        return 0;
    }
    AUTO_PROFILE original = TAKE(*profile, (struct profile){0});
    TRY(profile_flatten(&original, profile, error));
    array_each(pattern, &patterns) {
        TRY(profile_carve(profile, pattern, false, error));
        profile_merge(profile, pattern, SECCOMP_RET_ALLOW, ORIGIN_USER, NULL);
    }
    profile_excuse_probe(profile);
    profile_drop_wide_masks(profile, cli_warn);
    return 0;
}

static int confine(const struct arguments *arguments, struct run_result *result,
                   struct error *error)
{
    AUTO_PROFILE profile = {0};
    const struct run_request request = {.command = arguments->command,
                                        .profile = &profile,
                                        .profile_name = arguments->profile,
                                        .best_effort = arguments->best_effort,
                                        .sandbox = arguments->sandbox,
                                        .notify = cli_say};

    TRY(profile_load(arguments->profile, cli_warn, &profile, error));
    TRY(widen(&profile, &arguments->allowed, error));
    return arguments->unsupervised ? runner_become(&request, result, error)
                                   : runner_supervise(&request, result, error);
}

static void suggest_check(const char *profile)
{
    AUTO_TEXT word = {0};

    text_add_shell_word(&word, profile);
    cli_detail("to list every missing call, without confining the tool:");
    cli_detail("  snug check -p %s -o new.trace.json -- ...", word.data);
}

static struct outcome run(int count, char **words)
{
    struct run_result result = {.outcome.status = STATUS_FAILED};
    AUTO_OUTPUT report = OUTPUT_UNOPENED;
    CLEANUP(arguments_done) struct arguments arguments = {0};
    struct error failure;
    struct error error;

    if (parse(count, words, &arguments, &error) < 0 ||
        (arguments.report &&
         (output_open(arguments.report, &report, &error) < 0 ||
          replaced_by_report_later(&report, &error) < 0))) {
        cli_fail(&error);
        return result.outcome;
    }
    bool failed = confine(&arguments, &result, &failure) < 0;
    if (failed) {
        cli_fail(&failure);
    }
    array_each(violation, &result.violations) {
        report_say("blocked", violation);
        suggest_check(arguments.profile);
    }
    if (arguments.report &&
        report_write(&report, result.outcome, &result.violations,
                     failed ? &failure : NULL, &error) < 0) {
        cli_fail(&error);
        if (result.violations.count == 0) {
            result.outcome = (struct outcome){.status = STATUS_FAILED};
        }
    }
    violations_done(&result.violations);
    return result.outcome;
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
