#include "cli/input.h"

#include "cli/cli.h"
#include "lib/profile/profile_json.h"
#include "lib/profile/ready_made.h"
#include "lib/trace/trace_json.h"
#include "lib/util/text.h"
#include "scan/scan.h"
#include "tracer/logs/events.h"

#include <fnmatch.h>

/* In order, since a journal with events in it is a system's log as well. */
static const struct log_reader {
    enum input_kind kind;
    bool (*recognise)(const struct strbuf *text);
    int (*read)(const struct log_request *request, struct trace *trace,
                struct error *error);
} log_readers[] = {
    {INPUT_EVENTS, events_recognise, events_read},
    {INPUT_TRACE, strace_log_recognise, strace_log_read},
    {INPUT_EVENTS, kernel_log_recognise, kernel_log_read},
};

static const struct log_reader *find_reader(const char *path,
                                            const struct strbuf *text)
{
    /* A run without a denial leaves its events file empty. Any other empty
     * file is more likely a trace that was lost. */
    if (!text->length && fnmatch("*.jsonl", path, 0) == 0) {
        cli_warn("%s is empty, so it holds no event", path);
        return log_readers;
    }
    /* Taken for a log, a broken profile would lose its denials. */
    if (document_is_meant_as_profile(strbuf_string(text))) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(log_readers); i++) {
        if (log_readers[i].recognise(text)) {
            return &log_readers[i];
        }
    }
    return NULL;
}

int input_load(const char *path, const char *only, struct input *input,
               struct error *error)
{
    AUTO_STRBUF content = {0};
    AUTO_STRBUF text = {0};
    const struct log_request request = {path, &text, only, cli_warn,
                                        scan_name_calls};

    TRY(ready_made_or_file(path, cli_warn, &content, error));
    int parsed = document_parse(&content, path, &input->document, error);
    if (parsed == 0 && trace_recognise(input->document)) {
        input->kind = INPUT_TRACE;
        return trace_read(input->document, path, &input->trace, error);
    }
    if (parsed == 0 && profile_recognise(input->document)) {
        return 0;
    }
    TRY(text_decode(&content, path, &text, error));
    const struct log_reader *reader = find_reader(path, &text);
    if (!reader) {
        /* If it parsed, the profile's reader will say what it lacks. */
        return parsed;
    }
    input->kind = reader->kind;
    input->is_log = true;
    return reader->read(&request, &input->trace, error);
}

void input_done(struct input *input)
{
    json_object_put(input->document);
    trace_done(&input->trace);
}
