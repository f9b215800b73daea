#include "gen/gen.h"

#include "cli/cli.h"
#include "cli/gen_result.h"
#include "cli/input.h"
#include "cli/labels.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/rules.h"
#include "cli/settings.h"
#include "gen/formats/format.h"
#include "gen/losses.h"
#include "gen/warnings.h"
#include "lib/profile/profile_json.h"
#include "lib/profile/ready_made.h"
#include "lib/trace/host_needs.h"
#include "lib/util/file.h"

#include <unistd.h>

struct arguments {
    const char *path;
    int format;
    const char *only;
    struct labels labels;
    bool no_access;
    bool no_stages;
    bool has_fit;
    int runtime; /* negative if it is not given */
    int on_violation;
    int architecture;
    char **inputs;
    bool in_place;  /* the output is one of the inputs */
    char *resource; /* its name, if that input is a SeccompProfile */
};

static void arguments_done(struct arguments *arguments)
{
    free(arguments->resource);
    labels_done(&arguments->labels);
}

static int parse_fit(const strv *options, struct fit *fit, struct error *error)
{
    AUTO_STRBUF list = {0};

    array_each(option, options) {
        strbuf_separate(&list, ",");
        strbuf_add(&list, "%s", *option);
    }
    return list.length ? fit_parse(list.data, fit, error) : 0;
}

static const char *const architectures[] = {"x86_64", "aarch64", "amd64",
                                            "arm64"};

static int fill_request(const struct arguments *arguments, const strv *denied,
                        struct gen_request *request, struct error *error)
{
    static const enum abi targets[] = {ABI_X86_64, ABI_AARCH64, ABI_X86_64,
                                       ABI_AARCH64};

    TRY(cli_parse_rules("--allow", &request->allow_options, &request->allowed,
                        &request->access_allowed, error));
    TRY(cli_parse_rules("--deny", denied, &request->denied,
                        &request->access_denied, error));
    array_each(pattern, &request->denied) {
        notation_ignore_other_flags(pattern);
    }
    if (request->stages && arguments->no_stages) {
        return cli_misuse(&subcommand_gen, error,
                          "give --stages or --no-stages, not both");
    }
    request->on_violation = (enum on_violation)arguments->on_violation;
    request->target = arguments->architecture < 0
                          ? ABI_COUNT
                          : targets[arguments->architecture];
    request->keeps_selectors = arguments->format == FORMAT_DOCKER;
    request->one_machine = !formats[arguments->format].for_containers;
    return 0;
}

static int parse(int argc, char **argv, struct arguments *arguments,
                 struct gen_request *request, struct error *error)
{
    AUTO_STRV fits = {0};
    AUTO_STRV denied = {0};
    AUTO_SETTING_OPTIONS settings = {0};
    const struct cli_option options[] = {
        {"output", 'o', OPTION_STRING, &arguments->path, "FILE",
         .help = "where to write (default: standard output)"},
        {"format", 0, OPTION_CHOICE, &arguments->format, NULL,
         "what to write (default: docker)", format_names, FORMAT_COUNT},
        {"fit", 0, OPTION_LIST, &fits, "exact|safe|broad|portable",
         .help = "how much margin (default: safe); the last two combine"},
        {"on-violation", 0, OPTION_CHOICE, &arguments->on_violation, NULL,
         "what any other call gets (default: kill)", on_violation_names,
         ON_VIOLATION_COUNT},
        {"allow", 0, OPTION_LIST, &request->allow_options, "RULE",
         .help = "also allow a name, @class, 'call(VALUE)' or read:PATH"},
        {"deny", 0, OPTION_LIST, &denied, "RULE",
         .help = "take it out, whatever the traces hold"},
        LABEL_OPTION(&arguments->labels),
        {"only", 0, OPTION_STRING, &arguments->only, "PROGRAM",
         .help = "from a log, take just this program's part"},
        {"no-access", 0, OPTION_FLAG, &arguments->no_access,
         .help = "learn no files or ports from the traces"},
        {"hosts", 0, OPTION_FLAG, &request->learns_hosts,
         .help = "allow the hosts that were reached, in place of ports"},
        {"stages", 0, OPTION_FLAG, &request->stages,
         .help = "once a server is ready, drop what it needed to start"},
        {"no-stages", 0, OPTION_FLAG, &arguments->no_stages,
         .help = "leave out the input profiles' serving stage"},
        SETTING_OPTIONS(&settings),
        {"arch", 0, OPTION_CHOICE, &arguments->architecture, NULL,
         "translate the traces to this machine", architectures,
         COUNT_OF(architectures)},
        {"runtime", 0, OPTION_CHOICE, &arguments->runtime, NULL,
         "whose start-up calls to add (default: any)", runtime_names,
         RUNTIME_COUNT},
        {"assume-no-new-privileges", 0, OPTION_FLAG,
         &request->no_new_privileges,
         .help = "fewer start-up calls, for a container that sets it"},
        {0},
    };

    TRY(cli_parse(&subcommand_gen, options, argc, argv, &arguments->inputs,
                  error));
    TRY(fill_request(arguments, &denied, request, error));
    TRY(setting_options_read(&settings, &request->settings, error));
    TRY(parse_fit(&fits, &request->fit, error));
    arguments->has_fit = fits.count > 0;
    return *arguments->inputs
               ? 0
               : cli_misuse(&subcommand_gen, error,
                            "name at least one trace or profile");
}

static int add_input(struct gen_request *request, struct labels *labels,
                     struct input *input, const char *path, struct error *error)
{
    switch (input->kind) {
    case INPUT_TRACE:
        labels_pick(labels, &input->trace);
        return input->trace.workloads.count
                   ? gen_add_trace(request, &input->trace, path, error)
                   : 0;
    case INPUT_EVENTS:
        return gen_add_events(request, &input->trace, path, error);
    default:
        return gen_add_profile(request, input->document, path, error);
    }
}

static int check_in_place(const struct arguments *arguments,
                          const struct input *input, const char *path,
                          struct error *error)
{
    if (input->kind != INPUT_PROFILE) {
        error_describe(error, 0, "-o would overwrite the %s %s",
                       input->is_log ? "log" : "trace", path);
    } else if (arguments->format == FORMAT_DOCKER &&
               !profile_is_bare(input->document)) {
        error_describe(error, 0,
                       "-o would put a bare profile in place of %s, which "
                       "holds more",
                       path);
    } else {
        return 0;
    }
    error_advise(error, "give the profile another name");
    return -EINVAL;
}

static void drop_unwanted_uses(const struct arguments *arguments,
                               const struct gen_request *request,
                               struct workload *workload)
{
    const char *own_files = formats[arguments->format].own_files;

    if (own_files) {
        access_set_drop(&workload->uses, own_files);
    }
    if (arguments->no_access) {
        workload->peers.recorded = workload_has_addresses(workload);
        workload->access = false;
        access_set_done(&workload->uses);
    }
    if (arguments->no_access && !request->learns_hosts) {
        peers_done(&workload->peers);
    }
}

static int read_inputs(struct arguments *arguments, struct gen_request *request,
                       struct error *error)
{
    bool has_log = false;

    for (char **path = arguments->inputs; *path; path++) {
        AUTO_INPUT input = {0};

        progress_show("reading file %td", path - arguments->inputs + 1);
        TRY(input_load(*path, arguments->only, &input, error));
        array_each(workload, &input.trace.workloads) {
            drop_unwanted_uses(arguments, request, workload);
        }
        TRY(add_input(request, &arguments->labels, &input, *path, error));
        has_log |= input.is_log;
        if (arguments->path && file_same(arguments->path, *path)) {
            json_object *metadata =
                json_object_object_get(input.document, "metadata");

            arguments->in_place = true;
            free(arguments->resource);
            arguments->resource = string_copy(json_object_get_string(
                json_object_object_get(metadata, "name")));
            TRY(check_in_place(arguments, &input, *path, error));
        }
    }
    TRY(labels_check(&arguments->labels, error));
    if (arguments->only && !has_log) {
        return cli_misuse(&subcommand_gen, error,
                          "--only picks from a log, and no input is one");
    }
    if (!request->machines && !request->events.sightings.count) {
        error_describe(error, 0, "%s names no call", *arguments->inputs);
        error_advise(error, "give a trace too, or the profile to mend");
        return -ENODATA;
    }
    trace_sort(&request->trace);
    trace_sort(&request->events);
    return 0;
}

/* An option that is not given is the one that made the input profiles. Their
 * margin is in them already, so their fit is only for new workloads. */
static void choose_options(const struct arguments *arguments,
                           struct gen_request *request)
{
    struct gen_options *options = &request->remembered;
    struct gen_options kept = gen_inherit_options(request);
    const bool for_containers = formats[arguments->format].for_containers;
    AUTO_STRBUF words = {0};

    if (arguments->has_fit) {
        kept.fit = (struct fit){0};
    }
    /* A resource that starts no container would be of no use. */
    if (arguments->runtime >= 0 || !for_containers ||
        (arguments->format == FORMAT_KUBERNETES &&
         kept.runtime == RUNTIME_NONE)) {
        kept = (struct gen_options){.fit = kept.fit};
    }
    *options = (struct gen_options){
        arguments->has_fit ? request->fit : kept.fit,
        arguments->runtime >= 0 ? (enum runtime)arguments->runtime
                                : kept.runtime,
        request->no_new_privileges || kept.no_new_privileges};
    if (request->trace.workloads.count) {
        request->fit = options->fit;
    }
    request->runtime = for_containers ? options->runtime : RUNTIME_NONE;
    request->no_new_privileges = options->no_new_privileges;
    request->stages |= !arguments->no_stages && gen_inherits_stages(request);
    gen_options_format(&kept, &words);
    if (words.length) {
        cli_say("keeping the profile's own options:%s", words.data);
    }
}

static int save(const struct arguments *arguments,
                const struct profile *profile, const struct strbuf *content,
                struct output *output, struct error *error)
{
    bool json = arguments->format == FORMAT_DOCKER;
    AUTO_PROFILE old = {0};
    struct error ignored;

    bool hides = output->path && ready_made_is_meant(output->name);
    bool supersedes =
        json && output->path && !arguments->in_place && !hides &&
        profile_load(output->path, notify_nobody, &old, &ignored) == 0;
    TRY(output_write(output, json ? FILE_PROFILE : FILE_OTHER, content, error));
    if (supersedes) {
        if (arguments->no_stages) {
            profile_drop_stage(&old);
        }
        losses_warn(output->name, &old, profile, cli_warn);
    }
    if (hides) {
        cli_warn("./%s now hides the ready-made profile of that name",
                 output->name);
    }
    return 0;
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    CLEANUP(gen_request_done)
    struct gen_request request = {.warn = cli_warn};
    CLEANUP(arguments_done)
    struct arguments arguments = {
        .architecture = -1, .runtime = -1, .on_violation = ON_VIOLATION_COUNT};
    AUTO_OUTPUT output = OUTPUT_UNOPENED;
    AUTO_PROFILE profile = {0};
    AUTO_PLAN plan = {0};
    AUTO_STRBUF content = {0};
    struct format_job job = {
        .profile = &profile, .warn = cli_warn, .out = &content};

    TRY(parse(argc, argv, &arguments, &request, error));
    TRY(read_inputs(&arguments, &request, error));
    progress_clear();
    choose_options(&arguments, &request);
    TRY(output_open(&output, arguments.path, error));
    if (formats[arguments.format].binary && isatty(output.stream)) {
        return cli_misuse(&subcommand_gen, error,
                          "that format is binary; give -o FILE");
    }
    job.resource = arguments.resource;
    job.output = output.path ? output.name : NULL;
    job.name = output.path ? output.name : *arguments.inputs;
    TRY(gen_fit(&request, &profile, &plan, error));
    TRY(warnings_give(&request, &plan, error));
    gen_warn_of_format(&profile, &formats[arguments.format]);
    TRY(formats[arguments.format].write(&job, error));
    TRY(save(&arguments, &profile, &content, &output, error));
    gen_say_result(&request, &profile, &plan, &formats[arguments.format],
                   &output);
    outcome->status = 0;
    return 0;
}

const struct subcommand subcommand_gen = {
    .name = "gen",
    .summary = "Make a profile from traces, logs and other profiles",
    .usage = "  snug gen [OPTION...] FILE...\n",
    .examples = "  snug gen -o jq.json jq.trace.json\n"
                "  snug gen --fit broad,portable -o web.json web.trace.json\n"
                "  snug gen --stages -o web.json web.trace.json\n"
                "  snug gen -o web.json web.json events.jsonl\n"
                "  snug gen --hosts --timeout 60 -o api.json api.trace.json\n"
                "  snug gen --format c -o jq-seccomp.c jq.trace.json\n"
                "  snug gen --fit exact --runtime none jq.trace.json\n"
                "  snug gen -o jq.json --allow 'ioctl(FIONREAD)' --deny "
                "@network jq.json\n",
    .run = run,
};
