#include "cli/check_access.h"
#include "cli/check_sandbox.h"
#include "cli/cli.h"
#include "cli/event_file.h"
#include "cli/input.h"
#include "cli/labels.h"
#include "cli/report.h"
#include "cli/trace_store.h"

#include "lib/access/resolve.h"
#include "lib/profile/profile_json.h"
#include "lib/profile/ready_made.h"
#include "lib/util/file.h"
#include "process/host.h"
#include "process/interpreter.h"
#include "review/replay.h"
#include "tracer/tracer.h"

#include <fcntl.h>
#include <unistd.h>

struct arguments {
    const char *profile;
    const char *output;
    const char *events;
    struct labels labels;
    char **traces; /* in place of a command */
    bool wrapped;  /* the profile is part of a larger file, or of snug */
};

static void arguments_done(struct arguments *arguments)
{
    labels_done(&arguments->labels);
}

/* A command need not come after --, so a trace is a file that is no program. */
static bool names_traces(char **operands)
{
    AUTO_FREE char *interpreter = interpreter_find(*operands);
    AUTO_FREE char *program = NULL;

    return !string_equal(operands[-1], "--") && !interpreter &&
           access(*operands, F_OK) == 0 &&
           (exec_find_program(*operands, &program) < 0 ||
            eaccess(program, X_OK) < 0);
}

static int parse(int argc, char **argv, struct arguments *arguments,
                 struct trace_request *request, struct error *error)
{
    const struct cli_option options[] = {
        {"profile", 'p', OPTION_STRING, &arguments->profile, "PROFILE",
         .help = "the profile to check against"},
        {"output", 'o', OPTION_STRING, &arguments->output, "TRACE",
         .help = "save the calls outside it as a trace"},
        {"events", 0, OPTION_STRING, &arguments->events, "FILE",
         .help = "add a JSON line there for each, as it happens"},
        {"only", 0, OPTION_STRING, &request->only, "PROGRAM",
         .help = "judge just this program and its descendants"},
        LABEL_OPTION(&arguments->labels),
        {"linger", 0, OPTION_SECONDS, &request->job.linger_ms, "SECONDS",
         .help = "kill what outlives the command by this long"},
        {0},
    };
    char **command = NULL;

    TRY(cli_parse(&subcommand_check, options, argc, argv, &command, error));
    if (!arguments->profile || !*command) {
        return cli_misuse(&subcommand_check, error, "name a %s",
                          arguments->profile ? "command to check, or a trace"
                                             : "profile with -p");
    }
    if (arguments->output && file_same(arguments->output, arguments->profile)) {
        return cli_misuse(&subcommand_check, error,
                          "-o would overwrite the profile");
    }
    arguments->traces = names_traces(command) ? command : NULL;
    if (arguments->traces && (arguments->output || arguments->events ||
                              request->only || request->job.linger_ms >= 0)) {
        return cli_misuse(&subcommand_check, error,
                          "%s is not executable, and with a trace check takes "
                          "no option but -p and --label",
                          *command);
    }
    if (!arguments->traces && arguments->labels.given.count) {
        return cli_misuse(&subcommand_check, error,
                          "--label picks from a trace, not from a command");
    }
    request->command = command;
    request->label = string_basename(request->only ?: *command);
    return 0;
}

static void suggest_mending(const struct arguments *arguments)
{
    const char *saved = arguments->output ?: arguments->events;
    AUTO_STRBUF sources = {0};
    AUTO_STRBUF profile = {0};

    array_each(label, &arguments->labels.given) {
        strbuf_separate(&sources, " ");
        strbuf_add(&sources, "--label ");
        strbuf_add_shell_word(&sources, *label);
    }
    for (char **trace = arguments->traces; trace && *trace; trace++) {
        strbuf_separate(&sources, " ");
        strbuf_add_shell_word(&sources, *trace);
    }
    if (saved && !string_starts(saved, "/dev/")) {
        strbuf_add_shell_word(&sources, saved);
    }
    if (!sources.length) {
        cli_detail("to mend the profile, check again with -o TRACE, and give "
                   "that to snug gen");
        return;
    }
    strbuf_add_shell_word(&profile, arguments->profile);
    cli_detail("to allow them: snug gen -o %s %s %s",
               arguments->wrapped ? "mended.json" : profile.data, profile.data,
               sources.data);
}

static void summarise(const struct arguments *arguments, size_t outside,
                      struct outcome own)
{
    AUTO_STRBUF rest = {0};

    cli_describe_failure(own, outside ? ", and " : ", but ", &rest);
    strbuf_add(&rest, "%s",
               arguments->traces ? "" : "; check does not confine");
    if (outside == 0) {
        cli_say("every call fits %s%s", arguments->profile, rest.data);
        return;
    }
    cli_say("%zu distinct call%s outside %s%s", outside, string_plural(outside),
            arguments->profile, rest.data);
    suggest_mending(arguments);
}

/* These depend on where the check runs, so they are no finding. */
static void warn_if_run_would_refuse(const struct plan *plan)
{
    AUTO_COVERS covers = {0};
    struct error error;

    array_each(feature, &plan->dropped) {
        cli_warn("snug run would not start: this kernel cannot limit %s",
                 *feature);
    }
    if (plan_find_paths(plan, &covers, &error) < 0) {
        cli_warn("snug run would not start: %s", error.message);
    }
}

static int load(struct arguments *arguments, const struct trace *trace,
                struct plan *plan, struct error *error)
{
    const struct plan_options options = {
        .name = arguments->profile, .warn = cli_warn, .best_effort = true};
    struct host host = host_find();
    AUTO_JSON *document = NULL;
    AUTO_PROFILE profile = {0};

    TRY(document_load(arguments->profile, cli_warn, &document, error));
    TRY(profile_read(document, arguments->profile, cli_warn, &profile, error));
    arguments->wrapped =
        !profile_is_bare(document) || ready_made_is_meant(arguments->profile);
    if (trace && trace->architecture != host.machine &&
        (profile.abis & ABI_BIT(trace->architecture))) {
        host = host_assume(profile.machine = trace->architecture);
    }
    TRY(plan_build(&profile, &host, &options, plan, error));
    /* A profile that run cannot load must not pass. */
    return plan_compile(plan, error);
}

static const char *find_loss(const struct plan *plan, const struct trace *trace)
{
    array_each(workload, &trace->workloads) {
        if (plan->limits_hosts && workload->peers.partial) {
            return "it used more addresses or names than a trace can hold";
        }
    }
    return trace_find_loss(trace);
}

static int conclude(const struct arguments *arguments, const struct plan *plan,
                    const struct trace *trace, size_t outside,
                    struct outcome own, struct error *error)
{
    const char *incomplete = find_loss(plan, trace);

    if (outside || !incomplete) {
        summarise(arguments, outside, own);
    }
    return incomplete ? error_set(error, EIO, "the check is incomplete: %s",
                                  incomplete)
                      : 0;
}

static size_t list_misfits(const struct plan *plan, const struct trace *trace)
{
    AUTO_REPLAY replay = {0};

    replay_trace(plan, trace, &replay);
    array_each(warning, &replay.warnings.list) {
        cli_warn("%s", *warning);
    }
    array_each(misfit, &replay.misfits) {
        const struct sighting *sighting = misfit->sighting;

        cli_say("outside the profile: %s in %s", misfit->call,
                string_basename(sighting->program ?: "the trace"));
        report_say_why(misfit->reason, &sighting->stack);
    }
    return replay.misfits.count;
}

static int read_traces(struct arguments *arguments, struct trace *whole,
                       struct error *error)
{
    for (char **paths = arguments->traces; *paths; paths++) {
        AUTO_INPUT input = {0};

        TRY(input_load(*paths, NULL, &input, error));
        if (input.kind != INPUT_TRACE) {
            return cli_misuse(&subcommand_check, error,
                              "%s is neither a trace nor a command", *paths);
        }
        labels_pick(&arguments->labels, &input.trace);
        if (input.trace.workloads.count) {
            TRY(trace_absorb(whole, &input.trace, error));
        }
    }
    trace_sort(whole);
    return labels_check(&arguments->labels, error);
}

static int check_traces(struct arguments *arguments, struct outcome *outcome,
                        struct error *error)
{
    AUTO_TRACE trace = {0};
    AUTO_PLAN plan = {0};
    AUTO_STRSET said = {0};

    TRY(read_traces(arguments, &trace, error));
    TRY(load(arguments, &trace, &plan, error));
    size_t outside = list_misfits(&plan, &trace);
    array_each(workload, &trace.workloads) {
        if (plan.limits_access && workload->access) {
            AUTO_ACCESS_SET granted =
                access_resolve(&plan.access, &workload->dirs, true);

            check_access_list(&plan, workload, &granted, &said);
        } else if (!workload->access &&
                   (plan.limits_access || plan.exceptions.count)) {
            cli_warn("workload '%s' was traced without --access, so its files "
                     "and ports are not checked",
                     workload->label);
        }
        check_sandbox_list(&plan, workload, &said);
    }
    outside += said.list.count;
    TRY(conclude(arguments, &plan, &trace, outside, (struct outcome){0},
                 error));
    outcome->status = outside ? STATUS_VIOLATION : 0;
    return 0;
}

/* Returns how many calls, files and ports the profile would stop. */
static size_t list_outside(const struct trace_request *request,
                           const struct workload *workload,
                           const struct access_set *granted)
{
    AUTO_STRSET said = {0};

    warn_if_run_would_refuse(request->plan);
    array_each(sentence, &request->refused->list) {
        cli_warn("%s", *sentence);
    }
    array_each(violation, request->violations) {
        report_say("outside the profile:", violation);
    }
    if (request->violations->count == VIOLATION_LIMIT) {
        cli_warn("the list is full, so more may be outside the profile; -o "
                 "saves them all");
    }
    if (request->plan->limits_access) {
        check_access_list(request->plan, workload, granted, &said);
    }
    check_sandbox_list(request->plan, workload, &said);
    return request->violations->count + said.list.count;
}

/* Mending with the saved trace must not bring in file rules, nor take an
 * address whose name went unwatched for a bare one. */
static void keep_to_plan(const struct plan *plan, struct workload *workload)
{
    if (!plan->limits_access) {
        workload->access = false;
        access_set_done(&workload->uses);
    }
    if (plan->limits_hosts) {
        workload->peers.recorded = true;
    } else {
        peers_done(&workload->peers);
    }
}

static int check_command(struct arguments *arguments,
                         struct trace_request request, struct outcome *outcome,
                         struct error *error)
{
    CLEANUP(violations_done) violation_list violations = {0};
    AUTO_STORE store = STORE_UNOPENED;
    AUTO_EVENT_FILE events = EVENT_FILE_UNOPENED;
    AUTO_EVENT_LOG log = {.announce = event_file_write, .context = &events};
    AUTO_PLAN plan = {0};
    AUTO_STRSET refused = {0};
    AUTO_TRACE trace = {0};

    TRY(load(arguments, NULL, &plan, error));
    if (arguments->output) {
        TRY(trace_store_open(&store, arguments->output, error));
    }
    TRY(event_file_open(&events, arguments->events, error));
    AUTO_CLOSE int origin = open(".", O_PATH | O_CLOEXEC);
    TRY(check_sandbox_enter(&plan, !request.only, error));
    /* A driver may make a path before it starts the program that is judged. */
    event_log_start(&log, &plan, request.only);
    request.access = check_needs_uses(&plan);
    request.plan = &plan;
    request.violations = &violations;
    request.refused = &refused;
    request.events = arguments->events ? &log : NULL;
    TRY(tracer_run(&request, &trace, outcome, error));
    struct outcome own = TAKE(*outcome, ((struct outcome){STATUS_FAILED, 0}));
    size_t outside =
        list_outside(&request, &trace.workloads.items[0], &log.granted);
    struct error incomplete;
    int concluded =
        conclude(arguments, &plan, &trace, outside, own, &incomplete);
    if (arguments->output) {
        if (plan.settings.directory && fchdir(origin) < 0) {
            return error_system(error, "cannot return to save the trace");
        }
        keep_to_plan(&plan, &trace.workloads.items[0]);
        TRY(trace_store_save(&store, &trace, error));
    }
    if (concluded < 0) {
        *error = incomplete;
        return concluded;
    }
    *outcome = outside ? (struct outcome){STATUS_VIOLATION, 0} : own;
    return 0;
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    CLEANUP(arguments_done) struct arguments arguments = {0};
    struct trace_request request = {
        .backend = BACKEND_PTRACE,
        .job = {.notify = cli_say, .interruptible = true, .linger_ms = -1}};

    TRY(parse(argc, argv, &arguments, &request, error));
    return arguments.traces
               ? check_traces(&arguments, outcome, error)
               : check_command(&arguments, request, outcome, error);
}

const struct subcommand subcommand_check = {
    .name = "check",
    .summary = "List the calls that a profile would block, without confining",
    .usage = "  snug check -p PROFILE [OPTION...] -- COMMAND...\n"
             "  snug check -p PROFILE [--label NAME] TRACE...\n",
    .examples = "  snug check -p mytool.json --only ./mytool -- make test\n"
                "  snug check -p jq.json -o new.trace.json -- jq . big.json\n"
                "  snug gen -o jq.json jq.json new.trace.json\n",
    .wraps = true,
    .run = run,
};
