#include "cli/cli.h"
#include "cli/event_file.h"
#include "cli/report.h"
#include "cli/rules.h"
#include "cli/settings.h"

#include "lib/access/notation.h"
#include "lib/profile/profile_json.h"
#include "lib/util/file.h"
#include "process/environment.h"
#include "process/host.h"
#include "runner/runner.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

static const char *const action_names[] = {"kill", "errno"};
static const uint32_t actions[COUNT_OF(action_names)] = {
    SECCOMP_RET_KILL_PROCESS, ACTION_ERRNO(EPERM)};

struct arguments {
    const char *profile;
    const char *report;
    const char *events;
    int on_violation; /* negative if it is not given */
    bool unsupervised;
    struct plan_options options;
    strv allowed;
    strv denied;
    char **command;
};

static void arguments_done(struct arguments *arguments)
{
    strv_done(&arguments->allowed);
    free(arguments->options.allowed.items);
    access_set_done(&arguments->options.access_allowed);
    strv_done(&arguments->denied);
    access_set_done(&arguments->options.access_denied);
    settings_done(&arguments->options.settings);
}

static int check_arguments(const struct arguments *arguments,
                           struct error *error)
{
    if (!arguments->profile || !*arguments->command) {
        return cli_misuse(&subcommand_run, error, "name a %s",
                          arguments->profile ? "command to run"
                                             : "profile with -p");
    }
    if (arguments->options.sandbox.ephemeral
            ? arguments->unsupervised
            : arguments->options.sandbox.keep ||
                  arguments->options.sandbox.network) {
        return cli_misuse(
            &subcommand_run, error, "%s",
            arguments->options.sandbox.ephemeral
                ? "--ephemeral needs a supervisor, to destroy the sandbox"
                : "--keep and --network need --ephemeral");
    }
    if ((arguments->report || arguments->events) && arguments->unsupervised) {
        return cli_misuse(&subcommand_run, error,
                          "with --no-supervise nothing is left to write --%s",
                          arguments->report ? "report" : "events");
    }
    if (arguments->report && file_same(arguments->report, arguments->profile)) {
        return cli_misuse(&subcommand_run, error,
                          "--report would overwrite the profile");
    }
    return 0;
}

static int parse(int argc, char **argv, struct arguments *arguments,
                 struct error *error)
{
    AUTO_SETTING_OPTIONS settings = {0};
    const struct cli_option options[] = {
        {"profile", 'p', OPTION_STRING, &arguments->profile, "PROFILE",
         .help = "the profile to enforce, or a name such as shell"},
        {"on-violation", 0, OPTION_CHOICE, &arguments->on_violation, NULL,
         "replace the profile's action for any other call", action_names,
         COUNT_OF(action_names)},
        {"events", 0, OPTION_STRING, &arguments->events, "FILE",
         .help = "add a JSON line there for each new denial"},
        {"report", 0, OPTION_STRING, &arguments->report, "FILE",
         .help = "write the result there as JSON"},
        {"allow", 0, OPTION_LIST, &arguments->allowed, "RULE",
         .help = "also allow this, for this run"},
        {"deny", 0, OPTION_LIST, &arguments->denied, "RULE",
         .help = "cut read:PATH or write:PATH out of what is allowed"},
        {"best-effort", 0, OPTION_FLAG, &arguments->options.best_effort,
         .help = "drop rules that cannot be enforced here"},
        {"ephemeral", 0, OPTION_FLAG, &arguments->options.sandbox.ephemeral,
         .help = "run in a fresh sandbox, and destroy it"},
        {"keep", 0, OPTION_STRING, &arguments->options.sandbox.keep, "DIR",
         .help = "let the sandbox write to this directory"},
        {"network", 0, OPTION_FLAG, &arguments->options.sandbox.network,
         .help = "give the sandbox the host's network"},
        SETTING_OPTIONS(&settings),
        {"no-supervise", 0, OPTION_FLAG, &arguments->unsupervised,
         .help = "load the filter and exec, without ptrace"},
        {0},
    };

    TRY(cli_parse(&subcommand_run, options, argc, argv, &arguments->command,
                  error));
    TRY(setting_options_read(&settings, &arguments->options.settings, error));
    return check_arguments(arguments, error);
}

static int parse_denials(const strv *rules, struct access_set *denied,
                         struct error *error)
{
    AUTO_ARRAY pattern_list calls = {0};

    TRY(cli_parse_rules("--deny", rules, &calls, denied, error));
    bool others = calls.count;
    array_each(rule, denied) {
        others |= !access_can_be_excepted(rule);
    }
    if (others) {
        error_describe(error, 0, "here --deny takes read:PATH or write:PATH");
        error_advise(error, "snug gen --deny takes anything else out of a "
                            "profile");
        return -EINVAL;
    }
    return 0;
}

static int check_unsupervised(const struct plan *plan, struct error *error)
{
    if (plan->sandboxed) {
        return cli_misuse(&subcommand_run, error, "%s needs a supervisor",
                          plan->sandboxed);
    }
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (settings_limit(&plan->settings, limit) != LIMIT_NONE) {
            return cli_misuse(&subcommand_run, error, "--%s needs a supervisor",
                              limit_names[limit]);
        }
    }
    return 0;
}

/* Only a supervisor can see a process become ready. */
static int settle_stages(const struct arguments *arguments,
                         struct profile *profile, struct error *error)
{
    if (!profile->serving || !arguments->unsupervised) {
        return 0;
    }
    if (!arguments->options.best_effort) {
        error_describe(error, 0, "%s has stages, which need a supervisor",
                       arguments->profile);
        error_advise(error, "leave out --no-supervise, or give --best-effort "
                            "to keep the start-up filter for good");
        return -ENOTSUP;
    }
    cli_warn("without a supervisor there is no serving stage, so the command "
             "keeps the start-up filter");
    profile_drop_stage(profile);
    return 0;
}

static int make_plan(struct arguments *arguments, struct plan *plan,
                     struct error *error)
{
    struct plan_options *options = &arguments->options;
    struct host host = host_find();
    AUTO_PROFILE profile = {0};

    options->name = arguments->profile;
    options->warn = cli_warn;
    if (arguments->on_violation >= 0) {
        options->on_violation = actions[arguments->on_violation];
    }
    options->reporting = (struct reporting){
        .calls = arguments->events || (!arguments->unsupervised &&
                                       action_is_errno(options->on_violation)),
        .access = arguments->events};
    host.has_listener = options->reporting.calls && host_may_have_listener();
    TRY(profile_load(arguments->profile, cli_warn, &profile, error));
    TRY(settle_stages(arguments, &profile, error));
    TRY(cli_parse_rules("--allow", &arguments->allowed, &options->allowed,
                        &options->access_allowed, error));
    TRY(parse_denials(&arguments->denied, &options->access_denied, error));
    TRY(plan_build(&profile, &host, options, plan, error));
    TRY(arguments->unsupervised ? check_unsupervised(plan, error) : 0);
    return plan_compile(plan, error);
}

static void remark(const char *format, ...) PRINTF_LIKE(1);

static void remark(const char *format, ...)
{
    AUTO_STRBUF message = {0};

    STRBUF_ADD_VARARGS(&message, format);
    cli_spool_messages();
    cli_say("%s", strbuf_string(&message));
}

static void say_host(const struct event *event)
{
    AUTO_ACCESS use = access_of_host(event->host, event->port);
    AUTO_FREE char *rule = access_format(&use);

    cli_say("denied %s%s", event->port ? "" : "a lookup of ",
            event->port ? rule : event->host);
    report_say_why(event->violation.reason, &event->violation.stack);
}

static void announce(const struct event *event, void *file)
{
    event_file_write(event, file);
    if (action_is_fatal(event->action)) {
        return;
    }
    cli_spool_messages();
    if (event->host) {
        say_host(event);
    } else {
        report_say(action_permits(event->action) ? "logged" : "denied",
                   &event->violation);
    }
    if (event->full) {
        cli_detail("there are many of this kind, so no more are reported");
    }
}

static int confine(struct arguments *arguments, struct event_log *log,
                   struct limits_outcome *limits, struct outcome *outcome,
                   struct error *error)
{
    AUTO_PLAN plan = {0};
    const struct run_request request = {.argv = arguments->command,
                                        .plan = &plan,
                                        .supervised = !arguments->unsupervised,
                                        .notify = cli_say,
                                        .remark = remark,
                                        .log = log,
                                        .limits = limits};

    TRY(make_plan(arguments, &plan, error));
    /* The report's name may be relative to where snug started. */
    AUTO_CLOSE int start =
        plan.settings.directory ? open(".", O_PATH | O_CLOEXEC) : -1;
    TRY(environment_enter_directory(&plan.settings, error));
    int result = runner_run(&request, outcome, error);
    if (start >= 0 && fchdir(start) < 0) {
        cli_warn("cannot return to the directory in which snug started");
    }
    return result;
}

static void conclude(const char *profile, const struct event_log *log)
{
    const struct event *fatal = report_find_fatal(&log->events);
    AUTO_STRBUF quoted = {0};

    if (log->unreadable) {
        cli_warn("some denied paths or addresses have no event, since the "
                 "tool's memory is closed to snug");
    }
    if (fatal) {
        strbuf_add_shell_word(&quoted, profile);
        report_say("blocked", &fatal->violation);
        cli_detail("to list every missing call, without confining the tool:");
        cli_detail("  snug check -p %s -o new.trace.json -- ...", quoted.data);
    }
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    struct outcome ended = *outcome;
    struct limits_outcome limits = {0};
    AUTO_OUTPUT report = OUTPUT_UNOPENED;
    AUTO_EVENT_FILE events = EVENT_FILE_UNOPENED;
    AUTO_EVENT_LOG log = {.announce = announce, .context = &events};
    CLEANUP(arguments_done)
    struct arguments arguments = {.on_violation = -1};
    struct error failure;

    /* Otherwise malloc merges the freed profile's many small blocks only after
     * the fork, in each process, and every page of them is copied. */
    (void)mallopt(M_MXFAST, 0);
    TRY(parse(argc, argv, &arguments, error));
    TRY(arguments.report ? output_open(&report, arguments.report, error) : 0);
    TRY(event_file_open(&events, arguments.events, error));
    bool failed = confine(&arguments, &log, &limits, &ended, &failure) < 0;
    if (failed) {
        cli_fail(&failure);
    }
    conclude(arguments.profile, &log);
    int reported = arguments.report
                       ? report_write(&report, ended, &limits, &log,
                                      failed ? &failure : NULL, error)
                       : 0;
    /* A violation's status outranks a failure to report it. */
    if (reported == 0 || report_find_fatal(&log.events)) {
        *outcome = ended;
    }
    return reported;
}

const struct subcommand subcommand_run = {
    .name = "run",
    .summary = "Run a command under a profile",
    .usage = "  snug run -p PROFILE [OPTION...] -- COMMAND...\n",
    .examples =
        "  snug run -p jq.json -- jq . other.json\n"
        "  snug run -p jq.json --report result.json -- jq . other.json\n"
        "  snug run -p shell --allow connect:pypi.org:443 --timeout 60 -- "
        "make test\n"
        "  snug run -p web.json --on-violation errno --events web.jsonl -- "
        "web\n",
    .wraps = true,
    .run = run,
};
