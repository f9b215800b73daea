#include "tracer/logs/events.h"

#include "lib/access/notation.h"
#include "lib/trace/trace_json.h"
#include "process/event.h"

#include <string.h>

enum {
    NAMES_SHOWN = 5,
    HOSTS_SHOWN = 20,
};

static const char mark[] = "\"" EVENT_FORMAT_NAME "\"";

struct reader {
    const struct log_request *request;
    struct trace *trace;
    struct strset passed_over; /* programs that --only leaves out */
    struct strset hosts;       /* the rules that refused hosts would need */
    size_t other_lines;
    size_t first_other;
};

bool events_recognise(const struct strbuf *text)
{
    return memmem(strbuf_string(text), text->length, mark, strlen(mark));
}

static bool same_dirs(const struct base_dirs *a, const struct base_dirs *b)
{
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        if (strcmp(a->paths[i] ?: "", b->paths[i] ?: "") != 0) {
            return false;
        }
    }
    return true;
}

static struct workload *add_workload(const struct reader *reader)
{
    struct workload *workload = array_push(&reader->trace->workloads);

    workload->label = string_copy(string_basename(reader->request->path));
    workload->backend = string_copy("events");
    return workload;
}

/* A file may hold several runs, each with directories of its own. */
static int read_access(const struct reader *reader, const struct node *node,
                       struct error *error)
{
    const struct trace *trace = reader->trace;
    struct workload *workload =
        &trace->workloads.items[trace->workloads.count - 1];
    AUTO_BASE_DIRS dirs = {0};
    AUTO_ACCESS_SET uses = {0};

    TRY(trace_read_dirs(MEMBER(node, "directories"), &dirs, error));
    TRY(access_read_json(MEMBER(node, "uses"), ACCESS_USES, &uses, error));
    if (!workload->access || !same_dirs(&workload->dirs, &dirs)) {
        workload = add_workload(reader);
        workload->access = true;
        workload->dirs = TAKE(dirs, (struct base_dirs){0});
    }
    access_set_append(&workload->uses, &uses);
    return workload->uses.count > ACCESS_USE_LIMIT
               ? node_fail(node, error, "more than %d uses", ACCESS_USE_LIMIT)
               : 0;
}

static int read_call(const struct reader *reader, const struct node *event,
                     const char *program, struct error *error)
{
    const struct node named = node_member(event, "stage");
    struct sighting_key key = {0};
    size_t stage = STAGE_NONE;

    TRY(named.value
            ? node_choice(&named, stage_names, STAGE_COUNT, &stage, error)
            : 0);
    TRY(trace_read_key(MEMBER(event, "call"), &key, error));
    reader->trace->architecture = abis[key.abi].machine;
    struct sighting *sighting = trace_note(reader->trace, &key, 0, program);
    if (!sighting) {
        return node_fail(event, error, "more than %d distinct calls",
                         TRACE_SIGHTING_LIMIT);
    }
    if (stage != STAGE_START_UP) {
        workload_list_add(&sighting->serving, 0);
    }
    return sighting->stack.count ? 0
                                 : stack_from_json(MEMBER(event, "stack"),
                                                   &sighting->stack, error);
}

/* The tool chose the name, so it must not come out as a wildcard. */
static int read_host(struct reader *reader, const struct node *node,
                     struct error *error)
{
    const struct node port = node_member(node, "port");
    const char *name = NULL;
    uint64_t number = 0;

    TRY(node_string(MEMBER(node, "name"), &name, error));
    TRY(port.value ? node_unsigned(&port, UINT16_MAX, &number, error) : 0);
    AUTO_FREE char *host = host_normalise(name);
    if (!host || host_is_wildcard(host)) {
        reader->request->warn("%s: the refused name is not one host's",
                              node->parent->key);
        return 0;
    }
    AUTO_ACCESS rule = access_of_host(host, (uint16_t)number);
    AUTO_FREE char *text = access_format(&rule);
    AUTO_FREE char *option =
        string_format("--allow %.*s%s", (int)strlen(text) - !number, text,
                      number ? "" : "PORT");
    strset_add(&reader->hosts, option);
    return 0;
}

static bool is_selected(const char *only, const char *program, const char *name)
{
    return !only || string_equal(only, program) || string_equal(only, name) ||
           string_equal(only, string_basename(program));
}

static int read_event(struct reader *reader, const struct node *event,
                      struct error *error)
{
    const struct node access = node_member(event, "access");
    const struct node host = node_member(event, "host");
    const char *name = NULL;
    bool full = false;

    TRY(node_version(MEMBER(event, "version"), EVENT_FORMAT_VERSION, error));
    /* The relay cannot tell which process it refused. */
    if (!host.value || node_member(event, "process").value) {
        TRY(node_string(MEMBER(event, "process"), &name, error));
    }
    const char *program = name;
    if (node_member(event, "program").value) {
        TRY(node_string(MEMBER(event, "program"), &program, error));
    }
    TRY(node_flag(MEMBER(event, "full"), &full, error));
    if (full) {
        reader->request->warn("%s: later denials of this kind got no event; "
                              "mend the profile, and watch again",
                              event->key);
    }
    if (host.value) {
        return read_host(reader, &host, error);
    }
    if (!is_selected(reader->request->only, program, name)) {
        strset_add(&reader->passed_over, program);
        return 0;
    }
    if (access.value) {
        return read_access(reader, &access, error);
    }
    if (node_member(event, "call").value) {
        return read_call(reader, event, program, error);
    }
    reader->request->warn("%s: the event names no call", event->key);
    return 0;
}

/* On standard error, an event may follow a journal's prefix or the tool's own
 * unfinished line. Once it is rewritten, it may start with another key. */
static const char *find_event(const struct strbuf *line)
{
    static const char opening[] = "{\"format\":\"" EVENT_FORMAT_NAME "\"";

    if (!events_recognise(line)) {
        return NULL;
    }
    return memmem(line->data, line->length, opening, strlen(opening))
               ?: memchr(line->data, '{', line->length) ?: line->data;
}

static int read_line(struct reader *reader, const struct strbuf *line,
                     size_t number, bool ended, struct error *error)
{
    const char *start = find_event(line);
    AUTO_JSON *document = NULL;

    if (!start) {
        if (strspn(line->data, " \t\r") < line->length) {
            reader->first_other = reader->first_other ?: number;
            reader->other_lines++;
        }
        return 0;
    }
    AUTO_FREE char *place =
        string_format("%s:%zu", reader->request->path, number);
    AUTO_STRBUF text = {0};
    strbuf_add_bytes(&text, start, line->length - (size_t)(start - line->data));
    if (json_parse(&text, place, &document, error) == 0) {
        const struct node event = node_root(document, place);

        return read_event(reader, &event, error);
    }
    if (!ended) {
        reader->request->warn("%s: the last line is unfinished, and is left "
                              "out",
                              place);
        return 0;
    }
    error_describe(error, 0, "%s: this line is not a whole event", place);
    error_advise(error,
                 "remove it, or put the event on one line, as jq -c does");
    return -EINVAL;
}

static int read_lines(struct reader *reader, struct error *error)
{
    const struct strbuf *text = reader->request->text;

    for (size_t at = 0, number = 1; at < text->length; number++) {
        const char *end = memchr(text->data + at, '\n', text->length - at);
        const struct strbuf line = {
            text->data + at,
            end ? (size_t)(end - text->data) - at : text->length - at, 0};

        TRY(read_line(reader, &line, number, end, error));
        at += line.length + 1;
    }
    return 0;
}

int events_read(const struct log_request *request, struct trace *trace,
                struct error *error)
{
    struct reader reader = {.request = request, .trace = trace};
    AUTO_FREE char *before =
        string_format("%s: --only leaves out the events of ", request->path);

    trace->architecture = ABI_NATIVE;
    add_workload(&reader);
    int result = read_lines(&reader, error);
    array_each(workload, &trace->workloads) {
        access_set_sort(&workload->uses);
    }
    trace_sort(trace);
    strv_notify(request->warn, before, &reader.passed_over.list, NAMES_SHOWN,
                "");
    strset_done(&reader.passed_over);
    strv_notify(request->warn,
                "a refused host adds no rule, since a tool can ask for any; if "
                "you mean it, give snug gen ",
                &reader.hosts.list, HOSTS_SHOWN, "");
    strset_done(&reader.hosts);
    if (result == 0 && reader.other_lines) {
        request->warn("%s:%zu: this is no event, and is left out with any "
                      "others like it (%zu in all)",
                      request->path, reader.first_other, reader.other_lines);
    }
    return result;
}
