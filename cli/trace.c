#include "cli/cli.h"
#include "cli/trace_store.h"
#include "tracer/tracer.h"

#include <inttypes.h>
#include <string.h>

enum {
    ADDED_SHOWN = 6
};

static const char suffix[] = ".trace.json";

static void suggest_gen(const char *path)
{
    size_t length = strlen(path);
    bool conventional = length > strlen(suffix) &&
                        string_equal(path + length - strlen(suffix), suffix);
    const char *start = *path == '-' ? "./" : "";
    AUTO_FREE char *trace = string_format("%s%s", start, path);
    AUTO_FREE char *profile =
        conventional ? string_format("%s%.*s.json", start,
                                     (int)(length - strlen(suffix)), path)
                     : string_format("%s.profile.json", trace);
    AUTO_TEXT command = {0};

    text_add_shell_word(&command, profile);
    text_add(&command, " ");
    text_add_shell_word(&command, trace);
    cli_detail("next: snug gen -o %s", command.data);
}

static void summarise(const struct trace *trace,
                      const struct trace_store *store)
{
    const struct workload *workload = &trace->workloads.items[0];
    size_t distinct = trace_count_syscalls(trace);
    AUTO_TEXT added = {0};

    cli_say("traced %" PRIu64 " call%s to %zu syscall%s with %s, into %s",
            workload->calls, string_plural(workload->calls), distinct,
            string_plural(distinct), workload->backend, store->output.name);
    if (store->workloads > 1) {
        words_join(&store->added, ADDED_SHOWN, &added);
        cli_detail("workload %zu, '%s', added %s", store->workloads,
                   workload->label, added.length ? added.data : "nothing new");
    }
    if (store->output.path && workload->incomplete.count == 0) {
        suggest_gen(store->output.name);
    }
}

static int parse(int count, char **words, struct trace_request *request,
                 const char **ret_path, bool *ret_append, struct error *error)
{
    int backend = BACKEND_AUTO;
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
        {"linger", 0, OPTION_SECONDS, &request->relay.linger_ms, "SECONDS",
         .help = "kill what outlives the command by this long"},
        {0},
    };
    char **rest = NULL;

    TRY(cli_parse(&subcommand_trace, options, count, words, &rest, error));
    request->backend = (enum backend)backend;
    request->command = rest;
    return *rest ? 0
                 : cli_misuse(&subcommand_trace, error,
                              "name a command to trace");
}

static int trace_and_save(int count, char **words, struct outcome *outcome,
                          struct error *error)
{
    struct trace_request request = {
        .relay = {.notify = cli_say, .interruptible = true, .linger_ms = -1}};
    AUTO_STORE store = {.output = OUTPUT_UNOPENED};
    AUTO_TRACE trace = {0};
    const char *path = NULL;

    TRY(parse(count, words, &request, &path, &store.append, error));
    const char *name = string_basename(request.only ?: request.command[0]);
    AUTO_FREE char *usual_path = string_format("%s%s", name, suffix);
    request.label = request.label ?: name;
    TRY(trace_store_open(&store, path ?: usual_path, error));
    TRY(tracer_run(&request, &trace, outcome, error));
    struct outcome own = TAKE(*outcome, ((struct outcome){STATUS_FAILED, 0}));
    TRY(trace_store_save(&store, &trace, error));
    summarise(&trace, &store);
    const word_list *gaps = &trace.workloads.items[0].incomplete;
    if (gaps->count) {
        return error_set(error, EIO, "the trace is incomplete: %s",
                         gaps->items[0]);
    }
    *outcome = own;
    return 0;
}

static struct outcome run(int count, char **words)
{
    struct outcome outcome = {.status = STATUS_FAILED};
    struct error error;

    if (trace_and_save(count, words, &outcome, &error) < 0) {
        cli_fail(&error);
    }
    return outcome;
}

const struct subcommand subcommand_trace = {
    .name = "trace",
    .summary = "Record the syscalls that a command makes",
    .usage = "  snug trace [OPTION...] -- COMMAND...\n",
    .examples = "  snug trace -o jq.trace.json -- jq . data.json\n"
                "  snug trace -o jq.trace.json --append --label bad -- jq . "
                "broken.json\n"
                "  snug trace --only ./mytool -- make test\n",
    .wraps = true,
    .run = run,
};
