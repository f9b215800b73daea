#include "cli/cli.h"
#include "cli/report.h"
#include "cli/trace_store.h"
#include "core/access/landlock_abi.h"
#include "core/access/resolve.h"
#include "core/base/file.h"
#include "core/filter/native.h"
#include "core/profile/profile_json.h"
#include "core/profile/refusals.h"
#include "tracer/tracer.h"

struct arguments {
    const char *profile;
    const char *output;
};

static int parse(int count, char **words, struct arguments *arguments,
                 struct trace_request *request, struct error *error)
{
    const struct cli_option options[] = {
        {"profile", 'p', OPTION_STRING, &arguments->profile, "PROFILE",
         .help = "the profile to check against"},
        {"output", 'o', OPTION_STRING, &arguments->output, "TRACE",
         .help = "save the calls outside it as a trace"},
        {"only", 0, OPTION_STRING, &request->only, "PROGRAM",
         .help = "judge just this program and its descendants"},
        {"linger", 0, OPTION_SECONDS, &request->relay.linger_ms, "SECONDS",
         .help = "kill what outlives the command by this long"},
        {0},
    };
    char **command = NULL;

    TRY(cli_parse(&subcommand_check, options, count, words, &command, error));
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
    AUTO_TEXT profile = {0};
    AUTO_TEXT trace = {0};

    if (!arguments->output) {
        cli_detail("to mend the profile, check again with -o TRACE, and give "
                   "that to snug gen");
        return;
    }
    text_add_shell_word(&profile, arguments->profile);
    text_add_shell_word(&trace, arguments->output);
    cli_detail("to allow them: snug gen -o %s %s %s", profile.data,
               profile.data, trace.data);
}

/* Returns how many calls, files and ports the profile would stop. */
static size_t list_outside(const violation_list *violations,
                           const struct workload *workload,
                           const struct access_set *granted)
{
    AUTO_WORD_SET denied = {0};

    array_each(violation, violations) {
        report_say("outside the profile:", violation);
    }
    access_find_denied(granted, &workload->uses, &workload->places, &denied);
    array_each(rule, &denied.list) {
        cli_say("outside the profile: %s", *rule);
    }
    if (violations->count == VIOLATION_LIMIT ||
        denied.list.count == ACCESS_RULE_LIMIT) {
        cli_warn("the list is full, so more may be outside the profile; -o "
                 "saves them all");
    }
    return violations->count + denied.list.count;
}

static void summarise(const struct arguments *arguments, size_t outside,
                      struct outcome own)
{
    AUTO_TEXT failure = {0};

    cli_describe_failure(own, outside ? ", and " : ", but ", &failure);
    if (outside == 0) {
        cli_say("every call fits %s%s; check does not confine",
                arguments->profile, text_string(&failure));
        return;
    }
    cli_say("%zu distinct call%s outside %s%s; check does not confine", outside,
            string_plural(outside), arguments->profile, text_string(&failure));
    suggest_mending(arguments);
}

/* These depend on where the check runs, so they are no finding. */
static void warn_if_run_would_refuse(const struct access_rules *access,
                                     const struct refusals *refusals)
{
    AUTO_PLACES places = {0};
    struct error error;

    if (!access->enforced) {
        return;
    }
    array_each(feature, &refusals->missing) {
        cli_warn("snug run would not start: this kernel cannot limit %s",
                 *feature);
    }
    places_find(&places, NULL);
    if (access_check_places(&access->rules, &places, &error) < 0) {
        cli_warn("snug run would not start: %s", error.message);
    }
}

/* The filter goes unused, but a profile that run cannot load must not pass. */
static int load(const char *path, struct profile *profile,
                struct policy *policy, struct error *error)
{
    AUTO_FILTER filter = {0};

    TRY(profile_load(path, cli_warn, profile, error));
    return filter_build_native(profile, path, policy, &filter, error);
}

static int check(int count, char **words, violation_list *violations,
                 struct outcome *outcome, struct error *error)
{
    AUTO_STORE store = {.output = OUTPUT_UNOPENED};
    struct arguments arguments = {0};
    AUTO_PROFILE profile = {0};
    AUTO_POLICY policy = {0};
    AUTO_REFUSALS refusals = {0};
    AUTO_WORD_SET refused = {0};
    AUTO_TRACE trace = {0};
    struct trace_request request = {
        .backend = BACKEND_PTRACE,
        .policy = &policy,
        .refusals = &refusals,
        .violations = violations,
        .refused = &refused,
        .relay = {.notify = cli_say, .interruptible = true, .linger_ms = -1}};

    TRY(parse(count, words, &arguments, &request, error));
    TRY(load(arguments.profile, &profile, &policy, error));
    TRY(refusals_build(
        &(struct refusal_request){.access = &profile.access,
                                  .abis = policy.abis,
                                  .landlock_abi = landlock_abi()},
        &refusals, error));
    if (arguments.output) {
        TRY(trace_store_open(&store, arguments.output, &request, error));
    }
    request.access = profile.access.enforced;
    /* A driver may make a path before it starts the program that is judged. */
    AUTO_ACCESS_SET granted =
        access_resolve(&profile.access.rules, request.only);
    TRY(tracer_run(&request, &trace, outcome, error));
    struct outcome own = TAKE(*outcome, ((struct outcome){STATUS_FAILED, 0}));
    const word_list *gaps = &trace.workloads.items[0].incomplete;
    warn_if_run_would_refuse(&profile.access, &refusals);
    array_each(sentence, &refused.list) {
        cli_warn("%s", *sentence);
    }
    size_t outside =
        list_outside(violations, &trace.workloads.items[0], &granted);
    if (outside || !gaps->count) {
        summarise(&arguments, outside, own);
    }
    if (arguments.output) {
        TRY(trace_store_save(&store, &trace, error));
    }
    if (gaps->count) {
        return error_set(error, EIO, "the check is incomplete: %s",
                         gaps->items[0]);
    }
    *outcome = outside ? (struct outcome){STATUS_VIOLATION, 0} : own;
    return 0;
}

static struct outcome run(int count, char **words)
{
    CLEANUP(violations_done) violation_list violations = {0};
    struct outcome outcome = {.status = STATUS_FAILED};
    struct error error;

    if (check(count, words, &violations, &outcome, &error) < 0) {
        cli_fail(&error);
    }
    return outcome;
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
