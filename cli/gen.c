#include "gen/gen.h"

#include "cli/cli.h"
#include "core/base/file.h"
#include "gen/format.h"
#include "gen/summary.h"

struct arguments {
    const char *path;
    int format;
    int fit;
    int runtime;
    char **inputs;
};

static int parse(int count, char **words, struct arguments *arguments,
                 struct gen_request *request, struct error *error)
{
    const struct cli_option options[] = {
        {"output", 'o', OPTION_STRING, &arguments->path, "FILE",
         .help = "where to write (default: standard output)"},
        {"format", 0, OPTION_CHOICE, &arguments->format, NULL,
         "what to write (default: docker)", format_names, FORMAT_COUNT},
        {"fit", 0, OPTION_CHOICE, &arguments->fit, NULL,
         "how much margin to add (default: safe)", fit_names, FIT_COUNT},
        {"runtime", 0, OPTION_CHOICE, &arguments->runtime, NULL,
         "whose start-up calls to add (default: any)", runtime_names,
         RUNTIME_COUNT},
        {"assume-no-new-privileges", 0, OPTION_FLAG,
         &request->no_new_privileges,
         .help = "add fewer; the container must set that option"},
        {0},
    };

    TRY(cli_parse(&subcommand_gen, options, count, words, &arguments->inputs,
                  error));
    request->fit = (enum fit)arguments->fit;
    request->runtime = formats[arguments->format].for_containers
                           ? (enum runtime)arguments->runtime
                           : RUNTIME_NONE;
    return *arguments->inputs
               ? 0
               : cli_misuse(&subcommand_gen, error, "name at least one trace");
}

static int read_inputs(const struct arguments *arguments,
                       struct gen_request *request, struct error *error)
{
    for (char **input = arguments->inputs; *input; input++) {
        TRY(gen_add_input(request, *input, error));
        if (arguments->path && file_same(arguments->path, *input)) {
            error_describe(error, 0, "-o would overwrite the trace %s", *input);
            error_advise(error, "give the profile another name");
            return -EINVAL;
        }
    }
    return 0;
}

static void summarise(const struct profile *profile,
                      const struct output *output)
{
    AUTO_TEXT counts = {0};
    AUTO_TEXT wider = {0};

    summary_count(profile, &counts);
    cli_say("%s allows %s", output->path ? output->name : "the profile",
            counts.data);
    if (summary_container(profile, &wider)) {
        cli_detail("only in a container, for its runtime: %s", wider.data);
    }
}

static int generate(int count, char **words, struct error *error)
{
    CLEANUP(gen_request_done) struct gen_request request = {.warn = cli_warn};
    struct arguments arguments = {.fit = FIT_SAFE};
    AUTO_OUTPUT output = OUTPUT_UNOPENED;
    AUTO_PROFILE profile = {0};
    AUTO_TEXT content = {0};
    const struct format_job job = {&profile, cli_warn, &content};

    TRY(parse(count, words, &arguments, &request, error));
    TRY(read_inputs(&arguments, &request, error));
    TRY(output_open(arguments.path, &output, error));
    TRY(gen_fit(&request, &profile, error));
    TRY(summary_warn(&request, &profile, error));
    TRY(formats[arguments.format].write(&job, error));
    TRY(output_write(&output, &content, error));
    summarise(&profile, &output);
    return 0;
}

static struct outcome run(int count, char **words)
{
    struct error error;

    if (generate(count, words, &error) < 0) {
        cli_fail(&error);
        return (struct outcome){.status = STATUS_TROUBLE};
    }
    return (struct outcome){0};
}

const struct subcommand subcommand_gen = {
    .name = "gen",
    .summary = "Make a profile from traces",
    .usage = "  snug gen [OPTION...] FILE...\n",
    .examples = "  snug gen -o jq.json jq.trace.json\n"
                "  snug gen --format c -o jq-seccomp.c jq.trace.json\n"
                "  snug gen --fit exact --runtime none jq.trace.json\n",
    .run = run,
};
