#include "cli/cli.h"
#include "cli/report.h"
#include "cli/trace_store.h"
#include "core/profile/profile_json.h"
#include "tracer/tracer.h"

#include <unistd.h>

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

/* Adds what snug run would grant now for a rule. A driver may yet make a path
 * that is missing, before it starts the program that is judged. */
static void add_granted(const char *rule, const struct places *places,
                        bool driven, word_list *granted)
{
    AUTO_FREE char *whole = access_expand(rule, places);

    if (!whole || *access_target(whole) != '/') {
        words_add(granted, rule);
        return;
    }
    AUTO_FREE char *path = access_decode(access_target(whole));
    bool local =
        access_path_within(access_target(rule), variable_names[VARIABLE_PWD]);

    /* An engine's socket is traced under its link's name. */
    for (int follow = 1; follow >= 0 && (driven || access(path, F_OK) == 0 ||
                                         access_kind(rule) == ACCESS_UNIX);
         follow--) {
        AUTO_FREE char *resolved = file_resolve(path, follow);
        AUTO_FREE char *target = access_encode(resolved);

        if (local && !access_path_within(target, places->paths[VARIABLE_PWD])) {
            return;
        }
        *array_push(granted) = access_make(access_kind(rule), target);
    }
}

static void find_granted(const word_list *rules, bool driven,
                         word_list *granted)
{
    static const char *const streams[] = {
        "read:/dev/stdin", "write:/dev/stdout", "write:/dev/stderr"};
    AUTO_PLACES places = {0};

    places_find(&places, NULL);
    array_each(rule, rules) {
        add_granted(*rule, &places, driven, granted);
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        add_granted(streams[i], &places, false, granted);
    }
}

/* O_CREAT on a file that has a rule of its own creates nothing. */
static bool only_reopens(const struct workload *workload, const char *use,
                         const word_list *granted)
{
    AUTO_FREE char *writing = access_make(ACCESS_WRITE, access_target(use));

    return access_kind(use) == ACCESS_CREATE &&
           words_contain(granted, writing) &&
           words_contain(&workload->uses, writing);
}

/* Returns how many calls, files and ports the profile would stop. */
static size_t list_outside(const violation_list *violations,
                           const struct workload *workload,
                           const word_list *granted)
{
    AUTO_WORDS denied = {0};

    array_each(violation, violations) {
        report_say("outside the profile:", violation);
    }
    array_each(use, &workload->uses) {
        AUTO_FREE char *need = access_need(*use);
        AUTO_FREE char *shown = access_abbreviate(need, &workload->places);

        if (access_kind(*use) != ACCESS_VANISHED &&
            !access_any_covers(granted, need) &&
            !only_reopens(workload, *use, granted) &&
            denied.count < ACCESS_RULE_LIMIT && words_add(&denied, shown)) {
            cli_say("outside the profile: %s", shown);
        }
    }
    if (violations->count == VIOLATION_LIMIT ||
        denied.count == ACCESS_RULE_LIMIT) {
        cli_warn("the list is full, so more may be outside the profile; -o "
                 "saves them all");
    }
    return violations->count + denied.count;
}

static void summarise(const struct arguments *arguments, size_t outside)
{
    if (outside == 0) {
        cli_say("every call fits %s; check does not confine",
                arguments->profile);
        return;
    }
    cli_say("%zu distinct call%s outside %s; check does not confine", outside,
            string_plural(outside), arguments->profile);
    suggest_mending(arguments);
}

static int load(const char *path, struct profile *profile,
                struct policy *policy, struct error *error)
{
    TRY(profile_load(path, cli_warn, profile, error));
    int result = policy_build_native(profile, policy, error);
    if (result < 0) {
        error_prefix(error, "%s", path);
    }
    return result;
}

static int check(int count, char **words, violation_list *violations,
                 struct outcome *outcome, struct error *error)
{
    AUTO_STORE store = {.output = OUTPUT_UNOPENED};
    struct arguments arguments = {0};
    AUTO_PROFILE profile = {0};
    AUTO_POLICY policy = {0};
    AUTO_TRACE trace = {0};
    AUTO_WORDS granted = {0};
    struct trace_request request = {
        .backend = BACKEND_PTRACE,
        .policy = &policy,
        .violations = violations,
        .relay = {.notify = cli_say, .interruptible = true, .linger_ms = -1}};

    TRY(parse(count, words, &arguments, &request, error));
    TRY(load(arguments.profile, &profile, &policy, error));
    if (arguments.output) {
        TRY(trace_store_open(&store, arguments.output, error));
    }
    request.access = profile.access.enforced;
    if (request.access) {
        find_granted(&profile.access.rules, request.only, &granted);
    }
    TRY(tracer_run(&request, &trace, outcome, error));
    struct outcome own = TAKE(*outcome, ((struct outcome){STATUS_FAILED, 0}));
    const word_list *gaps = &trace.workloads.items[0].incomplete;
    size_t outside =
        list_outside(violations, &trace.workloads.items[0], &granted);
    if (outside || !gaps->count) {
        summarise(&arguments, outside);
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
                "  snug gen -o jq.json jq.trace.json new.trace.json\n",
    .wraps = true,
    .run = run,
};
