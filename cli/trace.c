#include "cli/cli.h"
#include "cli/progress.h"
#include "cli/trace_store.h"
#include "process/proc.h"
#include "scan/scan.h"
#include "tracer/tracer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    NAMES_SHOWN = 6,
    SEAL_AFTER_CALLS = 1000,
};

static const char suffix[] = ".trace.json";

static void suggest_gen(const char *path, const char *container)
{
    size_t length = strlen(path);
    bool conventional = length > strlen(suffix) &&
                        string_equal(path + length - strlen(suffix), suffix);
    const char *start = *path == '-' ? "./" : "";
    AUTO_FREE char *trace = string_format("%s%s", start, path);
    AUTO_FREE char *profile =
        container      ? string_format("%s.json", string_basename(container))
        : conventional ? string_format("%s%.*s.json", start,
                                       (int)(length - strlen(suffix)), path)
                       : string_format("%s.profile.json", trace);
    AUTO_STRBUF command = {0};

    strbuf_add_shell_word(&command, profile);
    if (container) {
        strbuf_add(&command, " --label ");
        strbuf_add_shell_word(&command, container);
    }
    strbuf_add(&command, " ");
    strbuf_add_shell_word(&command, trace);
    cli_detail("next: snug gen -o %s", command.data);
}

static void describe_workload(const struct workload *workload)
{
    AUTO_STRV programs = {0};
    AUTO_STRBUF list = {0};

    array_each(program, &workload->programs) {
        strv_add(&programs, string_basename(program->path));
    }
    strv_join(&programs, NAMES_SHOWN, &list);
    cli_detail("'%s' ran %s%s", workload->label, list.data,
               workload->attached ? ", and was running already" : "");
}

static void describe_additions(const struct trace *trace,
                               const struct trace_store *store)
{
    AUTO_STRBUF list = {0};

    strv_join(&store->added.list, NAMES_SHOWN, &list);
    const char *added = list.length ? list.data : "nothing new";
    if (trace->workloads.count > 1) {
        cli_detail("they added %s", added);
    } else {
        cli_detail("workload %zu, '%s', added %s", store->workloads,
                   trace->workloads.items[0].label, added);
    }
}

static void summarise(const struct trace *trace,
                      const struct trace_store *store, struct outcome own)
{
    size_t distinct = trace_count_syscalls(trace);
    AUTO_STRV containers = {0};
    AUTO_STRBUF failure = {0};
    uint64_t calls = 0;
    bool lower_bound = false;

    array_each(workload, &trace->workloads) {
        calls += workload->calls;
        lower_bound |= workload->calls_lower_bound;
        if (workload->container) {
            strv_push(&containers, workload->container);
        }
    }
    cli_say("traced %s%" PRIu64 " call%s to %zu syscall%s with %s, into %s",
            lower_bound ? "at least " : "", calls, string_plural(calls),
            distinct, string_plural(distinct),
            trace->workloads.items[0].backend, store->output.name);
    array_each(workload, &trace->workloads) {
        if (containers.count) {
            describe_workload(workload);
        }
    }
    if (store->workloads > trace->workloads.count) {
        describe_additions(trace, store);
    }
    if (!trace->imports_whole) {
        cli_detail("a program or library could not be read or scanned, so the "
                   "margin may fall short");
    }
    if (store->replaced) {
        cli_detail("it replaces %zu workload%s; --append adds to a trace",
                   store->replaced, string_plural(store->replaced));
    }
    cli_describe_failure(own, "", &failure);
    if (failure.length) {
        cli_detail("%s, so its job may be half done", failure.data);
    }
    if (!store->output.path || trace_find_loss(trace)) {
        return;
    }
    if (!containers.count) {
        suggest_gen(store->output.name, NULL);
    }
    array_each(container, &containers) {
        suggest_gen(store->output.name, *container);
    }
}

static int parse_pid(const char *text, pid_t *ret_pid, struct error *error)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);

    *ret_pid = (pid_t)number;
    return !*end && number > 0 && number == *ret_pid
               ? 0
               : cli_misuse(&subcommand_trace, error,
                            "--pid takes a process id, not '%s'", text);
}

static int parse_sealing(const char *text, uint32_t *ret_calls,
                         struct error *error)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);

    *ret_calls = (uint32_t)number;
    return string_equal(text, "never") ||
                   (isdigit((unsigned char)*text) && !*end && number > 0 &&
                    number == *ret_calls)
               ? 0
               : cli_misuse(&subcommand_trace, error,
                            "--seal-after takes a number of calls or 'never', "
                            "not '%s'",
                            text);
}

static int check_combination(const struct trace_request *request,
                             struct error *error)
{
    bool command = request->command;
    int targets = command + (request->pid != 0) + (request->cgroup != NULL);
    const struct {
        bool holds;
        const char *complaint;
    } faults[] = {
        {targets == 0, "name a command to trace"},
        {targets > 1, "give only one of a command, --pid and --cgroup"},
        {command && request->job.duration_ms >= 0,
         "--duration needs --pid or --cgroup"},
        {request->job.duration_ms == 0, "--duration must be more than zero"},
        {!command && (request->only || request->user || request->container ||
                      request->job.linger_ms >= 0),
         "--only, --user, --container and --linger need a command"},
        {request->access && (!command || request->container),
         "--access needs a command that runs outside any container"},
        {request->container && request->user,
         "with --container, give --user to the engine instead"},
    };

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (faults[i].holds) {
            return cli_misuse(&subcommand_trace, error, "%s",
                              faults[i].complaint);
        }
    }
    return 0;
}

/* Returns a new string that can be part of a file's name. */
static char *name_target(const struct trace_request *request)
{
    AUTO_FREE char *cgroup =
        request->cgroup ? realpath(request->cgroup, NULL) : NULL;
    AUTO_FREE char *process = request->pid ? proc_name(request->pid) : NULL;
    const char *command = request->container ? "container"
                          : request->command ? request->command[0]
                                             : "cgroup";

    return string_copy(string_basename(request->only ?: process ?: cgroup ?: command));
}

static int parse(int argc, char **argv, struct trace_request *request,
                 const char **ret_path, bool *ret_append, struct error *error)
{
    int backend = BACKEND_AUTO;
    const char *pid = NULL;
    const char *sealing = NULL;
    const struct cli_option options[] = {
        {"output", 'o', OPTION_STRING, ret_path, "TRACE",
         .help = "where to write (default: PROGRAM.trace.json)"},
        {"append", 0, OPTION_FLAG, ret_append,
         .help = "add this workload to those in the file"},
        {"label", 0, OPTION_STRING, &request->label, "NAME",
         .help = "name the workload (default: the program's name)"},
        {"only", 0, OPTION_STRING, &request->only, "PROGRAM",
         .help = "record just this program and its descendants"},
        {"backend", 0, OPTION_CHOICE, &backend, NULL, "how to trace",
         backend_names, BACKEND_COUNT},
        {"seal-after", 0, OPTION_STRING, &sealing, "CALLS|never",
         .help = "repeats to count with ptrace; 'never' counts all"},
        {"access", 0, OPTION_FLAG, &request->access,
         .help = "also record files, hosts, ports and Unix sockets"},
        {"container", 0, OPTION_FLAG, &request->container,
         .help = "record what docker or podman run, or compose, starts"},
        {"user", 0, OPTION_STRING, &request->user, "USER",
         .help = "as root, run the command as this user"},
        {"pid", 0, OPTION_STRING, &pid, "PID",
         .help = "attach to a running process and its descendants"},
        {"cgroup", 0, OPTION_STRING, &request->cgroup, "DIR",
         .help = "attach to everything in a cgroup"},
        {"duration", 0, OPTION_SECONDS, &request->job.duration_ms, "SECONDS",
         .help = "stay attached for this long"},
        {"linger", 0, OPTION_SECONDS, &request->job.linger_ms, "SECONDS",
         .help = "kill what outlives the command by this long"},
        {0},
    };
    char **rest = NULL;

    TRY(cli_parse(&subcommand_trace, options, argc, argv, &rest, error));
    request->backend = (enum backend)backend;
    request->command = *rest ? rest : NULL;
    if (pid) {
        TRY(parse_pid(pid, &request->pid, error));
    }
    if (sealing) {
        TRY(parse_sealing(sealing, &request->seal_after, error));
    }
    return check_combination(request, error);
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    struct trace_request request = {.seal_after = SEAL_AFTER_CALLS,
                                    .scan = scan_name_calls,
                                    .progress = progress_show,
                                    .job = {.notify = cli_say,
                                            .interruptible = true,
                                            .linger_ms = -1,
                                            .duration_ms = -1}};
    AUTO_STORE store = STORE_UNOPENED;
    AUTO_TRACE trace = {0};
    const char *path = NULL;

    TRY(parse(argc, argv, &request, &path, &store.append, error));
    AUTO_FREE char *name = name_target(&request);
    AUTO_FREE char *usual_path = string_format("%s%s", name, suffix);
    request.label_given = request.label;
    request.label = request.label ?: name;
    TRY(trace_store_open(&store, path ?: usual_path, error));
    TRY(tracer_run(&request, &trace, outcome, error));
    struct outcome own = TAKE(*outcome, ((struct outcome){STATUS_FAILED, 0}));
    TRY(trace_store_save(&store, &trace, error));
    summarise(&trace, &store, own);
    if (trace_find_loss(&trace)) {
        return error_set(error, EIO, "the trace is incomplete: %s",
                         trace_find_loss(&trace));
    }
    *outcome = own;
    return 0;
}

const struct subcommand subcommand_trace = {
    .name = "trace",
    .summary = "Record the syscalls that a command makes",
    .usage = "  snug trace [OPTION...] -- COMMAND...\n"
             "  snug trace [OPTION...] --pid PID | --cgroup DIR\n",
    .examples =
        "  snug trace -o jq.trace.json -- jq . data.json\n"
        "  snug trace -o jq.trace.json --append --label bad -- jq . "
        "broken.json\n"
        "  snug trace --only ./mytool -- make test\n"
        "  snug trace --container -o web.trace.json -- docker run --rm nginx\n"
        "  snug trace --container -o app.trace.json -- docker compose up\n"
        "  snug trace --pid 4242 --duration 60\n",
    .wraps = true,
    .run = run,
};
